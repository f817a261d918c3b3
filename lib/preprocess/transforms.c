/* Each column proposes its most likely transform within the classes. Without labels, the skew may
 * come from groups that lie apart, so a short search for clusters checks that choice. */
#include "base/random.h"
#include "base/threads.h"
#include "encode/skew.h"
#include "preprocess/encoding.h"
#include "preprocess/preprocess.h"
#include "select/select.h"

/* The limit on both the columns and the clusters of a short search. */
constexpr size_t SEARCH_SIZE = 6;

typedef struct selection {
    smx_pool pool;
    const smx_encoding_sample *sample;
    smx_encoding *candidate;
    smx_batch rows;
    smx_batch dequantised; /* their numbers */
    size_t thread_count;
    smx_skew_search **searches; /* one for each thread */
    double *gains;
} selection;

/* Spreads each rounded cell over its interval, as ties would reward a transform for being steep at
 * them. A column's draws follow from the order of its cells, so its index and units do not matter.
 */
static void dequantise(const selection *state)
{
    const size_t n = state->dequantised.count, stride = state->dequantised.stride;
    for (size_t j = 0; j < state->sample->number_count; j++) {
        const double spacing = state->sample->spacings[j];
        double *x = (double *)state->dequantised.x + j;
        uint64_t seed = state->sample->context->config->options.seed;
        for (size_t i = 1; spacing > 0 && i < n; i++)
            seed = x[i * stride] > x[(i - 1) * stride] ? smx_mix_seed(seed, i) : seed;
        for (size_t i = 0; spacing > 0 && i < n; i++)
            x[i * stride] += spacing * (ldexp((double)smx_mix_seed(seed, i), -64) - 0.5);
    }
}

static bool has_tails(const selection *state, size_t column)
{
    double minimum = INFINITY, maximum = -INFINITY;
    for (size_t i = 0; i < state->rows.count; i++) {
        minimum = fmin(minimum, state->rows.x[i * state->rows.stride + column]);
        maximum = fmax(maximum, state->rows.x[i * state->rows.stride + column]);
    }
    return maximum - minimum > SMX_TUNABLES.max_rating_steps * state->sample->spacings[column];
}

static void fit_column(void *argument, size_t j, size_t thread)
{
    const selection *state = argument;
    smx_input *input = &state->candidate->inputs[j];
    if (input->kind == SMX_INPUT_SKEWED)
        state->gains[j] = smx_skew_choose(state->searches[thread], &state->dequantised, j,
                                          state->sample->spacings[j], input);
}

/* Refits each skewed column, and keeps the transforms that gain at least `min_gain`. */
static void fit_transforms(selection *state, double min_gain)
{
    smx_parallel_for(state->sample->number_count, state->thread_count, fit_column, nullptr, state);
    for (size_t j = 0; j < state->sample->number_count; j++) {
        smx_input *input = &state->candidate->inputs[j];
        if (state->gains[j] < min_gain || input->kind != SMX_INPUT_SKEWED) {
            *input = (smx_input){};
            state->gains[j] = -INFINITY;
        }
    }
}

typedef struct clustering {
    double bic; /* with the Jacobian */
    size_t cluster_count;
    int *assignments;
} clustering;

/* Selects a mixture for half of the rows, and assigns all of them to its clusters. */
static smx_status run_short_search(const smx_context *context, smx_encoding *encoding,
                                   smx_batch rows, smx_dataset *dataset, clustering *result,
                                   smx_error *error)
{
    smx_pool *pool = &dataset->pool;
    smx_batch half =
        smx_thin_rows(pool, &rows, SMX_TUNABLES.min_sample_rows / 2, rows.stride, nullptr);
    SMX_TRY(
        smx_encode_batch(pool, encoding, half, &half, &dataset->unlabelled_log_jacobian, error));
    SMX_TRY(smx_encode_batch(pool, encoding, rows, &rows, nullptr, error));
    const gsl_matrix x = {
        .size1 = half.count, .size2 = half.stride, .tda = half.stride, .data = (double *)half.x};
    smx_solution solution = {};
    SMX_TRY(smx_survey_rows(context->config, &(smx_data){.x = &x, .weights = half.weights}, nullptr,
                            dataset, error));
    SMX_TRY(smx_select_by_criterion(context, dataset, &solution, error));
    result->bic = solution.log.candidates->criteria[SMX_BIC];
    result->cluster_count = solution.model->components;

    const size_t d = dataset->rows.feature_count;
    const smx_rows screened = {.local =
                                   smx_thin_rows(pool, &rows, rows.count, d, dataset->rows.columns),
                               .feature_count = d,
                               .has_missing = true};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    return smx_predict_rows(solution.model, &screened, 0,
                            &(smx_predictions){.classes = result->assignments}, error);
}

/* Rows that cannot be fitted get an infinite BIC. */
static smx_status cluster_rows(selection *state, smx_encoding *encoding, const smx_batch *rows,
                               clustering *result, smx_error *error)
{
    const smx_context *outer = state->sample->context;
    smx_options options = smx_default_options();
    options.families = SMX_FAMILY(SMX_TIED) | SMX_FAMILY(SMX_FULL) | SMX_FAMILY(SMX_DIAG);
    options.clusters = (smx_range){1, SEARCH_SIZE};
    options.starts = 2;
    options.max_iterations = SMX_TUNABLES.validation_steps;
    options.tolerance = SMX_TUNABLES.coarse_tolerance;
    options.seed = outer->config->options.seed;
    options.threads = state->sample->dataset->thread_count;
    smx_config config;
    SMX_TRY(smx_resolve_config(&options, 0, &config, error));
    *result =
        (clustering){.bic = INFINITY, .assignments = SMX_ALLOCATE(&state->pool, int, rows->count)};
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    smx_dataset dataset = {};
    const smx_context context = {&config, &dataset.pool, outer->monitor};
    const smx_status status = run_short_search(&context, encoding, *rows, &dataset, result, error);
    smx_pool_free(&dataset.pool);
    return status == SMX_BAD_DATA ? SMX_OK : smx_ignore_degeneracy(status);
}

/* By falling gain. A column that gains exactly what another does is a duplicate of it. */
static size_t list_most_skewed(const selection *state, size_t max_count, size_t *columns)
{
    size_t count = 0;
    for (double limit = INFINITY; count < max_count; count++) {
        double best = -INFINITY;
        for (size_t j = 0; j < state->sample->number_count; j++)
            if (state->gains[j] > best && state->gains[j] < limit) {
                best = state->gains[j];
                columns[count] = j;
            }
        if (isinf(best))
            break;
        limit = best;
    }
    return count;
}

/* Clusters the most skewed columns with their transforms and without. If groups explain them
 * better, only a column that is strongly skewed within those groups keeps its transform. A search
 * for the number of clusters applies that rule in any case, as groups often differ in spread,
 * unless the transforms at least halve the number of clusters. */
static smx_status check_by_clustering(selection *state, smx_error *error)
{
    size_t columns[SEARCH_SIZE] = {};
    const size_t width = list_most_skewed(state, SEARCH_SIZE, columns);
    smx_encoding *skewed = smx_encoding_create(&state->pool, width, nullptr);
    smx_encoding *identity = smx_encoding_create(&state->pool, width, nullptr);
    const smx_batch rows =
        smx_thin_rows(&state->pool, &state->dequantised, state->rows.count, width, columns);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    for (size_t j = 0; j < width; j++)
        skewed->inputs[j] = state->candidate->inputs[columns[j]];
    clustering transformed, raw;
    SMX_TRY(cluster_rows(state, skewed, &rows, &transformed, error));
    SMX_TRY(cluster_rows(state, identity, &rows, &raw, error));
    const bool is_better = transformed.bic < raw.bic;
    const smx_config *config = state->sample->context->config;
    const smx_range clusters = config->options.clusters;
    if (is_better &&
        (!config->uses_criterion || (clusters.most > 0 && clusters.least == clusters.most)))
        return SMX_OK;
    const bool explains_clusters = is_better && 2 * transformed.cluster_count <= raw.cluster_count;
    state->dequantised.labels = is_better ? transformed.assignments : raw.assignments;
    fit_transforms(state,
                   explains_clusters ? SMX_TUNABLES.mild_skew_gain : SMX_TUNABLES.strong_skew_gain);
    return SMX_OK;
}

static smx_status choose_transforms(selection *state, smx_error *error)
{
    const smx_encoding_sample *sample = state->sample;
    const smx_config *config = sample->context->config;
    const size_t class_count = sample->dataset->class_count;
    const size_t max_count = SMX_TUNABLES.min_sample_rows;
    smx_pool *pool = &state->pool;
    state->rows = smx_thin_rows(pool, &sample->rows, max_count, sample->rows.stride, nullptr);
    state->dequantised =
        smx_thin_rows(pool, &state->rows, max_count, sample->number_count, nullptr);
    state->thread_count = smx_min(sample->dataset->thread_count, sample->number_count);
    state->searches = SMX_ALLOCATE(pool, smx_skew_search *, state->thread_count);
    for (size_t t = 0; t < state->thread_count && !pool->failed_bytes; t++)
        state->searches[t] =
            smx_skew_search_create(pool, state->rows.count, smx_max(class_count, SEARCH_SIZE));
    state->gains = SMX_ALLOCATE(pool, double, sample->number_count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    dequantise(state);
    const bool is_forced = config->options.transform == SMX_TRANSFORM_ASINH;
    for (size_t j = 0; j < sample->number_count; j++)
        if (is_forced || has_tails(state, j))
            state->candidate->inputs[j].kind = SMX_INPUT_SKEWED;
    fit_transforms(state, is_forced ? -INFINITY : SMX_TUNABLES.mild_skew_gain);
    if (is_forced || smx_encoding_is_identity(state->candidate) ||
        !smx_is_enabled(config, SMX_TRANSFORM_CHECKS))
        return SMX_OK;
    const bool is_mostly_unlabelled =
        smx_get_label(&state->rows, state->rows.count / 2) == SMX_UNLABELLED;
    return is_mostly_unlabelled ? check_by_clustering(state, error) : SMX_OK;
}

smx_status smx_choose_transforms(const smx_encoding_sample *sample, smx_encoding *candidate,
                                 smx_error *error)
{
    selection state = {.sample = sample, .candidate = candidate};
    const smx_status status = choose_transforms(&state, error);
    smx_pool_free(&state.pool);
    return status;
}
