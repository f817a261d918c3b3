#ifndef TOOLS_REPORT_INFERENCE_H
#define TOOLS_REPORT_INFERENCE_H

#include "summary.h"

/* Adds the tables of `fit->inference` and `fit->comparison`, where those are set. */
void report_inference(summary_builder *summary, const completed_fit *fit);

#endif
