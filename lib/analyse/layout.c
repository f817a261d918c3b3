/* A non-linear view of rows, for data of which a plane shows little. */
#include "graph/layout.h"
#include "encode/encoding.h"
#include "model/mixture.h"

#include <gsl/gsl_statistics_double.h>
#include <semimix/clusters.h>

/* Of the initial positions, in the units of the layout's attraction. */
constexpr double INITIAL_DEVIATION = 4;

static smx_status lay_out(smx_pool *pool, const smx_model *model, const gsl_matrix *features,
                          double *positions, smx_error *error)
{
    const size_t n = features->size1, d = features->size2;
    const size_t projected_count = model->encoding ? model->encoding->projection.components : 0;
    float *x = SMX_ALLOCATE(pool, float, smx_multiply_sizes(n, d));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t j = 0; j < d; j++) {
        double min, max;
        gsl_stats_minmax(&min, &max, features->data + j, features->tda, n);
        if (!isfinite(max - min))
            return SMX_FAIL(error, SMX_BAD_DATA, "column %zu of `features` is not finite", j + 1);
        const double scale = smx_get_feature_unit(j, projected_count, max - min);
        for (size_t i = 0; i < n; i++)
            x[i * d + j] = (float)((features->data[i * features->tda + j] - min) / scale);
    }
    for (size_t axis = 0; axis < 2; axis++) {
        const double deviation = gsl_stats_sd(positions + axis, 2, n);
        for (size_t i = 0; deviation > 0 && i < n; i++)
            positions[2 * i + axis] *= INITIAL_DEVIATION / deviation;
    }
    smx_adjacency graph;
    SMX_TRY(smx_build_adjacency(pool, &(smx_point_set){n, d, x}, SMX_COMMUNITY_LINKS,
                                smx_thread_limit(), &graph, error));
    smx_lay_out_graph(&graph, positions);
    return SMX_OK;
}

smx_status smx_lay_out_rows(const smx_model *model, const gsl_matrix *features, double *positions,
                            smx_error *error)
{
    SMX_REQUIRE(error, model && features && positions);
    SMX_TRY(smx_check_shape("features", features, features->size1, model->features, error));
    smx_pool pool = {};
    const smx_status status =
        features->size1 > 1 ? lay_out(&pool, model, features, positions, error) : SMX_OK;
    smx_pool_free(&pool);
    return status;
}
