#include "em/missing.h"

#include <math.h>
#include <string.h>

/* With this many missing cells, blocked factorisations of one covariance at a time are faster
 * than a sweep with one component in each SIMD lane. */
constexpr size_t MIN_BLOCKED_CELLS = 14;

/* Capacity for a full tile of rows with a few missing cells each. */
constexpr size_t MIN_CELL_CAPACITY = (size_t)4 * SMX_TILE_ROWS;
constexpr size_t MIN_ENTRY_CAPACITY = (size_t)128 * SMX_TILE_ROWS;

static bool is_diagonal(const smx_missing *missing)
{
    return missing->density->gaussians.form == SMX_FORM_DIAGONAL;
}

static size_t count_lanes(const smx_missing *missing)
{
    return smx_padded(missing->density->gaussians.components);
}

static bool is_blocked(const smx_missing *missing, size_t missing_count)
{
    return !is_diagonal(missing) && missing_count >= MIN_BLOCKED_CELLS;
}

/* The distance between consecutive entries of a row's conditional covariance. */
static size_t get_entry_stride(const smx_missing *missing, const smx_missing_row *row)
{
    return is_blocked(missing, row->missing) ? 1 : SMX_MAX_LANES;
}

/* Returns the first entry of a component's conditional covariance for `row`. */
static double *get_conditional_covariance(const smx_missing *missing, const smx_missing_row *row,
                                          size_t component)
{
    const smx_gaussians *gaussians = &missing->density->gaussians;
    const size_t entries = smx_conditional_entries(gaussians, row->missing);
    const size_t owner = smx_covariance_owner(gaussians, component);
    return row->conditional.covariances + (is_blocked(missing, row->missing)
                                               ? owner * entries
                                               : smx_get_interleaved_index(entries, owner));
}

/* Returns a component's conditional mean of the tile's first missing cell. */
static const double *get_conditional_means(const smx_missing *missing, size_t component)
{
    return missing->storage.means +
           smx_get_interleaved_index(missing->storage.mean_entries, component);
}

void smx_missing_create(smx_pool *pool, const smx_density *density, smx_missing *missing)
{
    const size_t d = density->gaussians.features;
    const size_t cells = smx_max(SMX_MAX_PANEL_ROWS * d, MIN_CELL_CAPACITY);
    *missing = (smx_missing){.density = density};
    missing->max_entries =
        smx_max(smx_conditional_entries(&density->gaussians, d), MIN_ENTRY_CAPACITY);
    if (is_blocked(missing, d))
        missing->workspace =
            SMX_ALLOCATE(pool, double, smx_multiply_sizes(smx_padded(d), 2 * smx_padded(d) + 3));
    missing->rows = SMX_ALLOCATE(pool, smx_missing_row, SMX_TILE_ROWS);
    missing->features = SMX_ALLOCATE(pool, uint32_t, cells + d);
    missing->row_indices = SMX_ALLOCATE(pool, uint32_t, cells);
    missing->panel_offsets = SMX_ALLOCATE(pool, size_t, cells);
    missing->storage = (smx_conditional){
        .means = SMX_ALLOCATE(pool, double, smx_multiply_sizes(cells, count_lanes(missing))),
        .mean_entries = cells,
        .covariances = SMX_ALLOCATE(pool, double,
                                    smx_multiply_sizes(missing->max_entries, count_lanes(missing))),
        .corrections =
            SMX_ALLOCATE(pool, double, smx_multiply_sizes(SMX_TILE_ROWS, count_lanes(missing)))};
}

/* Stores (P_MM)⁻¹ and its score correction for component k. */
static void invert_missing_block(const smx_missing *missing, const smx_missing_row *row, size_t k)
{
    const smx_density *density = missing->density;
    const size_t m = row->missing, stride = smx_padded(m),
                 padded = smx_padded(density->gaussians.features);
    const size_t owner = smx_covariance_owner(&density->gaussians, k);
    const uint32_t *features = missing->features + row->first_cell;
    double *matrix = missing->workspace, *whitener = matrix + stride * stride;
    memset(matrix, 0, stride * stride * sizeof *matrix);
    for (size_t i = 0; i < m; i++) {
        const double *precision = density->precisions + (owner * padded + features[i]) * padded;
        for (size_t j = i; j < m; j++)
            matrix[i * stride + j] = precision[features[j]];
    }
    const bool is_regular = density->kernels->factor(matrix, whitener, m) == m;
    row->conditional.corrections[owner] =
        is_regular ? 0.5 * (double)m * SMX_LOG_2PI + smx_log_product(whitener, m, stride + 1) : NAN;
    density->kernels->gram(whitener, matrix, m);
    double *covariance = get_conditional_covariance(missing, row, k);
    for (size_t i = 0; i < m; covariance += ++i)
        memcpy(covariance, matrix + i * stride, (i + 1) * sizeof *covariance);
}

/* Stores component k's conditional means, μ_M − (P_MM)⁻¹ P_MO (x_O − μ_O). */
static void regress_missing_block(const smx_missing *missing, const smx_missing_row *row,
                                  const double *x, size_t k)
{
    const smx_density *density = missing->density;
    const smx_gaussians *gaussians = &density->gaussians;
    const size_t m = row->missing, d = gaussians->features, padded = smx_padded(d);
    const uint32_t *features = missing->features + row->first_cell;
    const double *mean = gaussians->means + k * padded;
    const double *precision =
        density->precisions + smx_covariance_owner(gaussians, k) * padded * padded;
    const double *covariance = get_conditional_covariance(missing, row, k);
    double *offsets = missing->workspace + 2 * padded * padded, *gradient = offsets + padded,
           *shifts = gradient + padded;
    for (size_t j = 0; j < d; j++)
        offsets[j] = x[j] - gaussians->centre[j] - mean[j];
    for (size_t i = 0; i < m; i++)
        offsets[features[i]] = 0;
    for (size_t i = 0; i < m; i++)
        density->kernels->dots(precision + features[i] * padded, 1, offsets, d, &gradient[i]);
    for (size_t i = 0; i < m; covariance += ++i) {
        shifts[i] = smx_dot(covariance, gradient, i + 1);
        smx_add_scaled(shifts, covariance, gradient[i], i);
    }
    double *means =
        row->conditional.means + smx_get_interleaved_index(row->conditional.mean_entries, k);
    for (size_t i = 0; i < m; i++)
        means[i * SMX_MAX_LANES] = mean[features[i]] - shifts[i];
}

static void condition_row(const smx_missing *missing, const smx_tile *tile,
                          const smx_missing_row *row, const double *x, bool has_same_pattern)
{
    const smx_density *density = missing->density;
    if (!is_blocked(missing, row->missing)) {
        density->kernels->condition(tile, &density->gaussians, x,
                                    missing->features + row->first_cell, row->missing,
                                    has_same_pattern, &row->conditional);
        return;
    }
    for (size_t a = 0; a < tile->active_count; a++) {
        if (!has_same_pattern && (a == 0 || density->gaussians.form != SMX_FORM_SHARED))
            invert_missing_block(missing, row, tile->active[a]);
        regress_missing_block(missing, row, x, tile->active[a]);
    }
}

size_t smx_missing_condition(smx_missing *missing, const smx_batch *block, const uint32_t *order,
                             const smx_tile *tile)
{
    const smx_density *density = missing->density;
    const size_t d = density->gaussians.features, lanes = count_lanes(missing);
    const size_t panel_rows = density->kernels->doubles.panel_rows;
    size_t entries = 0;
    missing->cells = 0;
    for (size_t i = 0; i < tile->count; i++) {
        const double *x = block->x + order[i] * block->stride;
        const size_t cells = missing->cells;
        uint32_t *missing_features = missing->features + cells;
        size_t m = 0;
        for (uint32_t j = 0; j < d; j++) {
            /* Observed features are stored from the end. */
            missing_features[m] = missing_features[d - 1 - (j - m)] = j;
            m += isnan(x[j]) != 0;
        }
        smx_missing_row *row = &missing->rows[i];
        const bool has_same_pattern =
            i > 0 && row[-1].missing == m &&
            memcmp(missing_features - m, missing_features, m * sizeof *missing_features) == 0;
        const size_t required_entries =
            has_same_pattern ? 0 : smx_conditional_entries(&density->gaussians, m);
        if (cells + m > missing->storage.mean_entries ||
            entries + required_entries > missing->max_entries)
            return i;
        *row =
            (smx_missing_row){cells, m, has_same_pattern ? row[-1].conditional : missing->storage};
        row->conditional.means = missing->storage.means + cells * SMX_MAX_LANES;
        if (!has_same_pattern) {
            row->conditional.covariances += entries * lanes;
            row->conditional.corrections += i * lanes;
        }
        condition_row(missing, tile, row, x, has_same_pattern);
        for (size_t cell = 0, first = i - i % panel_rows; cell < m; cell++) {
            missing->row_indices[cells + cell] = (uint32_t)i;
            missing->panel_offsets[cells + cell] =
                first * d + missing_features[cell] * panel_rows + i - first;
        }
        missing->cells += m;
        entries += required_entries;
    }
    return tile->count;
}

void smx_missing_complete(const smx_missing *missing, const smx_tile *tile, size_t component)
{
    const double *means = get_conditional_means(missing, component);
    for (size_t cell = 0; cell < missing->cells; cell++)
        tile->panels[missing->panel_offsets[cell]] = means[cell * SMX_MAX_LANES];
    for (size_t cell = 0; tile->rows && cell < missing->cells; cell++)
        tile->rows[missing->row_indices[cell] * smx_padded(tile->features) +
                   missing->features[cell]] = means[cell * SMX_MAX_LANES];
}

/* Padding lanes repeat the last row, whose NaNs would propagate into the sums even at weight 0. */
static void clear_padding_lanes(const smx_missing *missing, const smx_tile *tile)
{
    const smx_missing_row *last = &missing->rows[tile->count - 1];
    for (size_t cell = last->first_cell; cell < missing->cells; cell++)
        memset(tile->panels + missing->panel_offsets[cell] + 1, 0,
               (tile->span - tile->count) * sizeof(double));
}

void smx_missing_score(const smx_missing *missing, const smx_tile *tile)
{
    clear_padding_lanes(missing, tile);
    for (size_t a = 0; a < tile->active_count; a++) {
        const size_t k = tile->active[a],
                     owner = smx_covariance_owner(&missing->density->gaussians, k);
        smx_tile single_component = *tile;
        single_component.active = &k;
        single_component.active_count = 1;
        single_component.rows = nullptr;
        smx_missing_complete(missing, &single_component, k);
        missing->density->kernels->doubles.score(&single_component, &missing->density->gaussians);
        for (size_t i = 0; i < tile->count; i++)
            tile->scores[k * SMX_TILE_ROWS + i] += missing->rows[i].conditional.corrections[owner];
    }
}

void smx_missing_add_covariances(const smx_missing *missing, const smx_tile *tile, size_t component,
                                 double *squares)
{
    const size_t padded = smx_padded(tile->features);
    const bool diagonal = is_diagonal(missing);
    double gamma = 0; /* summed over consecutive rows of one missingness pattern */
    for (size_t i = 0; i < tile->count; i++) {
        const smx_missing_row *row = &missing->rows[i];
        gamma += tile->scores[component * SMX_TILE_ROWS + i];
        if (i + 1 < tile->count && row[1].conditional.covariances == row->conditional.covariances)
            continue;
        const uint32_t *missing_features = missing->features + row->first_cell;
        const double *covariance = get_conditional_covariance(missing, row, component);
        const size_t stride = get_entry_stride(missing, row);
        for (size_t a = 0; a < row->missing; a++)
            for (size_t b = diagonal ? a : 0; b <= a; b++, covariance += stride)
                squares[(diagonal ? 0 : missing_features[a] * padded) + missing_features[b]] +=
                    gamma * *covariance;
        gamma = 0;
    }
}

void smx_missing_cell(const smx_missing *missing, size_t row, size_t cell, size_t term,
                      double *mean, double *variance)
{
    const smx_density *density = missing->density;
    const smx_missing_row *entry_row = &missing->rows[row];
    const size_t j = missing->features[entry_row->first_cell + cell];
    if (term == density->gaussians.components) {
        *mean = density->gaussians.means[term * smx_padded(density->gaussians.features) + j];
        *variance = exp(2 * density->log_widths[j]) / 12;
        return;
    }
    const size_t entry = is_diagonal(missing) ? cell : smx_triangle_index(cell, cell);
    *mean = get_conditional_means(missing, term)[(entry_row->first_cell + cell) * SMX_MAX_LANES];
    *variance = get_conditional_covariance(missing, entry_row,
                                           term)[entry * get_entry_stride(missing, entry_row)];
}
