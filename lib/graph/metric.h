/* Lengths in the mean covariance of a mixture's components, which no choice of units changes. */
#ifndef SMX_GRAPH_METRIC_H
#define SMX_GRAPH_METRIC_H

#include "model/mixture.h"

typedef struct smx_metric {
    const smx_model *mixture;
    smx_storage storage;
    double *whitener;
    double *precision;
    double *total_precision;   /* of the whole mixture's covariance */
    double spanned_dimensions; /* about how many directions the means differ in */
    double *offset;            /* a row, for the caller */
    double *scratch;           /* two padded rows */
} smx_metric;

smx_status smx_metric_create(smx_pool *pool, const smx_model *mixture, smx_metric *metric,
                             smx_error *error);

/* Whitens `x` − `origin` so that its length is Euclidean. */
void smx_metric_whiten(const smx_metric *metric, const double *x, const double *origin,
                       double *point);

/* The fraction of two components' variance that lies across the line between their means, over what
 * round ones would have, up to 1. `offset` is that line, whitened. */
double smx_compute_transverse_ratio(const smx_metric *metric, size_t a, size_t b,
                                    const double *offset);

#endif
