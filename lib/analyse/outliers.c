/* The threshold comes from the model's quantiles of held-out log densities or, without those, from
 * draws that lack the same cells as the row. As every row may have a pattern of its own, those
 * draws are taken in growing stages until the answer is beyond doubt, which is usually at the
 * first. */
#include "analyse/blocks.h"
#include "fit/density_map.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <semimix/inputs.h>
#include <string.h>

constexpr size_t FIRST_STAGE_DRAWS = 64;
constexpr size_t MOST_STAGES = 10; /* each with four times the draws */
constexpr double LEAST_DRAWS = 50000;
constexpr double DRAWS_BEYOND = 1000; /* wanted in the tail, which fixes its share to about 3% */
constexpr double MOST_CELLS = 1 << 23;
constexpr size_t CHUNK_ROWS = 1024;
constexpr size_t SLOTS = 4096;
constexpr double STANDARD_ERRORS = 4;

/* After each stage, the log densities between which the quantile is sure to lie. */
typedef struct bounds {
    size_t stages;
    double low[MOST_STAGES];
    double high[MOST_STAGES];
} bounds;

struct smx_outlier_test {
    const smx_model *model;
    smx_reference_draws reference; /* only if the model has density quantiles */
    smx_predictor *predictor;
    smx_sampler *sampler;
    double share;
    size_t inputs;
    size_t planned, drawn;
    double *draws, *masked, *densities;

    /* The patterns met lately. Each has one place, which its hash picks. */
    bounds slots[SLOTS];
    bool *patterns;
    bool *pattern; /* the present row's */
};

static smx_status prepare(smx_outlier_test *test, const smx_model *model, double share,
                          uint64_t seed, size_t threads, smx_error *error)
{
    if (!(share > 0 && share < 1))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "the share of outliers must be between 0 and 1");
    const size_t inputs = model->inputs;
    const double wanted = fmax(LEAST_DRAWS, DRAWS_BEYOND / fmin(share, 1 - share));
    smx_pool *pool = smx_result_pool(test);
    test->planned = (size_t)fmin(wanted, CHUNK_ROWS + MOST_CELLS / (double)(inputs + 1));
    if (model->has_density_quantiles)
        test->planned = 0;
    test->model = model;
    test->share = share;
    test->inputs = inputs;
    test->draws = SMX_ALLOCATE(pool, double, smx_multiply_sizes(test->planned, inputs));
    test->masked = SMX_ALLOCATE(pool, double, smx_multiply_sizes(CHUNK_ROWS, inputs));
    test->densities = SMX_ALLOCATE(pool, double, test->planned);
    test->patterns = SMX_ALLOCATE(pool, bool, smx_multiply_sizes(SLOTS, inputs));
    test->pattern = SMX_ALLOCATE(pool, bool, inputs);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(smx_predictor_alloc(model, nullptr, threads, &test->predictor, error));
    if (model->has_density_quantiles)
        return smx_reference_draws_create(pool, model, test->predictor, &test->reference, error);
    return smx_sampler_alloc(model, SMX_ANY_CLASS, seed, &test->sampler, error);
}

smx_status smx_outlier_test_alloc(const smx_model *model, double share, uint64_t seed,
                                  size_t threads, smx_outlier_test **test, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, test);
    SMX_REQUIRE(error, model);
    smx_outlier_test *result = smx_result_alloc(sizeof *result, error);
    const smx_status status =
        result ? prepare(result, model, share, seed, threads, error) : SMX_NO_MEMORY;
    if (status != SMX_OK)
        smx_outlier_test_free(result);
    *test = status == SMX_OK ? result : nullptr;
    return status;
}

static bounds *find_bounds(smx_outlier_test *test, const double *row)
{
    size_t slot = 0;
    for (size_t j = 0; j < test->inputs; j++) {
        test->pattern[j] = smx_input_is_missing(test->model, j, row[j]);
        slot = test->pattern[j] ? (slot * 131 + j + 1) % SLOTS : slot;
    }
    bool *const known = test->patterns + slot * test->inputs;
    if (memcmp(known, test->pattern, test->inputs * sizeof *known) != 0) {
        memcpy(known, test->pattern, test->inputs * sizeof *known);
        test->slots[slot].stages = 0;
    }
    return &test->slots[slot];
}

static smx_status score_draws(smx_outlier_test *test, size_t count, smx_error *error)
{
    const size_t width = test->inputs;
    if (count > test->drawn) {
        gsl_matrix fresh =
            smx_view_matrix(test->draws + test->drawn * width, count - test->drawn, width);
        SMX_TRY(smx_sample(test->sampler, &fresh, nullptr, error));
        test->drawn = count;
    }
    for (size_t first = 0; first < count; first += CHUNK_ROWS) {
        const gsl_matrix x =
            smx_view_matrix(test->masked, smx_min(CHUNK_ROWS, count - first), width);
        for (size_t i = 0; i < x.size1; i++)
            for (size_t j = 0; j < width; j++)
                x.data[i * width + j] =
                    test->pattern[j] ? NAN : test->draws[(first + i) * width + j];
        SMX_TRY(smx_predict(test->predictor, &x,
                            &(smx_predictions){.log_densities = test->densities + first}, error));
    }
    return SMX_OK;
}

/* The number of draws below the quantile is binomial. The last stage leaves no doubt by decree. */
static smx_status add_stage(smx_outlier_test *test, bounds *known, smx_error *error)
{
    const size_t stage = known->stages++;
    const size_t count = smx_min(FIRST_STAGE_DRAWS << 2 * stage, test->planned);
    SMX_TRY(score_draws(test, count, error));
    gsl_sort(test->densities, 1, count);
    const double rank = test->share * (double)count;
    const double doubt =
        count == test->planned ? 0 : STANDARD_ERRORS * sqrt(rank * (1 - test->share)) + 2;
    known->low[stage] = rank < doubt ? -INFINITY : test->densities[(size_t)(rank - doubt)];
    known->high[stage] =
        rank + doubt >= (double)count ? INFINITY : test->densities[(size_t)(rank + doubt)];
    return SMX_OK;
}

/* Interpolates or extrapolates the quantiles linearly in the logit, which gives an exact threshold
 * in one stage. A row with no observed cell has log density 0, less any penalty for outlier cells.
 */
static smx_status add_held_out_stage(const smx_outlier_test *test, bounds *known, smx_error *error)
{
    const double position = log(test->share / (1 - test->share)) - SMX_FIRST_QUANTILE_LOGIT;
    const double below = fmin(fmax(floor(position), 0), SMX_DENSITY_QUANTILE_COUNT - 2);
    const double *pair = test->model->density_quantiles + (size_t)below;
    const double quantile = pair[0] + (position - below) * (pair[1] - pair[0]);
    smx_density_map map;
    SMX_TRY(smx_compute_density_map(&test->reference, test->pattern, &map, error));
    known->stages = 1;
    known->low[0] = known->high[0] = map.scale > 0 ? map.offset + map.scale * quantile : -1e-6;
    return SMX_OK;
}

static smx_status test_row(smx_outlier_test *test, const double *row, double log_density,
                           bool *outlier, smx_error *error)
{
    bounds *known = find_bounds(test, row);
    for (size_t stage = 0;; stage++) {
        if (stage == known->stages)
            SMX_TRY(test->model->has_density_quantiles ? add_held_out_stage(test, known, error)
                                                       : add_stage(test, known, error));
        *outlier = !(log_density >= known->low[stage]);
        if (*outlier || log_density >= known->high[stage])
            return SMX_OK;
    }
}

smx_status smx_find_outliers(smx_outlier_test *test, const gsl_matrix *x,
                             const double *log_densities, bool *outliers, smx_error *error)
{
    SMX_REQUIRE(error, test && x && log_densities && outliers);
    if (x->size2 != test->inputs)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "the rows have %zu columns, but the model has %zu",
                        x->size2, test->inputs);
    for (size_t i = 0; i < x->size1; i++)
        SMX_TRY(test_row(test, x->data + i * x->tda, log_densities[i], &outliers[i], error));
    return SMX_OK;
}

void smx_outlier_test_free(smx_outlier_test *test)
{
    if (!test)
        return;
    smx_predictor_free(test->predictor);
    smx_sampler_free(test->sampler);
    smx_result_free(test);
}
