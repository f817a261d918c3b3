/* The MODEL and DATA of a command that applies a model to a table in memory. */
#ifndef TOOLS_APPLY_H
#define TOOLS_APPLY_H

#include "common/command.h"

typedef struct model_job {
    const char *paths[2]; /* MODEL, DATA */
    smx_read_options read_options;

    smx_model *model;
    smx_table *table;
    smx_class_map *class_map;
    smx_analysis_options analysis_options;
} model_job;

/* An argp child for the two arguments and the options that say how to read DATA. Its input is a
 * zeroed model_job. */
extern const struct argp model_job_argp;

/* Loads both files and matches the labels with the model's classes. */
smx_status load_model_job(model_job *job, smx_error *error);
void free_model_job(model_job *job);

/* Fails if there are labels but none is a class of the model, and warns if only some are. */
smx_status check_labels(const model_job *job, smx_error *error);

#endif
