/* Options that name a model's classes. */
#ifndef TOOLS_CLASSES_H
#define TOOLS_CLASSES_H

#include "common/command.h"

/* Sets `*index` to the model's class named by the first `length` bytes of `name`. Error messages
 * begin with `option`. */
smx_status find_class(const smx_model *model, const char *option, const char *name, size_t length,
                      size_t *index, smx_error *error);

/* Replaces the model's class priors with those in `list`, the value of --priors. */
smx_status apply_priors(smx_model *model, const char *list, smx_error *error);

/* Replaces them with those that it estimates from the table at `path`, and prints them as notes. */
smx_status estimate_priors(smx_model *model, const char *path, const smx_read_options *options,
                           smx_error *error);

/* Reads the file of --costs into `costs`, which has a row and a column for each class. */
smx_status read_costs(const smx_model *model, const char *path, double *costs, smx_error *error);

#endif
