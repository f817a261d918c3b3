/* The parts of a summary that describe a model of text or sparse rows. */
#ifndef TOOLS_REPORT_TERMS_H
#define TOOLS_REPORT_TERMS_H

#include "text_table.h"

/* The size and the weighting of the vocabulary. */
void report_terms(summary_builder *summary, const smx_model *model);

/* A table of the terms that best distinguish each class from the others. */
void report_top_terms(summary_builder *summary, const smx_model *model);

#endif
