/* The parts of a summary that compare predictions with labels. */
#ifndef TOOLS_REPORT_SCORES_H
#define TOOLS_REPORT_SCORES_H

#include "text_table.h"

/* The scores that compare two partitions. The text shows them only for clusters. */
void report_agreement(summary_builder *summary, const smx_evaluation *result);

/* The confusion matrix: a row for each label, and a column for each predicted class. */
void report_confusion(summary_builder *summary, const smx_evaluation *result,
                      const smx_model *model);

#endif
