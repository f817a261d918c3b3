#include "infer/sandwich.h"

#include "base/arrays.h"
#include "base/result.h"
#include "model/logit.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

typedef struct weight_sum {
    const smx_logit *logit;
    double total; /* over the rows of the fit; NaN unless their weights are integers */
} weight_sum;

static smx_status sum_counts(void *context, const smx_batch *batch, size_t, smx_error *)
{
    weight_sum *sum = context;
    for (size_t i = 0; i < batch->count; i++) {
        const double weight = smx_get_weight(batch, i);
        if (smx_has_all_covariates(sum->logit, batch->x + i * batch->stride))
            sum->total += weight == rint(weight) ? weight : NAN;
    }
    return SMX_OK;
}

static int compare_keys(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void index_groups(smx_pool *pool, const smx_rows *rows, smx_sandwich *sandwich)
{
    const size_t n = rows->local.count;
    uint64_t *keys = smx_pool_copy(pool, rows->row_groups, n, sizeof *keys);
    sandwich->group_indices = SMX_ALLOCATE(pool, size_t, n);
    if (pool->failed_bytes)
        return;
    qsort(keys, n, sizeof *keys, compare_keys);
    for (size_t i = 0; i < n; i++)
        if (i == 0 || keys[i] != keys[sandwich->group_count - 1])
            keys[sandwich->group_count++] = keys[i];
    for (size_t i = 0; i < n; i++) {
        const uint64_t *key =
            bsearch(&rows->row_groups[i], keys, sandwich->group_count, sizeof *keys, compare_keys);
        sandwich->group_indices[i] = (size_t)(key - keys);
    }
}

smx_status smx_sandwich_create(smx_pool *pool, const smx_model *model, const smx_rows *rows,
                               size_t width, size_t max_rows, smx_sandwich *sandwich,
                               smx_error *error)
{
    if (rows->group)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "standard errors need all rows in one process, but there are %zu processes",
                        rows->group->size);
    weight_sum sum = {&model->logit, 0};
    SMX_TRY(smx_rows_visit(rows, 0, rows->local.count, sum_counts, &sum, error));
    *sandwich = (smx_sandwich){
        .width = width, .has_count_weights = fabs(model->fit.evidence / sum.total - 1) < 1e-6};
    if (rows->row_groups)
        index_groups(pool, rows, sandwich);
    const size_t group_count = sandwich->group_count;
    sandwich->group_sums = SMX_ALLOCATE(pool, double, smx_multiply_sizes(width, group_count));
    sandwich->variance = SMX_ALLOCATE(pool, double, smx_multiply_sizes(width, width));
    sandwich->scratch = SMX_ALLOCATE(pool, double, 2 * max_rows + group_count);
    return SMX_POOL_STATUS(pool, error);
}

void smx_add_outer_products(const double *scores, const double *weights, size_t width, size_t count,
                            double *scratch, double *sums)
{
    for (size_t a = 0; a < width; a++) {
        for (size_t i = 0; i < count; i++)
            scratch[i] = scores[a * count + i] * (weights ? weights[i] : 1);
        for (size_t b = 0; b <= a; b++)
            sums[b * width + a] = sums[a * width + b] +=
                smx_dot(scratch, scores + b * count, count);
    }
}

void smx_sandwich_add(const smx_sandwich *sandwich, const smx_batch *batch, size_t first,
                      const double *scores)
{
    const size_t count = batch->count, group_count = sandwich->group_count;
    double *weights = sandwich->scratch + count;
    for (size_t i = 0; i < count; i++)
        weights[i] =
            pow(smx_get_weight(batch, i), sandwich->has_count_weights || group_count > 0 ? 1 : 2);
    if (group_count == 0)
        smx_add_outer_products(scores, weights, sandwich->width, count, sandwich->scratch,
                               sandwich->variance);
    for (size_t a = 0; group_count > 0 && a < sandwich->width; a++)
        for (size_t i = 0; i < count; i++)
            sandwich->group_sums[a * group_count + sandwich->group_indices[first + i]] +=
                weights[i] * scores[a * count + i];
}

/* The groups' sums add up to 0, which costs one degree of freedom. */
void smx_sandwich_finish(const smx_sandwich *sandwich)
{
    const size_t width = sandwich->width, count = sandwich->group_count;
    if (count == 0)
        return;
    smx_add_outer_products(sandwich->group_sums, nullptr, width, count, sandwich->scratch,
                           sandwich->variance);
    smx_scale(sandwich->variance, sandwich->variance,
              count > 1 ? (double)count / (double)(count - 1) : NAN, width * width);
}

void smx_set_variance(smx_parameter *parameter, double variance, double lower, double upper)
{
    parameter->standard_error = variance > 0 ? sqrt(variance) : NAN;
    const double margin = gsl_cdf_ugaussian_Pinv(0.975) * parameter->standard_error;
    parameter->interval = variance > 0
                              ? (smx_interval){fmin(fmax(parameter->value - margin, lower), upper),
                                               fmax(fmin(parameter->value + margin, upper), lower)}
                              : (smx_interval){NAN, NAN};
}

void smx_inference_free(smx_inference *inference)
{
    smx_result_free(inference);
}
