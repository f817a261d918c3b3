/* Principal components maximise variance, and may miss a low-variance discriminative direction. */
#include "encode/projection.h"

#include "base/arrays.h"

#include <math.h>
#include <string.h>

/* The minimum ratio of a class mean's squared residual to its expectation under noise. Such a
 * direction is mostly signal, so it barely biases a cross-validation on the same rows. */
constexpr double MIN_SIGNAL_RATIO = 4;

constexpr size_t MAX_CLASS_AXES = 24;

typedef struct class_means {
    const smx_batch *sample;
    size_t class_count;
    double *residuals; /* per class: its standardised mean minus its projection on the axes */
    double *weights;
    double *squared_weights;
    double *row;
} class_means;

static const double *standardise_row(const class_means *means, const smx_projection *projection,
                                     size_t i)
{
    const double *cells = means->sample->x + i * means->sample->stride;
    for (size_t j = 0; j < projection->columns; j++)
        means->row[j] =
            isnan(cells[j]) ? 0 : (cells[j] - projection->centres[j]) / projection->scales[j];
    return means->row;
}

static void remove_axis(const class_means *means, const double *axis, size_t d)
{
    for (double *residual = means->residuals; residual < means->residuals + means->class_count * d;
         residual += d)
        smx_add_scaled(residual, axis, -smx_dot(residual, axis, d), d);
}

static void compute_class_residuals(const class_means *means, const smx_projection *projection)
{
    const size_t d = projection->columns;
    for (size_t i = 0; i < means->sample->count; i++) {
        const size_t c = (size_t)smx_get_label(means->sample, i);
        const double weight = smx_get_weight(means->sample, i);
        if (c >= means->class_count)
            continue;
        smx_add_scaled(means->residuals + c * d, standardise_row(means, projection, i), weight, d);
        means->weights[c] += weight;
        means->squared_weights[c] += weight * weight;
    }
    for (size_t c = 0; c < means->class_count; c++)
        smx_scale(means->residuals + c * d, means->residuals + c * d,
                  means->weights[c] > 0 ? 1 / means->weights[c] : 0, d);
    for (size_t a = 0; a < projection->components; a++) {
        for (size_t j = 0; j < d; j++)
            means->row[j] = projection->axes[j * smx_padded(projection->components) + a];
        remove_axis(means, means->row, d);
    }
}

/* The class residual with the largest signal ratio above MIN_SIGNAL_RATIO, or NULL. */
static const double *find_largest_residual(const class_means *means, size_t d, double variance)
{
    const double *largest = nullptr;
    double max_signal = MIN_SIGNAL_RATIO * variance;
    for (size_t c = 0; c < means->class_count; c++) {
        const double *residual = means->residuals + c * d, weight = means->weights[c];
        const double signal = weight > 0 ? smx_dot(residual, residual, d) * weight * weight /
                                               means->squared_weights[c]
                                         : 0;
        largest = signal > max_signal ? residual : largest;
        max_signal = fmax(max_signal, signal);
    }
    return largest;
}

static double compute_axis_variance(const class_means *means, const smx_projection *projection,
                                    const double *axis)
{
    double sum = 0, total_weight = 0;
    for (size_t i = 0; i < means->sample->count; i++) {
        const double score =
            smx_dot(standardise_row(means, projection, i), axis, projection->columns);
        sum += smx_get_weight(means->sample, i) * score * score;
        total_weight += smx_get_weight(means->sample, i);
    }
    return sum / total_weight;
}

static void append_axes(smx_pool *pool, const class_means *means, const double *axes, size_t count,
                        smx_projection *projection)
{
    const smx_projection previous = *projection;
    const size_t d = previous.columns, r = previous.components, padded = smx_padded(r + count);
    smx_projection_create(pool, d, r + count, projection);
    if (pool->failed_bytes)
        return;
    projection->centres = previous.centres;
    projection->scales = previous.scales;
    memcpy(projection->variances, previous.variances, r * sizeof(double));
    for (size_t j = 0; j < d; j++) {
        memcpy(projection->axes + j * padded, previous.axes + j * smx_padded(r),
               r * sizeof(double));
        for (size_t a = 0; a < count; a++)
            projection->axes[j * padded + r + a] = axes[a * d + j];
    }
    for (size_t a = 0; a < count; a++)
        projection->variances[r + a] = compute_axis_variance(means, projection, axes + a * d);
    const double residual = previous.residual * (double)(d - r);
    projection->residual =
        fmax(residual - smx_sum(projection->variances + r, count), 1e-6 * residual) /
        (double)(d - r - count);
}

smx_status smx_projection_add_classes(smx_pool *pool, const smx_batch *sample, size_t class_count,
                                      smx_projection *projection, smx_error *error)
{
    const size_t d = projection->columns, residual_dimension = d - projection->components;
    const size_t max_axis_count =
        smx_min(smx_min(class_count - 1, residual_dimension - 1), MAX_CLASS_AXES);
    smx_pool scratch = {};
    const class_means means = {
        .sample = sample,
        .class_count = class_count,
        .residuals = SMX_ALLOCATE(&scratch, double, smx_multiply_sizes(class_count, d)),
        .weights = SMX_ALLOCATE(&scratch, double, class_count),
        .squared_weights = SMX_ALLOCATE(&scratch, double, class_count),
        .row = SMX_ALLOCATE(&scratch, double, d)};
    double *axes = SMX_ALLOCATE(&scratch, double, smx_multiply_sizes(max_axis_count, d));
    const smx_status status = SMX_POOL_STATUS(&scratch, error);
    size_t axis_count = 0;
    if (status == SMX_OK)
        compute_class_residuals(&means, projection);
    for (; status == SMX_OK && axis_count < max_axis_count; axis_count++) {
        const double *residual =
            find_largest_residual(&means, d, projection->residual * (double)residual_dimension);
        if (!residual)
            break;
        smx_scale(axes + axis_count * d, residual, 1 / sqrt(smx_dot(residual, residual, d)), d);
        remove_axis(&means, axes + axis_count * d, d);
    }
    if (axis_count > 0)
        append_axes(pool, &means, axes, axis_count, projection);
    smx_pool_free(&scratch);
    SMX_TRY(status);
    return SMX_POOL_STATUS(pool, error);
}
