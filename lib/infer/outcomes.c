/* The BCH method. D[t][s] is the probability that a row of class t is assigned to class s. A row
 * that is assigned to s gets weight D⁻¹[s][t] in class t, which undoes the misclassification. */
#include "base/inverse.h"
#include "base/result.h"
#include "encode/encoding.h"
#include "infer/sandwich.h"
#include "model/terms.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <semimix/predict.h>

typedef struct outcome_state {
    smx_pool pool;
    const smx_model *model;
    smx_rows rows;
    smx_batch all; /* only the count and the weights of `rows` */
    smx_predictor *predictor;
    double *weights;
    int *classes;
    double *posteriors;  /* of a batch */
    double *corrections; /* D, and then its inverse */
    double *column;      /* the current outcome's cells */
    size_t column_index;
} outcome_state;

static smx_status assign_batch(void *argument, const smx_batch *batch, size_t first,
                               smx_error *error)
{
    const outcome_state *state = argument;
    const size_t count = state->model->classes;
    const gsl_matrix x = {batch->count, state->rows.feature_count, batch->stride,
                          .data = (double *)batch->x};
    gsl_matrix posteriors = {batch->count, count, count, .data = state->posteriors};
    const smx_predictions out = {.classes = state->classes + first, .posteriors = &posteriors};
    SMX_TRY(smx_predict(state->predictor, &x, &out, error));
    for (size_t i = 0; i < batch->count; i++) {
        state->weights[first + i] = smx_get_weight(batch, i);
        for (size_t t = 0; t < count; t++)
            state->corrections[t * count + (size_t)out.classes[i]] +=
                smx_get_weight(batch, i) * state->posteriors[i * count + t];
    }
    return SMX_OK;
}

static smx_status compute_corrections(outcome_state *state, smx_error *error)
{
    const size_t n = state->rows.local.count, count = state->model->classes;
    state->weights = SMX_ALLOCATE(&state->pool, double, n);
    state->column = SMX_ALLOCATE(&state->pool, double, n);
    state->classes = SMX_ALLOCATE(&state->pool, int, n);
    state->corrections = SMX_ALLOCATE(&state->pool, double, count *count);
    state->posteriors =
        SMX_ALLOCATE(&state->pool, double, smx_choose_batch_size(&state->rows) * count);
    state->all = (smx_batch){.count = n, .weights = state->weights};
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(smx_predictor_alloc(state->model, nullptr, 1, &state->predictor, error));
    SMX_TRY(smx_rows_visit(&state->rows, 0, n, assign_batch, state, error));
    for (double *row = state->corrections; row < state->corrections + count * count; row += count)
        smx_scale(row, row, 1 / smx_sum(row, count), count);
    if (smx_invert_matrix(state->corrections, count, state->posteriors) < count)
        return SMX_FAIL(error, SMX_DEGENERATE,
                        "the %zu clusters overlap too much to compare outcomes; use fewer", count);
    return SMX_OK;
}

static smx_status copy_column(void *argument, const smx_batch *batch, size_t first, smx_error *)
{
    const outcome_state *state = argument;
    for (size_t i = 0; i < batch->count; i++)
        state->column[first + i] = batch->x[i * batch->stride + state->column_index];
    return SMX_OK;
}

/* Sets the parameter's value to a corrected mean, and `scores` to each row's influence on it. */
static void estimate_mean(const outcome_state *state, smx_parameter *parameter, double *scores)
{
    const size_t count = state->model->classes;
    double total = 0, sum = 0;
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < state->all.count; i++) {
            const double cell = state->column[i];
            if (isnan(cell))
                continue;
            const double y = parameter->kind == SMX_MEAN ? cell : cell == (double)parameter->level;
            const double correction =
                state->corrections[(size_t)state->classes[i] * count + parameter->class_index];
            if (pass == 0) {
                total += state->weights[i] * correction;
                sum += state->weights[i] * correction * y;
            } else {
                scores[i] = correction * (y - sum / total) / total;
            }
        }
    parameter->value = total > 0 ? sum / total : NAN;
}

/* Tests that each class's values equal the first class's. The probabilities of a category sum to 1,
 * so the contrasts' covariance is singular, and its rank gives the degrees of freedom. `scratch`
 * holds width × (width + 1) values. */
static smx_wald_test test_equality(const smx_parameter *parameters, const double *covariance,
                                   size_t width, double *scratch)
{
    double *inverse = scratch + width;
    for (size_t a = 0; a < width; a++)
        for (size_t b = 0; b < width; b++) {
            const size_t first_a = a - parameters[a].class_index,
                         first_b = b - parameters[b].class_index;
            inverse[a * width + b] =
                (covariance[a * width + b] - covariance[a * width + first_b]) -
                (covariance[first_a * width + b] - covariance[first_a * width + first_b]);
        }
    smx_wald_test test = {.degrees_of_freedom = smx_invert_matrix(inverse, width, scratch)};
    for (size_t a = 0; a < width; a++)
        scratch[a] = parameters[a].value - parameters[a - parameters[a].class_index].value;
    for (size_t a = 0; a < width; a++)
        test.statistic += scratch[a] * smx_dot(inverse + a * width, scratch, width);
    test.p_value = test.degrees_of_freedom > 0 && isfinite(test.statistic)
                       ? gsl_cdf_chisq_Q(test.statistic, (double)test.degrees_of_freedom)
                       : NAN;
    return test;
}

static smx_status compare_column(smx_pool *pool, const outcome_state *state, size_t level_count,
                                 smx_inference *result, smx_error *error)
{
    const size_t n = state->all.count, count = state->model->classes;
    const size_t width = count * smx_max(level_count, 1);
    double *scores = SMX_ALLOCATE(pool, double, smx_multiply_sizes(width, n));
    double *scratch = SMX_ALLOCATE(pool, double, smx_multiply_sizes(width, width + 1));
    smx_sandwich sandwich;
    SMX_TRY(smx_sandwich_create(pool, state->model, &state->rows, width, n, &sandwich, error));
    smx_parameter *parameters = result->parameters + result->count;
    result->count += width;
    for (size_t a = 0; a < width; a++) {
        parameters[a] = (smx_parameter){.kind = level_count > 0 ? SMX_PROBABILITY : SMX_MEAN,
                                        .class_index = a % count,
                                        .input = state->column_index,
                                        .level = a / count};
        estimate_mean(state, &parameters[a], scores + a * n);
    }
    smx_sandwich_add(&sandwich, &state->all, 0, scores);
    smx_sandwich_finish(&sandwich);
    for (size_t a = 0; a < width; a++)
        smx_set_variance(&parameters[a], sandwich.variance[a * width + a],
                         level_count > 0 ? 0 : -INFINITY, level_count > 0 ? 1 : INFINITY);
    result->tests[state->column_index] =
        test_equality(parameters, sandwich.variance, width, scratch);
    return SMX_OK;
}

static smx_status compare_columns(outcome_state *state, const smx_data *data,
                                  const smx_data *outcomes, smx_inference *result, smx_error *error)
{
    smx_rows cells;
    SMX_TRY(smx_rows_view(&state->pool, data, &state->rows, error));
    SMX_TRY(smx_rows_view(&state->pool, outcomes, &cells, error));
    if (cells.local.count != state->rows.local.count)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`outcomes` has %zu rows; expected %zu",
                        cells.local.count, state->rows.local.count);
    size_t entry_count = 0;
    for (size_t j = 0; j < cells.feature_count; j++) {
        const size_t level_count = outcomes->levels ? outcomes->levels[j].count : 0;
        if (level_count > SMX_MAX_GROUPS)
            return SMX_FAIL(error, SMX_BAD_DATA, "outcome %zu has %zu levels; expected at most %zu",
                            j + 1, level_count, SMX_MAX_GROUPS);
        entry_count += smx_max(level_count, 1);
    }
    result->parameters =
        SMX_ALLOCATE(smx_result_pool(result), smx_parameter, entry_count * state->model->classes);
    result->tests = SMX_ALLOCATE(smx_result_pool(result), smx_wald_test, cells.feature_count);
    result->is_identified = true;
    SMX_TRY(SMX_POOL_STATUS(smx_result_pool(result), error));
    SMX_TRY(compute_corrections(state, error));
    for (size_t j = 0; j < cells.feature_count; j++) {
        state->column_index = j;
        SMX_TRY(smx_rows_visit(&cells, 0, cells.local.count, copy_column, state, error));
        smx_pool pool = {};
        const smx_status status = compare_column(
            &pool, state, outcomes->levels ? outcomes->levels[j].count : 0, result, error);
        smx_pool_free(&pool);
        SMX_TRY(status);
    }
    return SMX_OK;
}

smx_status smx_compare_outcomes(const smx_model *model, const smx_data *data,
                                const smx_data *outcomes, smx_inference **inference,
                                smx_error *error)
{
    SMX_REQUIRE_RESULT(error, inference);
    SMX_REQUIRE(error, model && data && outcomes);
    SMX_TRY(smx_reject_documents(model, "a comparison of outcomes", error));
    smx_inference *result = smx_result_alloc(sizeof *result, error);
    if (!result)
        return SMX_NO_MEMORY;
    outcome_state state = {.model = model};
    const smx_status status = compare_columns(&state, data, outcomes, result, error);
    smx_predictor_free(state.predictor);
    smx_pool_free(&state.pool);
    if (status == SMX_OK)
        *inference = result;
    else
        smx_inference_free(result);
    return status;
}
