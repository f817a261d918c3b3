/* The parts of a summary that describe a model and its columns. */
#ifndef TOOLS_REPORT_MODEL_H
#define TOOLS_REPORT_MODEL_H

#include "text_table.h"

/* Lists the features, the columns that the reader of `table` left out, and those that the fit of
 * `report` did. Either may be NULL. */
void report_columns(summary_builder *summary, const char *const *names, size_t feature_count,
                    const smx_table *table, const smx_report *report);

/* The model's size, encoding and family, and goodness of fit. */
void report_model(summary_builder *summary, const smx_model *model);

/* The cross-validated error, if the model has one, beside that of the majority-class baseline.
 * `label_counts` has `class_count` entries; if it is NULL, the model's class priors replace it. */
void report_fit_error(summary_builder *summary, const smx_model *model, const size_t *label_counts,
                      size_t class_count);

/* The decimal places needed to distinguish the components' means in a numeric input. */
int choose_decimal_places(const smx_model *model, size_t input);

/* Formats `value` into a buffer that is valid until the end of the enclosing block. */
const char *format_decimal(double value, int decimals, char text[static 32]);
#define FORMAT_DECIMAL(value, decimals) format_decimal(value, decimals, (char[32]){})

/* A table of the columns that best distinguish each class from the others. `profile` is NULL for a
 * model with terms. */
void report_markers(summary_builder *summary, const smx_model *model, const smx_profile *profile);

#endif
