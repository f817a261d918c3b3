/* The shared implementation of train, cluster and semi. */
#ifndef TOOLS_FIT_H
#define TOOLS_FIT_H

#include "common/command.h"

typedef enum fit_mode {
    MODE_TRAIN,
    MODE_CLUSTER,
    MODE_SEMI
} fit_mode;

/* The parts that differ among the three commands. */
typedef struct fit_command {
    fit_mode mode;
    const struct argp_option *options; /* in addition to the shared options */
    const char *usage;
    const char *doc;
} fit_command;

/* The argp keys of command-specific options. */
enum {
    KEY_BOOTSTRAP = 0x500,
    KEY_COMPONENTS,
    KEY_COVARIATES,
    KEY_GRAPH,
    KEY_LRT,
    KEY_NEW_CLASSES,
    KEY_NOISE,
    KEY_OUTCOMES,
    KEY_PER_CLASS,
    KEY_STANDARD_ERRORS,
    KEY_UNCALIBRATED,
    KEY_UNLABELLED_WEIGHT
};

/* The sections of --help. */
enum {
    MODEL_GROUP = 1,
    OUTPUT_GROUP,
    FITTING_GROUP,
    LABEL_GROUP,
    SOFT_LABEL_GROUP,
    FEATURE_GROUP,
    FILE_GROUP
};

#define PER_CLASS_OPTION                                                                           \
    {"per-class",                                                                                  \
     KEY_PER_CLASS,                                                                                \
     "N",                                                                                          \
     0,                                                                                            \
     "Components in each class (default: chosen, or 1 with --plain)",                              \
     MODEL_GROUP}

#define GRAPH_OPTION                                                                               \
    {"graph",                                                                                      \
     KEY_GRAPH,                                                                                    \
     "auto|always|never",                                                                          \
     0,                                                                                            \
     "Take classes from the graph of each row's nearest neighbours (default: auto, where the "     \
     "evidence favours it; never with --plain)",                                                   \
     MODEL_GROUP}

#define UNCALIBRATED_OPTION                                                                        \
    {"uncalibrated",                                                                               \
     KEY_UNCALIBRATED,                                                                             \
     nullptr,                                                                                      \
     0,                                                                                            \
     "Predict by the mixture's own posteriors, with no calibration or refinement",                 \
     MODEL_GROUP}

smx_status run_fit_command(const fit_command *command, int argc, char **argv, smx_error *error);

/* The command line. Paths that were not given are NULL. */
typedef struct fit_request {
    fit_mode mode;
    const char *const *input_paths;
    size_t input_count;
    smx_read_options read_options;
    smx_options options;
    const char *init_path;
    size_t resample_count;
    bool needs_standard_errors;
    const char *outcomes; /* lists of columns, or NULL */
    const char *covariates;

    const char *model_path;
    const char *predictions_path;
    const char *trace_path;
    const char *table_path;
    const char *checkpoint_path;
    bool quiet;
    bool json;
} fit_request;

typedef struct fit_result {
    smx_table *table;
    smx_model *model;
    smx_report *report;
    smx_output *trace; /* left open, and committed only if the model is saved */

    smx_bootstrap *bootstrap; /* NULL without --bootstrap */
    smx_inference *inference; /* NULL without --standard-errors */
    smx_table *outcomes;      /* both NULL without --outcomes */
    smx_inference *comparison;
    bool *is_covariate; /* per column of `table`; NULL without --covariates */
} fit_result;

/* Exits after --help or wrong usage. */
fit_request parse_fit_request(const fit_command *command, int argc, char **argv);

/* Sets `table`, `outcomes` and `is_covariate` of `result`. */
smx_status load_fit_tables(const fit_request *request, fit_result *result, smx_error *error);

/* Runs smx_fit, with progress, trace and checkpoints. A signal makes it return SMX_CANCELLED. */
smx_status fit_with_progress(const fit_request *request, const smx_data *data, fit_result *result,
                             smx_error *error);

/* Fits any free text that `result->table` left out, and replaces the table, the model and the
 * report if its cross-validated error is clearly lower. */
smx_status try_free_text(const fit_request *request, fit_result *result, smx_error *error);

smx_status bootstrap_with_progress(const fit_request *request, fit_result *result,
                                   smx_error *error);

#endif
