/* The summaries of a fit and of a model, shared by the command and the language packages. This
 * directory depends only on the library's public API and Jansson, and writes only to the stream
 * that it is given. */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include <semimix/semimix.h>
#include <stdio.h>

typedef struct summary_output {
    FILE *stream; /* the caller checks it for write errors */
    bool json;

    /* Spells the settings that advice names: `categories`, `clusters`, `starts`, `families=auto`,
     * `labelled_only=no`, `new_classes=1:5`, `output` (only with `is_unsaved`) and `model_summary`,
     * the front end's way to call write_model_summary. */
    smx_setting_speller *spell;

    const char *const *class_names; /* shown in place of the model's, unless NULL */
} summary_output;

/* The arguments and results of one call of smx_fit. */
typedef struct completed_fit {
    const smx_data *data;
    const smx_options *options;
    const smx_model *model;
    const smx_report *report;
    bool is_clustering; /* any labels in `data` were withheld, and are compared with the clusters */

    /* Optional. */
    const smx_table *table; /* the table of `data`, for the columns that the reader left out */
    const smx_bootstrap *bootstrap;
    const char *init_name;           /* the name of `options->init`, such as its path */
    bool is_unsaved;                 /* adds a reminder that the model was not saved */
    const smx_inference *inference;  /* from smx_infer_parameters */
    const smx_inference *comparison; /* from smx_compare_outcomes, */
    const smx_data *outcomes;        /* with these named columns */
} completed_fit;

/* If `fit->is_clustering`, makes up to three passes over the rows, collective over their group. */
smx_status write_fit_summary(const completed_fit *fit, const summary_output *output,
                             smx_error *error);

/* Whether `model` has a Gaussian feature other than a covariate. */
bool has_numeric_items(const smx_model *model);

/* The code of `family`, or "LCA" if `model` has only categories and so no covariance. */
const char *get_family_name(const smx_model *model, smx_family family);

/* Describes a model from its parameters alone. */
smx_status write_model_summary(const smx_model *model, const summary_output *output,
                               smx_error *error);

#endif
