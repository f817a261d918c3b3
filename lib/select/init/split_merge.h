/* Initial models with one more cluster than a fitted mixture, or with fewer. Each function that
 * returns a model returns NULL if the pool is out of memory. */
#ifndef SMX_SELECT_INIT_SPLIT_MERGE_H
#define SMX_SELECT_INIT_SPLIT_MERGE_H

#include "select/init/kmeans.h"

/* Splits the component of this rank in weight × width. `swaps_halves` gives the new component the
 * other half. */
smx_model *smx_split_cluster(smx_pool *pool, const smx_model *base, const double *scales,
                             size_t rank, bool swaps_halves);

/* Unlabelled rows at which a component may be inserted, and the density of rows around each. */
typedef struct smx_insertion_sites {
    smx_rows rows;
    const smx_points *points;
    size_t neighbour_count;
    double *squared_radii; /* to the last of those neighbours */
} smx_insertion_sites;

/* Leaves any failure in the pool. */
smx_insertion_sites smx_find_insertion_sites(smx_pool *pool, const smx_points *points);

/* Inserts a narrow component where the rows are densest compared with what `base` predicts. Its
 * weight is that of the site's neighbours among `row_count` rows. */
smx_status smx_insert_cluster(smx_pool *pool, const smx_model *base,
                              const smx_insertion_sites *sites, size_t row_count, smx_model **model,
                              smx_error *error);

/* Merges the `pair_count` disjoint pairs of clusters that lose the least log-likelihood. */
smx_model *smx_merge_clusters(smx_pool *pool, const smx_model *base, size_t pair_count);

#endif
