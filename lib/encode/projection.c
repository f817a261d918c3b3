/* Randomised subspace iteration (Halko, Martinsson and Tropp 2011). It never forms the covariance
 * matrix, so its cost is linear in the number of columns. */
#include "encode/projection.h"

#include "base/arrays.h"
#include "base/eigen.h"
#include "base/random.h"
#include "base/threads.h"

#include <math.h>
#include <string.h>

/* extra axes speed up the convergence of the requested ones */
constexpr size_t OVERSAMPLING_AXES = 16;
constexpr size_t POWER_ITERATIONS = 5;
constexpr size_t TASK_ROWS = 48;
constexpr size_t MAX_IMPUTATION_AXES = 16;

/* A direction with a smaller fraction of the total variance is rounding error. */
constexpr double MIN_VARIANCE_FRACTION = 1e-12;

/* The scale of a constant column, relative to max(|value|, 1), as in an unprojected fit. */
constexpr double CONSTANT_RELATIVE_SCALE = 0.01;

typedef struct subspace_iteration {
    size_t row_count;
    size_t column_count;
    size_t axis_count;
    size_t thread_count;
    const smx_batch *sample;
    double *x;                /* rows × columns */
    double *basis;            /* axes × columns */
    double *transposed_basis; /* columns × axes */
    double *scores;           /* rows × axes */
} subspace_iteration;

static void multiply_rows(void *context, size_t task, size_t)
{
    smx_product block = *(const smx_product *)context;
    const size_t first = task * TASK_ROWS;
    block.rows = smx_min(block.rows - first, TASK_ROWS);
    block.a += first * block.a_row_step;
    block.c += first * block.c_stride;
    smx_choose_kernels()->product(&block);
}

static void multiply_in_parallel(smx_product product, size_t thread_count)
{
    smx_parallel_for((product.rows + TASK_ROWS - 1) / TASK_ROWS, thread_count, multiply_rows,
                     nullptr, &product);
}

/* Sets each column's centre to its mean, and its scale to its range. Range scaling is invariant to
 * units, and keeps columns with common units, such as pixels, in proportion, whereas standardising
 * would amplify the nearly constant ones. */
static void measure_columns(const smx_batch *sample, double *sums, smx_projection *projection)
{
    const size_t d = projection->columns;
    double *weights = sums, *minima = sums + d, *maxima = minima + d;
    for (size_t j = 0; j < d; j++) {
        minima[j] = INFINITY;
        maxima[j] = -INFINITY;
    }
    for (size_t i = 0; i < sample->count; i++)
        for (size_t j = 0; j < d; j++) {
            const double cell = sample->x[i * sample->stride + j],
                         weight = smx_get_weight(sample, i);
            if (isnan(cell))
                continue;
            weights[j] += weight;
            projection->centres[j] += (cell - projection->centres[j]) * (weight / weights[j]);
            minima[j] = cell < minima[j] ? cell : minima[j];
            maxima[j] = cell > maxima[j] ? cell : maxima[j];
        }
    for (size_t j = 0; j < d; j++)
        projection->scales[j] =
            maxima[j] > minima[j] ? maxima[j] - minima[j]
                                  : CONSTANT_RELATIVE_SCALE * fmax(fabs(projection->centres[j]), 1);
}

/* Writes the weighted, centred and scaled rows to `x`, with 0 for missing cells, and counts
 * those. */
static size_t standardise_sample(const smx_batch *sample, const smx_projection *projection,
                                 double *x)
{
    const size_t d = projection->columns;
    const double total_weight =
        sample->weights ? smx_sum(sample->weights, sample->count) : (double)sample->count;
    size_t missing_count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const double *cells = sample->x + i * sample->stride;
        const double root_weight = sqrt(smx_get_weight(sample, i) / total_weight);
        double *standardised = x + i * smx_padded(d);
        for (size_t j = 0; j < d; j++)
            standardised[j] = isnan(cells[j]) ? 0
                                              : root_weight * (cells[j] - projection->centres[j]) /
                                                    projection->scales[j];
        for (size_t j = 0; j < d; j++)
            missing_count += isnan(cells[j]) != 0;
    }
    return missing_count;
}

/* Gram-Schmidt with reorthogonalisation. An axis in the span of the earlier ones becomes 0. */
static void orthonormalise_basis(const subspace_iteration *state)
{
    const size_t d = state->column_count, padded = smx_padded(d);
    for (size_t a = 0; a < state->axis_count; a++) {
        double *axis = state->basis + a * padded;
        const double initial_norm = smx_dot(axis, axis, d);
        for (size_t step = 0; step < 2 * a; step++) {
            const double *earlier = state->basis + step % a * padded;
            smx_add_scaled(axis, earlier, -smx_dot(axis, earlier, d), d);
        }
        const double final_norm = smx_dot(axis, axis, d);
        smx_scale(axis, axis,
                  final_norm > MIN_VARIANCE_FRACTION * MIN_VARIANCE_FRACTION * initial_norm
                      ? 1 / sqrt(final_norm)
                      : 0,
                  d);
        for (size_t j = 0; j < d; j++)
            state->transposed_basis[j * smx_padded(state->axis_count) + a] = axis[j];
    }
}

static void compute_scores(const subspace_iteration *state)
{
    multiply_in_parallel((smx_product){.rows = state->row_count,
                                       .depth = state->column_count,
                                       .columns = state->axis_count,
                                       .a = state->x,
                                       .a_row_step = smx_padded(state->column_count),
                                       .a_depth_step = 1,
                                       .b = state->transposed_basis,
                                       .b_stride = smx_padded(state->axis_count),
                                       .c = state->scores,
                                       .c_stride = smx_padded(state->axis_count)},
                         state->thread_count);
}

/* to = scoresᵀ × from, where both have `column_count` columns and a padded stride. */
static void multiply_by_scores(const subspace_iteration *state, const double *from,
                               size_t column_count, double *to)
{
    multiply_in_parallel((smx_product){.rows = state->axis_count,
                                       .depth = state->row_count,
                                       .columns = column_count,
                                       .a = state->scores,
                                       .a_row_step = 1,
                                       .a_depth_step = smx_padded(state->axis_count),
                                       .b = from,
                                       .b_stride = smx_padded(column_count),
                                       .c = to,
                                       .c_stride = smx_padded(column_count)},
                         state->thread_count);
}

static void update_missing_cells(const subspace_iteration *state)
{
    const size_t padded = smx_padded(state->axis_count);
    for (size_t i = 0; i < state->row_count; i++)
        for (size_t j = 0; j < state->column_count; j++)
            if (isnan(state->sample->x[i * state->sample->stride + j]))
                state->x[i * smx_padded(state->column_count) + j] =
                    smx_dot(state->scores + i * padded, state->transposed_basis + j * padded,
                            state->axis_count);
}

static void run_power_iterations(const subspace_iteration *state, bool updates_missing,
                                 gsl_rng *random)
{
    for (size_t i = 0; i < state->row_count; i++)
        for (size_t a = 0; a < state->axis_count; a++)
            state->scores[i * smx_padded(state->axis_count) + a] = gsl_rng_uniform(random) - 0.5;
    for (size_t step = 0; step < POWER_ITERATIONS; step++) {
        multiply_by_scores(state, state->x, state->column_count, state->basis);
        orthonormalise_basis(state);
        compute_scores(state);
        if (updates_missing && step > 0)
            update_missing_cells(state);
    }
}

/* Mean imputation would create spurious components. Missing cells are instead imputed from
 * approximations of rank 1, 2, 4, ..., so that no axis fits the pattern of missingness. */
static void impute_missing_cells(const subspace_iteration *state, gsl_rng *random)
{
    subspace_iteration low_rank = *state;
    for (low_rank.axis_count = 1;
         low_rank.axis_count <= smx_min(state->axis_count / 2, MAX_IMPUTATION_AXES);
         low_rank.axis_count *= 2)
        run_power_iterations(&low_rank, true, random);
}

/* Rotates the basis onto the eigenvectors, each signed so that its largest entry is positive. */
static void set_axes(const subspace_iteration *state, const double *vectors,
                     smx_projection *projection)
{
    const size_t padded = smx_padded(projection->components);
    for (size_t c = 0; c < projection->components; c++) {
        double largest = 0;
        for (size_t j = 0; j < state->column_count; j++) {
            const double entry =
                smx_dot(state->transposed_basis + j * smx_padded(state->axis_count),
                        vectors + c * state->axis_count, state->axis_count);
            projection->axes[j * padded + c] = entry;
            largest = fabs(entry) > fabs(largest) * (1 + 1e-6) ? entry : largest;
        }
        for (size_t j = 0; largest < 0 && j < state->column_count; j++)
            projection->axes[j * padded + c] *= -1;
    }
}

static smx_status compute_axes(smx_pool *scratch, const smx_batch *sample, uint64_t seed,
                               size_t thread_count, smx_projection *projection, smx_error *error)
{
    const size_t d = projection->columns, n = smx_padded(sample->count);
    const size_t axis_count =
        smx_min(projection->components + OVERSAMPLING_AXES, smx_min(d, sample->count));
    const size_t padded = smx_padded(axis_count);
    double *x = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(n, smx_padded(d)));
    const subspace_iteration state = {
        .row_count = sample->count,
        .column_count = d,
        .axis_count = axis_count,
        .thread_count = thread_count,
        .sample = sample,
        .x = x,
        .basis = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(padded, smx_padded(d))),
        .transposed_basis = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(d, padded)),
        .scores = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(n, padded))};
    double *sums = SMX_ALLOCATE(scratch, double, 3 * d),
           *eigenvalues = SMX_ALLOCATE(scratch, double, 5 * axis_count);
    double *gram = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(padded, padded));
    double *eigenvectors =
        SMX_ALLOCATE(scratch, double, smx_multiply_sizes(axis_count, axis_count));
    gsl_rng *random = smx_random_create(scratch, seed);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));

    measure_columns(sample, sums, projection);
    const size_t missing_count = standardise_sample(sample, projection, x);
    if (missing_count > 0)
        impute_missing_cells(&state, random);
    const double total_variance = smx_dot(x, x, sample->count * smx_padded(d));
    run_power_iterations(&state, false, random);
    multiply_by_scores(&state, state.scores, axis_count, gram);
    for (size_t a = 0; a < axis_count; a++)
        memmove(gram + a * axis_count, gram + a * padded, axis_count * sizeof *gram);
    if (!(total_variance > 0) || !smx_compute_eigenvectors(gram, axis_count, eigenvalues,
                                                           eigenvectors, eigenvalues + axis_count))
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "cannot compute principal components of %zu columns whose total variance is %g", d,
            total_variance);

    size_t kept_count = 1;
    while (kept_count < smx_min(projection->components, axis_count) &&
           eigenvalues[kept_count] > MIN_VARIANCE_FRACTION * total_variance)
        kept_count++;
    projection->components = kept_count;
    memcpy(projection->variances, eigenvalues, kept_count * sizeof *eigenvalues);
    const double residual_variance = fmax(total_variance - smx_sum(eigenvalues, kept_count),
                                          MIN_VARIANCE_FRACTION * total_variance);
    const double observed_fraction =
        /* imputed cells have no residual */
        1 - (double)missing_count / (double)(sample->count * d);
    projection->residual =
        residual_variance / observed_fraction / (double)smx_max(d - kept_count, 1);
    set_axes(&state, eigenvectors, projection);
    return SMX_OK;
}

smx_status smx_projection_find(smx_pool *pool, const smx_batch *sample, size_t column_count,
                               size_t component_count, uint64_t seed, size_t thread_count,
                               smx_projection *projection, smx_error *error)
{
    smx_projection_create(pool, column_count, component_count, projection);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_pool scratch = {};
    const smx_status status = compute_axes(&scratch, sample, seed, thread_count, projection, error);
    smx_pool_free(&scratch);
    return status;
}

/* Counts the components above the Marchenko-Pastur edge of the remaining variance. */
static size_t count_above_noise(const smx_projection *projection, size_t row_count)
{
    const size_t d = projection->columns, r = projection->components;
    const double total = projection->residual * (double)(d - r) + smx_sum(projection->variances, r);
    return smx_count_signal_variances(projection->variances, r, total, d, row_count);
}

void smx_projection_inflate_residual(smx_projection *projection, size_t row_count)
{
    const size_t r = projection->components;
    projection->residual *= (double)(row_count + r) / (double)(smx_max(row_count, r + 1) - r);
}

void smx_projection_drop_noise(smx_projection *projection, size_t row_count, size_t min_count)
{
    const size_t component_count = smx_max(count_above_noise(projection, row_count), min_count);
    const size_t d = projection->columns, previous_count = projection->components;
    if (component_count >= previous_count)
        return;
    const double dropped_variance =
        smx_sum(projection->variances + component_count, previous_count - component_count);
    projection->residual =
        (projection->residual * (double)(d - previous_count) + dropped_variance) /
        (double)(d - component_count);
    projection->components = component_count;
    for (size_t j = 0; j < d; j++) {
        double *row = projection->axes + j * smx_padded(component_count);
        memmove(row, projection->axes + j * smx_padded(previous_count),
                component_count * sizeof *row);
        memset(row + component_count, 0,
               (smx_padded(component_count) - component_count) * sizeof *row);
    }
}

/* The discrete cosine transform is orthogonal, and weights all axes about equally. */
smx_status smx_projection_equalise_variances(smx_projection *projection, smx_error *error)
{
    const size_t r = projection->components;
    smx_pool pool = {};
    double *cosines = SMX_ALLOCATE(&pool, double, smx_multiply_sizes(r, r)),
           *buffer = SMX_ALLOCATE(&pool, double, r);
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    for (size_t a = 0; a < r && status == SMX_OK; a++) {
        for (size_t b = 0; b < r; b++) {
            const double cosine = cos(M_PI * ((double)a + 0.5) * (double)b / (double)r);
            cosines[a * r + b] = sqrt((b > 0 ? 2 : 1) / (double)r) * cosine;
            buffer[a] += cosines[a * r + b] * cosines[a * r + b] * projection->variances[b];
        }
    }
    if (status == SMX_OK)
        memcpy(projection->variances, buffer, r * sizeof *buffer);
    for (size_t j = 0; j < projection->columns && status == SMX_OK; j++) {
        double *row = projection->axes + j * smx_padded(r);
        memcpy(buffer, row, r * sizeof *buffer);
        for (size_t a = 0; a < r; a++)
            row[a] = smx_dot(cosines + a * r, buffer, r);
    }
    smx_pool_free(&pool);
    return status;
}
