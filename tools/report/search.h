#ifndef TOOLS_REPORT_SEARCH_H
#define TOOLS_REPORT_SEARCH_H

#include "text_table.h"

/* Adds the best candidates, a clustering's best for each number of clusters, and why one won. */
void report_candidates(summary_builder *summary, const completed_fit *fit);

#endif
