/* Facility location: a batch maximises the sum, over the rows, of a row's uncertainty times its
 * similarity to the nearest row that is labelled or in the batch. */
#include "analyse/medoids.h"

#include "base/random.h"
#include "encode/encoder.h"
#include "graph/nearest.h"
#include "model/terms.h"

#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <semimix/inputs.h>
#include <string.h>

constexpr size_t NEIGHBOUR_COUNT = 10;
constexpr size_t PROBE_COUNT = 8;
constexpr size_t SMOOTHING_STEPS = 2;
constexpr size_t SKETCH_WIDTH = 512;

/* A swap takes O(medoids × candidates), and gains little in a large batch. */
constexpr size_t MAX_SWAPS = 1000;

typedef struct facility_problem {
    size_t count;
    float *similarities; /* count × count */
    float *weights;
    float *coverage; /* each candidate's greatest similarity to a labelled row */
    double *uncertainties;
} facility_problem;

/* Writes the encoded rows, with NaN for missing cells. */
static smx_status encode_rows(smx_pool *pool, const smx_medoid_problem *problem, size_t width,
                              double *encoded, smx_error *error)
{
    const smx_model *model = problem->model;
    smx_encoder encoder;
    double *cells = SMX_ALLOCATE(pool, double, model->inputs);
    if (model->encoding)
        smx_encoder_create(pool, model->encoding, &encoder);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < problem->candidate_count + problem->labelled_count; i++) {
        SMX_TRY(smx_fetch_rows(problem->data, problem->rows[i], 1, cells, &(int){0}, &(double){0},
                               error));
        for (size_t j = 0; j < model->inputs; j++)
            cells[j] = smx_input_is_missing(model, j, cells[j]) ? NAN : cells[j];
        if (model->encoding)
            smx_encoder_run(&encoder, cells, model->inputs, 1, encoded + i * width, width, nullptr);
        else
            memcpy(encoded + i * width, cells, width * sizeof *cells);
    }
    return SMX_OK;
}

/* Hashes each term of a weighted document to a coordinate and a sign, which preserves distances on
 * average. */
static smx_status sketch_documents(smx_pool *pool, const smx_medoid_problem *problem,
                                   double *encoded, smx_error *error)
{
    const size_t count = problem->candidate_count + problem->labelled_count;
    double *indices = SMX_ALLOCATE(pool, double, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < count; i++)
        SMX_TRY(smx_fetch_rows(problem->data, problem->rows[i], 1, &indices[i], &(int){0},
                               &(double){0}, error));
    smx_weighted_documents weighted;
    SMX_TRY(smx_weight_documents(pool, problem->model->terms,
                                 &(smx_document_list){problem->data->sparse, count, indices, 1},
                                 &weighted, error));
    const smx_sparse *sparse = &weighted.sparse;
    for (size_t i = 0; i < count; i++)
        for (size_t cell = sparse->starts[i]; cell < sparse->starts[i + 1]; cell++) {
            const uint64_t hash = smx_mix_seed(0, sparse->columns[cell]);
            encoded[i * SKETCH_WIDTH + hash / 2 % SKETCH_WIDTH] +=
                hash % 2 ? sparse->values[cell] : -sparse->values[cell];
        }
    return SMX_OK;
}

/* Centres each coordinate and divides it by its range, as the neighbour graph of a fit does.
 * Sketches and principal components keep their scale, and a missing cell is at the mean. */
static void standardise_points(const smx_model *model, const double *encoded, size_t count,
                               size_t width, float *x)
{
    for (size_t j = 0; j < width; j++) {
        double mean = 0, observed_count = 0, minimum = INFINITY, maximum = -INFINITY;
        for (const double *cell = encoded + j; cell < encoded + count * width; cell += width)
            if (isfinite(*cell)) {
                mean += (*cell - mean) / ++observed_count;
                minimum = fmin(minimum, *cell);
                maximum = fmax(maximum, *cell);
            }
        const double scale =
            model->terms || j < smx_model_count_principal_components(model) ? 1 : maximum - minimum;
        for (size_t i = 0; i < count; i++) {
            const double value = (encoded[i * width + j] - mean) / scale;
            x[i * width + j] = isfinite(value) ? (float)value : 0;
        }
    }
}

/* Replaces each point by the mean of its neighbourhood, which removes noise across the manifold and
 * moves points towards the modes of the density. */
static smx_status smooth_points(smx_pool *pool, size_t thread_count, smx_point_set *points,
                                smx_error *error)
{
    const size_t n = points->count, d = points->dimensions;
    const size_t k = smx_min(NEIGHBOUR_COUNT, n / NEIGHBOUR_COUNT + 1);
    smx_neighbour *neighbours = SMX_ALLOCATE(pool, smx_neighbour, n * k);
    float *buffers = SMX_ALLOCATE(pool, float, SMOOTHING_STEPS * n * d);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(smx_find_nearest(points, points, &(smx_nearest_config){k, PROBE_COUNT, thread_count},
                             neighbours, error));
    for (size_t step = 0; step < SMOOTHING_STEPS; step++) {
        float *smoothed = buffers + step * n * d;
        for (size_t edge = 0; edge < n * k; edge++) {
            const size_t index = smx_get_neighbour_index(neighbours[edge]), i = edge / k;
            const float *neighbour = points->x + (index == SMX_NO_NEIGHBOUR ? i : index) * d;
            for (size_t j = 0; j < d; j++)
                smoothed[i * d + j] += neighbour[j] / (float)k;
        }
        points->x = smoothed;
    }
    return SMX_OK;
}

static float compute_squared_distance(const float *a, const float *b, size_t d)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < d; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* The similarity is a Cauchy kernel. Its bandwidth is the median squared distance to the nearest
 * labelled row or, with no labels, to the mean. A row at over twice that distance counts as
 * uncertain whatever the model says, since no label supports its prediction. */
static smx_status create_facility_problem(smx_pool *pool, const smx_medoid_problem *problem,
                                          const smx_point_set *points, facility_problem *result,
                                          smx_error *error)
{
    const size_t n = problem->candidate_count, d = points->dimensions;
    const bool has_labels = problem->labelled_count > 0;
    *result = (facility_problem){n, SMX_ALLOCATE(pool, float, n *n), SMX_ALLOCATE(pool, float, n),
                                 SMX_ALLOCATE(pool, float, n), SMX_ALLOCATE(pool, double, n)};
    smx_neighbour *nearest = SMX_ALLOCATE(pool, smx_neighbour, n);
    double *distances = SMX_ALLOCATE(pool, double, n);
    const smx_point_set references = {smx_max(problem->labelled_count, 1), d,
                                      has_labels ? points->x + n * d
                                                 : SMX_ALLOCATE(pool, float, d)};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(smx_find_nearest(&references, &(smx_point_set){n, d, points->x},
                             &(smx_nearest_config){1, PROBE_COUNT, problem->thread_count}, nearest,
                             error));
    for (size_t i = 0; i < n; i++)
        distances[i] = smx_get_neighbour_distance(nearest[i]);
    const float bandwidth = fmaxf((float)gsl_stats_median(distances, 1, n), FLT_EPSILON);
    for (size_t i = 0; i < n; i++) {
        const float distance = smx_get_neighbour_distance(nearest[i]);
        result->coverage[i] = has_labels ? bandwidth / (bandwidth + distance) : 0;
        result->uncertainties[i] = fmax(problem->uncertainties ? problem->uncertainties[i] : 1,
                                        has_labels ? 1 - 4 * bandwidth / distance : 0);
        result->weights[i] = (float)(result->uncertainties[i] *
                                     (problem->multiplicities ? problem->multiplicities[i] : 1));
        for (size_t other = 0; other <= i; other++)
            result->similarities[i * n + other] = result->similarities[other * n + i] =
                bandwidth /
                (bandwidth + compute_squared_distance(points->x + i * d, points->x + other * d, d));
    }
    return SMX_OK;
}

/* A label informs only if it is itself in doubt, so the candidate's uncertainty scales its gain. */
static double compute_gain(const facility_problem *problem, size_t candidate, const float *coverage)
{
    const float *similarities = problem->similarities + candidate * problem->count;
    float gain = 0;
#pragma omp simd reduction(+ : gain)
    for (size_t i = 0; i < problem->count; i++) {
        const float increase = similarities[i] - coverage[i];
        gain += problem->weights[i] * (increase > 0 ? increase : 0);
    }
    return gain * problem->uncertainties[candidate];
}

/* Raises `coverage` to the similarities to `medoid`. */
static void add_coverage(const facility_problem *problem, size_t medoid, float *coverage)
{
    const float *similarities = problem->similarities + medoid * problem->count;
    for (size_t i = 0; i < problem->count; i++)
        coverage[i] = similarities[i] > coverage[i] ? similarities[i] : coverage[i];
}

/* Lazy greedy selection: a gain can only fall, so an old one is an upper bound. */
static void choose_greedily(const facility_problem *problem, size_t count, size_t *medoids,
                            float *coverage, double *bounds)
{
    const size_t n = problem->count;
    memcpy(coverage, problem->coverage, n * sizeof *coverage);
    for (size_t i = 0; i < n; i++)
        bounds[i] = compute_gain(problem, i, coverage);
    for (size_t m = 0; m < count;) {
        const size_t best = gsl_stats_max_index(bounds, 1, n);
        const double bound = bounds[best];
        bounds[best] = compute_gain(problem, best, coverage);
        if (bounds[best] < bound)
            continue;
        bounds[best] = -1;
        medoids[m++] = best;
        add_coverage(problem, best, coverage);
    }
}

/* Greedy selection starts between the clusters, so each medoid in turn is replaced by the best
 * candidate given the others. Returns whether any changed. */
static bool swap_medoids(const facility_problem *problem, size_t count, size_t *medoids,
                         float *coverage)
{
    bool has_changed = false;
    for (size_t m = 0; m < count; m++) {
        memcpy(coverage, problem->coverage, problem->count * sizeof *coverage);
        for (size_t other = 0; other < count; other++)
            if (other != m)
                add_coverage(problem, medoids[other], coverage);
        const float *similarities = problem->similarities + medoids[m] * problem->count;
        double best_gain = compute_gain(problem, medoids[m], coverage);
        for (size_t i = 0; i < problem->count; i++) {
            const double gain =
                similarities[i] > coverage[i] ? compute_gain(problem, i, coverage) : 0;
            if (gain > best_gain) {
                best_gain = gain;
                medoids[m] = i;
                has_changed = true;
            }
        }
    }
    return has_changed;
}

static smx_status choose_in_pool(smx_pool *pool, const smx_medoid_problem *problem, size_t count,
                                 size_t *medoids, smx_error *error)
{
    const smx_model *model = problem->model;
    const size_t n = problem->candidate_count + problem->labelled_count;
    const size_t width = model->terms      ? SKETCH_WIDTH
                         : model->encoding ? smx_encoded_width(model->encoding)
                                           : model->inputs;
    double *encoded = SMX_ALLOCATE(pool, double, smx_multiply_sizes(n, width));
    float *x = SMX_ALLOCATE(pool, float, smx_multiply_sizes(n, width));
    float *coverage = SMX_ALLOCATE(pool, float, n);
    double *bounds = SMX_ALLOCATE(pool, double, n);
    SMX_TRY(model->terms ? sketch_documents(pool, problem, encoded, error)
                         : encode_rows(pool, problem, width, encoded, error));
    standardise_points(model, encoded, n, width, x);
    smx_point_set points = {n, width, x};
    if (!problem->uncertainties)
        SMX_TRY(smooth_points(pool, problem->thread_count, &points, error));
    facility_problem facilities;
    SMX_TRY(create_facility_problem(pool, problem, &points, &facilities, error));
    choose_greedily(&facilities, count, medoids, coverage, bounds);
    for (size_t swap_count = count; swap_count <= MAX_SWAPS; swap_count += count)
        if (!swap_medoids(&facilities, count, medoids, coverage))
            break;
    return SMX_OK;
}

smx_status smx_choose_medoids(const smx_medoid_problem *problem, size_t count, size_t *medoids,
                              smx_error *error)
{
    smx_pool pool = {};
    const smx_status status =
        count > 0 ? choose_in_pool(&pool, problem, count, medoids, error) : SMX_OK;
    smx_pool_free(&pool);
    return status;
}
