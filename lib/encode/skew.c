/* Three families of transform are searched, each over a grid of scales. With the origin just
 * outside either end of the column, asinh is a shifted logarithm that compresses the opposite tail.
 * With the origin at the mode, it compresses both. All are equivariant under shifts and scaling. */
#include "encode/skew.h"

#include "base/arrays.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Groups with fewer rows share one variance. */
constexpr double MIN_GROUP_ROWS = 8;

/* The lower bound on a group's variance, as a fraction of the pooled variance. */
constexpr double MIN_VARIANCE_FRACTION = 1e-12;

/* With the origin this many scales outside the column, asinh is nearly a logarithm, yet a new cell
 * beyond that end is not mapped to an extreme value. */
constexpr double ORIGIN_MARGIN = 2;

constexpr double GRID_RATIO = 4;
constexpr size_t BISECTION_COUNT = 3;

typedef struct moments {
    double weight;
    double variance_fraction; /* of the pooled variance */
    double origin;            /* the first value, subtracted to avoid cancellation */
    double sum;
    double squares;
} moments;

struct smx_skew_search {
    size_t group_count;
    size_t count; /* observed cells */
    double *cells;
    double *weights; /* scaled to average 1 */
    size_t *groups;
    double *sorted;
    double *values;
    double *log_slopes;
    moments *moments;
    double *min_fractions; /* for each group, the lower bound on its `variance_fraction` */
};

smx_skew_search *smx_skew_search_create(smx_pool *pool, size_t row_count, size_t group_count)
{
    const smx_skew_search search = {.group_count = group_count + 1,
                                    .cells = SMX_ALLOCATE(pool, double, row_count),
                                    .weights = SMX_ALLOCATE(pool, double, row_count),
                                    .groups = SMX_ALLOCATE(pool, size_t, row_count),
                                    .sorted = SMX_ALLOCATE(pool, double, row_count),
                                    .values = SMX_ALLOCATE(pool, double, smx_padded(row_count)),
                                    .log_slopes = SMX_ALLOCATE(pool, double, smx_padded(row_count)),
                                    .moments = SMX_ALLOCATE(pool, moments, group_count + 1),
                                    .min_fractions = SMX_ALLOCATE(pool, double, group_count + 1)};
    return pool->failed_bytes ? nullptr : smx_pool_copy(pool, &search, 1, sizeof search);
}

static void gather_column(smx_skew_search *search, const smx_batch *sample, size_t column)
{
    double total = 0;
    size_t n = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const double cell = sample->x[i * sample->stride + column];
        if (isnan(cell))
            continue;
        search->sorted[n] = search->cells[n] = cell;
        search->groups[n] = smx_min((size_t)smx_get_label(sample, i), search->group_count - 1);
        total += search->weights[n++] = smx_get_weight(sample, i);
    }
    for (size_t i = 0; i < n; i++)
        search->weights[i] *= (double)n / total;
    search->count = n;
    gsl_sort(search->sorted, 1, n);
}

/* The log-likelihood of `values`, up to a constant. */
static double compute_log_likelihood(const smx_skew_search *search)
{
    moments *groups = search->moments;
    for (size_t g = 0; g < search->group_count; g++)
        groups[g] = (moments){};
    for (size_t i = 0; i < search->count; i++) {
        moments *group = &groups[search->groups[i]];
        group->origin = group->weight > 0 ? group->origin : search->values[i];
        const double value = search->values[i] - group->origin, weight = search->weights[i];
        group->weight += weight;
        group->sum += weight * value;
        group->squares += weight * value * value;
    }
    moments small_groups = {};
    double pooled_variance = 0, sum = 0;
    for (moments *group = groups; group < groups + search->group_count; group++) {
        if (group->weight > 0)
            group->squares = fmax(group->squares - group->sum * group->sum / group->weight, 0);
        pooled_variance += group->squares / (double)search->count;
        small_groups.weight += group->weight < MIN_GROUP_ROWS ? group->weight : 0;
        small_groups.squares += group->weight < MIN_GROUP_ROWS ? group->squares : 0;
    }
    for (moments *group = groups; group < groups + search->group_count; group++) {
        const moments *source = group->weight >= MIN_GROUP_ROWS ? group : &small_groups;
        const double variance = source->weight >= MIN_GROUP_ROWS && source->squares > 0
                                    ? source->squares / source->weight
                                    : pooled_variance;
        const double min_fraction = search->min_fractions[group - groups];
        group->variance_fraction = variance / pooled_variance;
        sum -= 0.5 * group->weight * log(fmax(variance, min_fraction * pooled_variance));
    }
    return sum;
}

/* Returns the log-likelihood of the untransformed cells, and sets `min_fractions`. The fit shrinks
 * each variance toward the pooled one by a pseudo-row or more, so a transform that made a group
 * narrower than that would inflate it in the input's units, and must gain nothing by it. */
static double evaluate_identity(const smx_skew_search *search, double minimum, double range)
{
    for (size_t i = 0; i < search->count; i++)
        search->values[i] = (search->cells[i] - minimum) / range;
    for (size_t g = 0; g < search->group_count; g++)
        search->min_fractions[g] = MIN_VARIANCE_FRACTION;
    const double log_likelihood =
        compute_log_likelihood(search) - (double)search->count * log(range);
    for (size_t g = 0; g < search->group_count; g++) {
        const moments *group = &search->moments[g];
        search->min_fractions[g] =
            fmax(fmin(group->variance_fraction, 1 / (1 + group->weight)), MIN_VARIANCE_FRACTION);
    }
    return log_likelihood;
}

typedef struct transform_family {
    double anchor;
    double origin_offset; /* (origin − anchor) / scale */
    double min_scale;
} transform_family;

typedef struct candidate {
    double origin;
    double scale;
    double log_likelihood;
} candidate;

static void evaluate_scale(const smx_skew_search *search, transform_family family, double scale,
                           candidate *best)
{
    const double origin = family.anchor + family.origin_offset * scale, inverse = 1 / scale;
    if (scale < family.min_scale)
        return;
    for (size_t i = 0; i < search->count; i++)
        search->values[i] = (search->cells[i] - origin) * inverse;
    smx_choose_kernels()->inverse_sinh(search->values, search->log_slopes, search->count);
    const double log_likelihood = compute_log_likelihood(search) -
                                  (double)search->count * log(scale) +
                                  smx_dot(search->log_slopes, search->weights, search->count);
    if (isfinite(log_likelihood) &&
        log_likelihood > best->log_likelihood + 1e-6) /* ignores rounding error */
        *best = (candidate){origin, scale, log_likelihood};
}

static candidate optimise_scale(const smx_skew_search *search, transform_family family)
{
    const double range = search->sorted[search->count - 1] - search->sorted[0];
    candidate best = {family.anchor + family.origin_offset * range, range, -INFINITY};
    family.min_scale = fmax(family.min_scale, 1e-12 * range);
    for (int step = 0; range / pow(GRID_RATIO, step) >= family.min_scale; step++)
        evaluate_scale(search, family, range / pow(GRID_RATIO, step), &best);
    for (size_t bisection = 1; bisection <= BISECTION_COUNT; bisection++) {
        const double scale = best.scale, step = pow(GRID_RATIO, ldexp(1, -(int)bisection));
        evaluate_scale(search, family, scale / step, &best);
        evaluate_scale(search, family, scale * step, &best);
    }
    return best;
}

/* A quantile of the distances from `anchor` of the cells not tied with it. The quantile's level is
 * the fraction of tied cells, clamped to the given limits. The likelihood, and the fitted tail,
 * grow without bound as the scale shrinks onto ties, so this distance bounds the scale from
 * below. */
static double compute_distance_quantile(const smx_skew_search *search, double anchor,
                                        double spacing, double min_fraction, double max_fraction)
{
    size_t count = 0;
    for (size_t i = 0; i < search->count; i++)
        if (fabs(search->cells[i] - anchor) > spacing)
            search->values[count++] = fabs(search->cells[i] - anchor);
    const double fraction =
        fmin(fmax(1 - (double)count / (double)search->count, min_fraction), max_fraction);
    return count > 0
               ? gsl_stats_select(search->values, 1, count, (size_t)(fraction * (double)count))
               : spacing;
}

/* The median of the shortest interval that contains a third of the cells. */
static double estimate_mode(const smx_skew_search *search)
{
    const size_t span = search->count / 3;
    const double *sorted = search->sorted;
    size_t best = 0;
    for (size_t i = 1; i + span < search->count; i++)
        if (sorted[i + span] - sorted[i] < (sorted[best + span] - sorted[best]) * (1 - 1e-6))
            best = i;
    return sorted[best + span / 2];
}

double smx_skew_choose(smx_skew_search *search, const smx_batch *sample, size_t column,
                       double spacing, smx_input *input)
{
    *input = (smx_input){};
    gather_column(search, sample, column);
    const size_t n = search->count;
    if (n == 0 || !isnormal(search->sorted[n - 1] - search->sorted[0]))
        return 0;
    const double minimum = search->sorted[0], maximum = search->sorted[n - 1],
                 mode = estimate_mode(search);
    const double baseline = evaluate_identity(search, minimum, maximum - minimum);
    const transform_family families[] = {
        {minimum, -ORIGIN_MARGIN,
         compute_distance_quantile(search, minimum, spacing, 0.01, 0.25) / (2 * ORIGIN_MARGIN)},
        {maximum, ORIGIN_MARGIN,
         compute_distance_quantile(search, maximum, spacing, 0.01, 0.25) / (2 * ORIGIN_MARGIN)},
        {mode, 0, compute_distance_quantile(search, mode, spacing, 0.5, 0.5) / 2}};
    candidate best = optimise_scale(search, families[0]);
    for (size_t s = 1; s < sizeof families / sizeof *families; s++) {
        const candidate other = optimise_scale(search, families[s]);
        best = other.log_likelihood > best.log_likelihood + 1e-6 ? other : best;
    }

    const double gain = best.log_likelihood - baseline;
    if (!isfinite(gain))
        return 0;
    *input = (smx_input){.kind = SMX_INPUT_SKEWED, .origin = best.origin, .scale = best.scale};
    return (gain - log((double)n)) / (double)n; /* BIC penalty for two parameters */
}
