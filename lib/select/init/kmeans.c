#include "select/init/kmeans.h"

#include "base/random.h"

#include <string.h>

smx_points smx_standardise_rows(smx_pool *pool, const smx_rows *rows, const double *means,
                                const double *scales)
{
    const size_t d = rows->feature_count;
    double *coordinates = SMX_ALLOCATE(pool, double, smx_multiply_sizes(rows->local.count, d));
    for (size_t i = 0; coordinates && i < rows->local.count; i++)
        for (size_t j = 0; j < d; j++) {
            const double cell = rows->local.x[i * d + j];
            coordinates[i * d + j] = isnan(cell) ? 0 : (cell - means[j]) / scales[j];
        }
    return (smx_points){.rows = rows, .coordinates = coordinates, .scales = scales};
}

/* Multinomial indicators stay at 0. */
smx_points smx_whiten_rows(smx_pool *pool, const smx_rows *rows, const smx_model *whitener)
{
    const size_t d = whitener->features, width = rows->feature_count;
    double *coordinates = SMX_ALLOCATE(pool, double, smx_multiply_sizes(rows->local.count, width));
    double *upper = SMX_ALLOCATE(pool, double, smx_padded_square(d));
    double *inverse = SMX_ALLOCATE(pool, double, smx_padded_square(d));
    double *offset = SMX_ALLOCATE(pool, double, d);
    if (pool->failed_bytes)
        return (smx_points){};
    smx_cholesky(smx_choose_kernels(), whitener->covariances, d, upper, inverse);
    for (size_t i = 0; i < rows->local.count; i++)
        for (size_t j = 0; j < d; j++) {
            const double cell = rows->local.x[i * width + j];
            offset[j] = isnan(cell) ? 0 : cell - whitener->means[j];
            coordinates[i * width + j] = smx_dot(inverse + j * smx_padded(d), offset, j + 1);
        }
    return (smx_points){.rows = rows, .coordinates = coordinates, .whitener = whitener};
}

void smx_interleave_point(const smx_points *points, size_t row, double *blocks, size_t index)
{
    const size_t d = points->rows->feature_count;
    for (size_t j = 0; j < d; j++)
        blocks[smx_get_interleaved_index(d, index) + j * SMX_MAX_LANES] =
            points->coordinates[row * d + j];
}

/* The rows of one class, while seeds are drawn from them. */
typedef struct seeding {
    const smx_kmeans_request *request;
    const smx_kernels *kernels;
    gsl_rng *random;
    size_t *stratum_starts;
    size_t *stratum_ends;
    size_t count;
    size_t *row_indices;
    double *blocks; /* their points, interleaved */
    double *weights;
    double *costs; /* weight × squared distance to the nearest seed */
    double *candidate_costs;
    double *best_costs;
} seeding;

static void find_strata(const seeding *state)
{
    const smx_rows *rows = state->request->rows;
    const size_t class_count = rows->mask.class_count;
    for (size_t i = 0; i < rows->local.count; i++) {
        const size_t s =
            class_count > 0 ? smx_get_stratum(smx_get_label(&rows->local, i), class_count) : 0;
        state->stratum_starts[s] = state->stratum_ends[s] == 0 ? i : state->stratum_starts[s];
        state->stratum_ends[s] = i + 1;
    }
}

/* Lists the rows with the class's label, and then those whose soft label allows it. */
static void list_class_rows(seeding *state, size_t class_index)
{
    const smx_rows *rows = state->request->rows;
    const size_t class_count = rows->mask.class_count, strata[2] = {class_index, class_count};
    state->count = 0;
    for (size_t s = class_count == 0; s < 2; s++)
        for (size_t i = state->stratum_starts[strata[s]]; i < state->stratum_ends[strata[s]]; i++) {
            const int label = smx_get_label(&rows->local, i);
            double membership = class_count == 0 || label == (int)class_index;
            if (s == 1 && label >= (int)class_count)
                membership = exp(
                    rows->mask.log_soft[((size_t)label - class_count) * class_count + class_index]);
            state->row_indices[state->count] = i;
            state->weights[state->count] = membership * smx_get_weight(&rows->local, i);
            state->costs[state->count] = INFINITY;
            if (membership > 0)
                smx_interleave_point(state->request->points, i, state->blocks, state->count++);
        }
}

static double compute_cost_with_seed(const seeding *state, size_t row)
{
    const size_t d = state->request->rows->feature_count, count = state->count;
    const double *weights = state->weights, *costs = state->costs;
    double *results = state->candidate_costs;
    state->kernels->distances(state->blocks, count, state->request->points->coordinates + row * d,
                              d, results);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double cost = weights[i] * results[i], current = costs[i];
        results[i] = cost < current ? cost : current;
    }
    return smx_sum(results, count);
}

/* Greedy k-means++ (Arthur and Vassilvitskii 2007): of a few rows drawn in proportion to their
 * cost, keeps the one that lowers the total most. */
static size_t draw_seed(seeding *state, size_t attempt_count)
{
    const double total = smx_sum(state->costs, state->count);
    const double *odds = total > 0 && isfinite(total) ? state->costs : state->weights;
    const double odds_sum = smx_sum(odds, state->count);
    double min_cost = INFINITY;
    size_t best_row = 0;
    for (size_t attempt = 0; attempt < attempt_count; attempt++) {
        const size_t row =
            state
                ->row_indices[smx_random_sample_index(state->random, odds, state->count, odds_sum)];
        const double cost = compute_cost_with_seed(state, row);
        if (attempt == 0 || cost < min_cost * (1 - 1e-6)) { /* rounding must not break ties */
            min_cost = cost;
            best_row = row;
            memcpy(state->best_costs, state->candidate_costs, state->count * sizeof(double));
        }
    }
    memcpy(state->costs, state->best_costs, state->count * sizeof(double));
    return best_row;
}

/* Every covariance is spherical in the points' coordinates, and sized by `mean_cost`. */
static void set_covariances(const smx_points *points, double mean_cost, smx_model *model)
{
    const size_t d = model->features, size = smx_covariance_size(model);
    const double dimensions = (double)(points->whitener ? d : points->rows->feature_count);
    const double variance =
        fmax(SMX_TUNABLES.initial_variance_factor * mean_cost / dimensions, 1e-6);
    for (size_t k = 0; k < model->components; k++) {
        double *covariance = model->covariances + k * size;
        if (points->whitener)
            smx_scale(covariance, points->whitener->covariances, variance, size);
        for (size_t j = 0; !points->whitener && j < d; j++)
            covariance[j] = variance * points->scales[j] * points->scales[j];
    }
    if (!points->whitener)
        memcpy(model->scales, points->scales, d * sizeof(double));
}

static smx_status seed_components(seeding *state, const smx_dataset *dataset, smx_model *model,
                                  smx_error *error)
{
    const smx_kmeans_request *request = state->request;
    const smx_rows *rows = request->rows;
    const size_t d = model->features, class_count = rows->mask.class_count;
    double cost = 0, weight = 0;
    find_strata(state);
    for (size_t c = 0, k = 0; c < smx_max(class_count, 1); c++) {
        list_class_rows(state, c);
        if (state->count == 0)
            return SMX_FAIL(error, SMX_BAD_DATA, "class '%s' has no labelled row of any weight",
                            smx_get_class_name(dataset, c).text);
        /* Each class has its own stream, so that the order of the classes does not matter. */
        gsl_rng_set(state->random, smx_mix_seed(request->seed, state->row_indices[0]) >> 32);
        /* A poor seed loses a cluster, but only divides a class in another way. */
        const double log_size = log((double)request->sizes[c]);
        const size_t attempt_count = (size_t)(class_count > 0 ? log_size + 1 : 4 * log_size);
        for (size_t i = 0; i < request->sizes[c]; i++, k++) {
            const size_t row = draw_seed(state, i == 0 ? 1 : attempt_count);
            model->component_class[k] = class_count > 0 ? c : k;
            model->weights[k] = 1 / (double)model->components;
            memcpy(model->means + k * d, dataset->units->means, d * sizeof(double));
            smx_component_move(model, k, rows->local.x + row * rows->feature_count);
        }
        cost += smx_sum(state->costs, state->count);
        weight += smx_sum(state->weights, state->count);
    }
    set_covariances(request->points, cost / weight, model);
    return SMX_OK;
}

static smx_status run_soft_kmeans(const smx_context *context, const smx_dataset *dataset,
                                  const smx_kmeans_request *request, smx_model *model,
                                  smx_error *error)
{
    smx_em_config em = smx_make_weak_prior_config(context->config, dataset, model->family);
    em.unlabelled_weight = request->rows->mask.class_count == 0;
    const smx_em_run run = {.rows = request->rows,
                            .initial = model,
                            .config = &em,
                            .steps = smx_max(request->steps, 1),
                            .tolerance = SMX_TUNABLES.coarse_tolerance};
    smx_engine *engine = nullptr;
    const smx_status status = smx_run_em(context, dataset, &run, &engine, error);
    if (status == SMX_OK)
        smx_mixture_copy(model, engine->model);
    for (size_t j = 0; j < model->features; j++) /* the next family has its own units */
        model->scales[j] = 1;
    smx_engine_free(engine);
    return status;
}

smx_status smx_run_kmeans(smx_pool *pool, const smx_context *context, const smx_dataset *dataset,
                          const smx_kmeans_request *request, smx_model **model, smx_error *error)
{
    const size_t n = request->rows->local.count, class_count = request->rows->mask.class_count;
    size_t component_count = 0;
    for (size_t c = 0; c < smx_max(class_count, 1); c++)
        component_count += request->sizes[c];
    *model =
        smx_dataset_create_model(pool, dataset, class_count ? class_count : component_count,
                                 component_count, request->points->whitener ? SMX_EEE : SMX_EII);
    SMX_TRY(SMX_POOL_STATUS(pool, error));

    smx_pool scratch = {};
    const size_t cell_count = smx_multiply_sizes(smx_padded(n), request->rows->feature_count);
    seeding state = {.request = request,
                     .kernels = smx_choose_kernels(),
                     .random = smx_random_create(&scratch, request->seed),
                     .stratum_starts =
                         SMX_ALLOCATE(&scratch, size_t, smx_count_strata(class_count)),
                     .stratum_ends = SMX_ALLOCATE(&scratch, size_t, smx_count_strata(class_count)),
                     .row_indices = SMX_ALLOCATE(&scratch, size_t, n),
                     .blocks = SMX_ALLOCATE(&scratch, double, cell_count),
                     .weights = SMX_ALLOCATE(&scratch, double, n),
                     .costs = SMX_ALLOCATE(&scratch, double, n),
                     .candidate_costs = SMX_ALLOCATE(&scratch, double, smx_padded(n)),
                     .best_costs = SMX_ALLOCATE(&scratch, double, n)};
    smx_status status = SMX_POOL_STATUS(&scratch, error);
    if (status == SMX_OK)
        status = seed_components(&state, dataset, *model, error);
    smx_pool_free(&scratch);
    if (class_count == 0) /* each attempt at a seed measures one distance for each row */
        smx_charge_work(context,
                        4 * log((double)component_count) *
                            smx_estimate_step_cost(&dataset->shape, SMX_EII, n, component_count));
    return status == SMX_OK ? run_soft_kmeans(context, dataset, request, *model, error) : status;
}

void smx_add_noise(const smx_dataset *dataset, smx_model *model)
{
    if (!dataset->noise_lower || model->noise_weight > 0)
        return;
    model->classes++;
    model->noise_weight = SMX_TUNABLES.initial_noise_weight;
    smx_scale(model->weights, model->weights, 1 - model->noise_weight, model->components);
    memcpy(model->noise_lower, dataset->noise_lower, model->features * sizeof(double));
    memcpy(model->noise_upper, dataset->noise_upper, model->features * sizeof(double));
}
