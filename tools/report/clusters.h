/* The tables of a fit's summary that describe the clusters and their reliability. */
#ifndef TOOLS_REPORT_CLUSTERS_H
#define TOOLS_REPORT_CLUSTERS_H

#include "summary.h"

/* Statistics of the fitted rows under the model. */
typedef struct cluster_statistics {
    smx_profile *profile;
    smx_separation *separation;
    smx_evaluation *agreement; /* NULL if the data has no labels */
} cluster_statistics;

/* Collective over the data's group. `statistics` starts zeroed, and is to be freed even after a
 * failure. */
smx_status compute_cluster_statistics(const completed_fit *fit, cluster_statistics *statistics,
                                      smx_error *error);
void free_cluster_statistics(cluster_statistics *statistics);

void report_clusters(summary_builder *summary, const completed_fit *fit,
                     const cluster_statistics *statistics);

#endif
