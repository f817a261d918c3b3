/* An experiment's results, as a summary table and as CSV. */
#ifndef TOOLS_EXPERIMENT_REPORT_H
#define TOOLS_EXPERIMENT_REPORT_H

#include "report/text_table.h"

/* Each method's mean error, and how it compares with the supervised one. */
void report_trials(summary_builder *summary, const smx_design *design,
                   const smx_experiment *results);

smx_status write_trials(const smx_design *design, const smx_experiment *results, const char *path,
                        smx_error *error);

#endif
