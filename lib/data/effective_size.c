#include "data/effective_size.h"

#include "base/arrays.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>

/* So many distinct rows, and at most 1 in 20, may be point masses, such as an all-zero row. */
constexpr size_t MAX_POINT_MASSES = 8;

/* Fewer distinct rows than this are a list of possible outcomes, which must repeat. */
constexpr size_t MIN_POINTS = 12;

/* A column with at most this many distinct values can be a histogram's bins at any spacing. */
constexpr size_t MAX_IRREGULAR_BINS = 32;

/* Chance explains a point whose expected frequency is at least this fraction of its actual one. */
constexpr double MIN_EXPECTED_FRACTION = 0.02;

/* A distinct row, regardless of its labels. */
typedef struct point {
    uint64_t hash;
    const double *x;
    double row_count;
    double weight;
    double expected_count; /* from the other rows' marginal frequencies, under independence */
    bool has_neighbour;    /* another point differs only by one step in one column */
} point;

typedef struct point_set {
    size_t count;
    point *points;     /* sorted by hash */
    size_t repeat_gcd; /* of the frequencies of all (row, label) pairs */
    bool has_counts;   /* rows are distinct and weights are integers, as in a histogram */
    double *values;    /* scratch: one column's distinct values */
    double *frequencies;
} point_set;

static int compare_hashes(const void *left, const void *right)
{
    const point *a = left, *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static int compare_values(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static size_t compute_gcd(size_t a, size_t b)
{
    return b > 0 ? compute_gcd(b, a % b) : a;
}

static void find_points(const smx_rows *rows, point_set *set)
{
    const smx_batch *batch = &rows->local;
    point *points = set->points;
    set->has_counts = true;
    for (size_t i = 0; i < batch->count; i++) {
        const double *x = batch->x + i * batch->stride, weight = smx_get_weight(batch, i);
        points[i] = (point){smx_hash_row(x, rows->feature_count), x, 1, weight,
                            .expected_count = (double)batch->count};
        set->has_counts &= weight == rint(weight);
    }
    for (size_t i = 1, first = 0; i <= batch->count; i++)
        if (i == batch->count || points[i].hash != points[first].hash ||
            smx_get_label(batch, i) != smx_get_label(batch, first)) {
            set->repeat_gcd = compute_gcd(set->repeat_gcd, i - first);
            first = i;
        }
    qsort(points, batch->count, sizeof *points, compare_hashes);
    for (size_t i = 0; i < batch->count; i++) {
        if (set->count == 0 || points[i].hash != points[set->count - 1].hash) {
            points[set->count++] = points[i];
        } else {
            points[set->count - 1].row_count++;
            points[set->count - 1].weight += points[i].weight;
        }
    }
    set->has_counts &= set->count == batch->count;
}

/* Returns Kish's Σw² / Σw over the rows. */
static double compute_weight_per_row(const smx_batch *rows)
{
    return rows->weights ? smx_dot(rows->weights, rows->weights, rows->count) /
                               smx_sum(rows->weights, rows->count)
                         : 1;
}

/* Returns Kish's Σw² / Σw over the points, with the frequencies of point masses truncated. */
static double compute_weight_per_point(const point_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        set->frequencies[i] = set->points[i].row_count;
    double largest[MAX_POINT_MASSES + 1], sum = 0, squares = 0;
    const size_t mass_count = smx_min(set->count / 20, MAX_POINT_MASSES);
    gsl_sort_largest(largest, mass_count + 1, set->frequencies, 1, set->count);
    for (const point *p = set->points; p < set->points + set->count; p++) {
        const double weight = p->weight * fmin(largest[mass_count] / p->row_count, 1);
        sum += weight;
        squares += weight * weight;
    }
    return squares / sum;
}

/* Fills `values` and `frequencies` for one column, in ascending order, and returns their length. */
static size_t tabulate_column(const point_set *set, size_t feature)
{
    size_t observed_count = 0;
    for (const point *p = set->points; p < set->points + set->count; p++) {
        set->values[observed_count] = p->x[feature];
        set->frequencies[observed_count] = p->row_count;
        observed_count += isnan(p->x[feature]) ? 0 : 1;
    }
    return smx_count_values(set->values, set->frequencies, observed_count);
}

/* Updates `expected_count` and `has_neighbour` from the column that was last tabulated. */
static void add_column(const point_set *set, size_t feature, size_t value_count, double max_step,
                       double row_count)
{
    for (point *p = set->points; p < set->points + set->count; p++) {
        const double cell = p->x[feature];
        if (isnan(cell))
            continue;
        const size_t index = (size_t)((const double *)bsearch(&cell, set->values, value_count,
                                                              sizeof cell, compare_values) -
                                      set->values);
        p->expected_count *= (set->frequencies[index] - p->row_count) / row_count;
        for (size_t side = 0; side < 2 && !p->has_neighbour; side++) {
            const size_t adjacent = index + 2 * side - 1; /* wraps below 0 */
            if (adjacent >= value_count || fabs(set->values[adjacent] - cell) > max_step)
                continue;
            const point neighbour = {.hash = p->hash - smx_hash_cell(feature, cell) +
                                             smx_hash_cell(feature, set->values[adjacent])};
            p->has_neighbour =
                bsearch(&neighbour, set->points, set->count, sizeof *p, compare_hashes) != nullptr;
        }
    }
}

/* Whether chance explains most repeats. It can explain a point that has a neighbour, or whose
 * cells are all common. A table of only indicators, which may exclude one another, has neither. */
static bool are_repeats_ties(const smx_rows *rows, const smx_units *units, const point_set *set)
{
    bool has_only_indicators = true;
    for (size_t j = 0; j < rows->feature_count; j++) {
        const size_t value_count = tabulate_column(set, j);
        const bool needs_lattice = set->has_counts && value_count > MAX_IRREGULAR_BINS;
        has_only_indicators &= value_count <= 2;
        add_column(set, j, value_count,
                   needs_lattice ? 1.5 * sqrt(12 * units->rounding[j]) : INFINITY,
                   (double)rows->local.count);
    }
    double balance = 0;
    for (const point *p = set->points; p < set->points + set->count; p++) {
        const double frequency = set->has_counts ? p->weight : p->row_count;
        const bool is_explained =
            p->has_neighbour ||
            (!set->has_counts && p->expected_count >= MIN_EXPECTED_FRACTION * frequency);
        balance += is_explained ? frequency - 1 : 1 - frequency;
    }
    return has_only_indicators || balance > 0;
}

static smx_effective_size discount_duplicates(const smx_rows *rows, const smx_units *units,
                                              point_set *set)
{
    find_points(rows, set);
    const double if_ties = set->has_counts ? 1 : compute_weight_per_row(&rows->local);
    const bool has_repeats = set->count < rows->local.count;
    if (set->count < MIN_POINTS ||
        (!has_repeats && if_ties == compute_weight_per_row(&rows->local)))
        return (smx_effective_size){if_ties, false};
    const double if_duplicates = compute_weight_per_point(set);
    if (are_repeats_ties(rows, units, set))
        return (smx_effective_size){fmin(if_ties * (double)set->repeat_gcd, if_duplicates),
                                    set->repeat_gcd > 1};
    return (smx_effective_size){if_duplicates, has_repeats};
}

/* Returns the cluster-robust version of Kish's formula: Σ_g (Σ_{i in g} w z)² / Σ w z² over the
 * standardised cells z. For groups of m unit weights it is the design effect 1 + (m − 1) ρ. */
static double compute_weight_per_group(const smx_rows *rows, const smx_units *units, point *points)
{
    const smx_batch *batch = &rows->local;
    for (size_t i = 0; i < batch->count; i++)
        points[i] = (point){rows->row_groups[i], batch->x + i * batch->stride,
                            .weight = smx_get_weight(batch, i)};
    qsort(points, batch->count, sizeof *points, compare_hashes);
    double between = 0, total = 0;
    for (size_t j = 0; j < rows->feature_count; j++) {
        double sum = 0;
        for (size_t i = 0; i < batch->count; i++) {
            const double cell = points[i].x[j];
            const double z = isnan(cell) ? 0 : (cell - units->means[j]) / units->deviations[j];
            sum += points[i].weight * z;
            total += points[i].weight * z * z;
            if (i + 1 == batch->count || points[i + 1].hash != points[i].hash) {
                between += sum * sum;
                sum = 0;
            }
        }
    }
    return total > 0 ? between / total : 0;
}

smx_status smx_estimate_effective_size(const smx_subset *subset, const smx_units *units,
                                       smx_effective_size *size, smx_error *error)
{
    const smx_rows *rows = &subset->rows;
    smx_pool pool = {};
    point_set set = {.points = SMX_ALLOCATE(&pool, point, rows->local.count),
                     .values = SMX_ALLOCATE(&pool, double, rows->local.count),
                     .frequencies = SMX_ALLOCATE(&pool, double, rows->local.count)};
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        *size = discount_duplicates(rows, units, &set);
    if (status == SMX_OK && rows->row_groups)
        size->row_weight =
            fmax(size->row_weight, compute_weight_per_group(rows, units, set.points));
    smx_pool_free(&pool);
    return status;
}
