/* Initial models from k-means++ seeds. */
#ifndef SMX_SELECT_INIT_KMEANS_H
#define SMX_SELECT_INIT_KMEANS_H

#include "pipeline/objectives.h"

/* Rows in coordinates in which distance is Euclidean. */
typedef struct smx_points {
    const smx_rows *rows;
    const double *coordinates; /* a missing cell is at the mean */
    const double *scales;      /* the unit of each feature, or NULL if */
    const smx_model *whitener; /* this one Gaussian whitens the rows */
} smx_points;

/* Both leave any failure in the pool. */
smx_points smx_standardise_rows(smx_pool *pool, const smx_rows *rows, const double *means,
                                const double *scales);
smx_points smx_whiten_rows(smx_pool *pool, const smx_rows *rows, const smx_model *whitener);

/* Copies a row's point to `index` of `blocks`, the layout of the kernels' `distances`. */
void smx_interleave_point(const smx_points *points, size_t row, double *blocks, size_t index);

typedef struct smx_kmeans_request {
    const smx_points *points;
    const smx_rows *rows; /* those of the points, perhaps with other labels */
    const size_t *sizes;  /* the components of each class or, without classes, the clusters */
    uint64_t seed;
    size_t steps; /* of soft k-means; at least one is run */
} smx_kmeans_request;

/* All components share one covariance. If there are classes, only labelled rows are used. */
smx_status smx_run_kmeans(smx_pool *pool, const smx_context *context, const smx_dataset *dataset,
                          const smx_kmeans_request *request, smx_model **model, smx_error *error);

/* Adds uniform noise over the dataset's box, if there is a box and the model has no noise. */
void smx_add_noise(const smx_dataset *dataset, smx_model *model);

#endif
