/* The order in which to join a graph's nodes into fewer and fewer groups. */
#ifndef SMX_GRAPH_MERGE_H
#define SMX_GRAPH_MERGE_H

#include "graph/components.h"

/* A group is named by one of its nodes. */
typedef struct smx_join {
    size_t from;
    size_t into;
    double prominence; /* of the group `from` */
} smx_join;

/* Join i leaves `graph->node_count` − i − 1 groups. */
typedef struct smx_hierarchy {
    const smx_component_graph *graph;
    smx_join *joins;
} smx_hierarchy;

/* Each step joins the least prominent group to its neighbour across their highest saddle. */
void smx_merge_by_valleys(smx_pool *pool, const smx_component_graph *graph,
                          smx_hierarchy *hierarchy);

/* The groups that are left when every join by valleys that chance can explain has been made.
 * `threshold_factor` multiplies the prominence that is asked for, and is usually 1. */
size_t smx_count_prominent_groups(const smx_hierarchy *hierarchy, double threshold_factor);

/* A copy of the mixture with a class for each chain of parents. NULL if the pool is out of memory.
 */
smx_model *smx_group_components(smx_pool *pool, const smx_model *mixture, const size_t *parents);

/* Likewise, with a class for each of the hierarchy's last `groups` groups. */
smx_model *smx_cut_hierarchy(smx_pool *pool, const smx_hierarchy *hierarchy, size_t groups);

#endif
