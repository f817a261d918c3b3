#include "em/estep.h"

#include "em/sparse.h"

#include <math.h>
#include <string.h>

constexpr size_t MAX_PREFETCH_BYTES = 65536; /* bytes */

/* Bucket 0 holds complete rows that allow several classes, and bucket c + 1 those of class c. The
 * same buckets follow for incomplete rows. */
static size_t count_complete_buckets(const smx_estep *estep)
{
    return estep->mask.class_count + 1;
}

void smx_estep_create(smx_pool *pool, const smx_density *density, const smx_mask *mask,
                      size_t max_rows, bool for_statistics, smx_estep *estep)
{
    const size_t d = density->gaussians.features;
    const size_t rows = smx_min(smx_round_up(max_rows, SMX_MAX_PANEL_ROWS), SMX_TILE_ROWS);
    const size_t levels = smx_padded(density->level_count);
    const size_t terms = levels > 0 ? smx_padded(density->term_count) : density->term_count;
    const bool by_feature =
        for_statistics && d > SMX_FEW_FEATURES && density->gaussians.form != SMX_FORM_DIAGONAL;
    const size_t copied_cells =
        by_feature ? smx_multiply_sizes(rows, smx_padded(d) + SMX_MAX_LANES) : 0;
    *estep = (smx_estep){
        .density = density,
        .mask = *mask,
        .for_statistics = for_statistics,
        .kernels = &density->kernels->doubles,
        .gaussians = &density->gaussians,
        .tile = {.features = d,
                 .panels = SMX_ALLOCATE(pool, double, smx_multiply_sizes(rows, d)),
                 .rows = by_feature ? SMX_ALLOCATE(pool, double, copied_cells) : nullptr,
                 .scratch = SMX_ALLOCATE(pool, double,
                                         smx_multiply_sizes(rows, d + 2 * SMX_MAX_PANEL_ROWS)),
                 .weights = SMX_ALLOCATE(pool, double, rows),
                 .scores = SMX_ALLOCATE(pool, double, smx_multiply_sizes(terms, SMX_TILE_ROWS)),
                 .log_densities = SMX_ALLOCATE(pool, double, rows)},
        .copied_cells = copied_cells,
        .row_weights = SMX_ALLOCATE(pool, double, 2 * rows),
        .order = SMX_ALLOCATE(pool, uint32_t, max_rows),
        .sort_buffer = SMX_ALLOCATE(pool, uint32_t, 2 * max_rows)};
    estep->bucket_ends = SMX_ALLOCATE(pool, size_t, 2 * count_complete_buckets(estep));
    if (density->is_sparse) {
        estep->products = SMX_ALLOCATE(pool, double, terms);
    } else if (levels > 0) {
        estep->indicators = SMX_ALLOCATE(pool, double, smx_multiply_sizes(rows, levels));
        estep->products =
            SMX_ALLOCATE(pool, double, smx_multiply_sizes(terms, smx_max(rows, levels)));
    }
    if (density->gaussians.interleaved_means)
        smx_missing_create(pool, density, &estep->missing);
}

void smx_estep_set_precision(smx_estep *estep, const smx_tile_kernels *kernels,
                             const smx_gaussians *gaussians)
{
    if (estep->tile.rows && estep->row_indices) /* the padding's offsets depend on the precision */
        memset(estep->tile.rows, 0, estep->copied_cells * sizeof(double));
    estep->kernels = kernels;
    estep->gaussians = gaussians;
}

static size_t count_class_terms(const smx_density *density, size_t class_index)
{
    return density->class_starts[class_index + 1] - density->class_starts[class_index];
}

static bool is_selected(const smx_estep *estep, size_t bucket)
{
    const bool incomplete = bucket >= count_complete_buckets(estep);
    const bool is_fixed =
        !incomplete && bucket > 0 && count_class_terms(estep->density, bucket - 1) == 1;
    switch (estep->filter) {
    case SMX_FIXED_ROWS:
        return is_fixed;
    case SMX_LATENT_ROWS:
        return !is_fixed;
    case SMX_INCOMPLETE_ROWS:
        return incomplete;
    default:
        return true;
    }
}

static double get_row_weight(const smx_estep *estep, size_t row)
{
    const bool unlabelled = smx_get_label(&estep->block, row) == SMX_UNLABELLED;
    return smx_get_weight(&estep->block, row) * (unlabelled ? estep->unlabelled_weight : 1);
}

/* Counts trailing unlabelled rows, in multiples of 16 if there are labels. In a sample, these are
 * most of the rows. */
static size_t count_trailing_unlabelled(const smx_batch *block)
{
    constexpr size_t stride = 16;
    size_t first = block->labels ? block->count : 0;
    for (int label_bits = SMX_UNLABELLED; first >= stride; first -= stride) {
        for (size_t i = 0; i < stride; i++)
            label_bits &= block->labels[first - stride + i];
        if (label_bits != SMX_UNLABELLED)
            break;
    }
    return block->count - first;
}

/* Writes bucket 0, usually nearly every row, to `order`, and defers the other rows to
 * `sort_buffer`. The loop is branchless, as labels may come in any order. Returns the number of
 * deferred rows. */
static size_t partition_rows(const smx_estep *estep)
{
    const smx_batch block = estep->block;
    const size_t d = estep->tile.features, classes = estep->mask.class_count;
    const bool has_missing = estep->missing.rows != nullptr,
               includes_unlabelled = estep->unlabelled_weight > 0;
    const bool can_skip_tail = !includes_unlabelled || (!block.weights && !has_missing);
    const size_t tail_count = can_skip_tail ? count_trailing_unlabelled(&block) : 0,
                 end = block.count - tail_count;
    size_t latent_count = 0, deferred_count = 0;
    for (size_t i = 0; i < end; i++) {
        const int label = smx_get_label(&block, i);
        const bool is_included =
            (smx_get_weight(&block, i) > 0) & (includes_unlabelled | (label != SMX_UNLABELLED));
        size_t bucket = ((size_t)label + 1) * ((size_t)label < classes);
        if (has_missing)
            bucket += (classes + 1) * (isnan(smx_sum(block.x + i * block.stride, d)) != 0);
        estep->order[latent_count] = estep->sort_buffer[2 * deferred_count] = (uint32_t)i;
        estep->sort_buffer[2 * deferred_count + 1] = (uint32_t)bucket;
        latent_count += is_included & (bucket == 0);
        deferred_count += is_included & (bucket != 0);
    }
    const uint32_t appended_count = includes_unlabelled ? (uint32_t)tail_count : 0;
    uint32_t *order = estep->order + latent_count;
#pragma omp simd
    for (uint32_t i = 0; i < appended_count; i++)
        order[i] = (uint32_t)end + i;
    estep->bucket_ends[0] = latent_count + appended_count;
    return deferred_count;
}

void smx_estep_begin(smx_estep *estep, const smx_batch *block, smx_row_filter filter,
                     double unlabelled_weight)
{
    estep->block = *block;
    estep->filter = filter;
    estep->unlabelled_weight = unlabelled_weight;
    estep->bucket = estep->position = 0;

    const size_t bucket_count = 2 * count_complete_buckets(estep);
    size_t *ends = estep->bucket_ends;
    memset(ends, 0, bucket_count * sizeof *ends);
    const size_t deferred_count = partition_rows(estep);
    for (size_t i = 0; i < deferred_count; i++)
        ends[estep->sort_buffer[2 * i + 1]]++;
    for (size_t bucket = 1, start = ends[0]; bucket < bucket_count; bucket++) {
        const size_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < deferred_count; i++)
        estep->order[ends[estep->sort_buffer[2 * i + 1]]++] = estep->sort_buffer[2 * i];
}

smx_tile smx_estep_gaussians(const smx_estep *estep)
{
    smx_tile tile = estep->tile;
    tile.active_count -= tile.active[tile.active_count - 1] == estep->density->gaussians.components;
    return tile;
}

static void set_prefetch_range(const smx_estep *estep, smx_tile *tile)
{
    const smx_batch *block = &estep->block;
    const size_t next = estep->row_indices[tile->count - 1] + (size_t)1;
    const size_t rows = smx_min(block->count - next, estep->kernels->tile_rows);
    tile->upcoming = rows > 0 ? (const char *)(block->x + next * block->stride) : nullptr;
    tile->upcoming_bytes = smx_min(rows * block->stride * sizeof(double), MAX_PREFETCH_BYTES);
}

static void load_tile(smx_estep *estep)
{
    const smx_density *density = estep->density;
    const smx_tile_kernels *kernels = estep->kernels;
    const size_t class_bucket = estep->bucket % count_complete_buckets(estep);
    smx_tile *tile = &estep->tile;
    estep->row_indices = estep->order + estep->position;
    estep->incomplete = estep->bucket >= count_complete_buckets(estep);
    tile->active = density->by_class + (class_bucket ? density->class_starts[class_bucket - 1] : 0);
    tile->active_count =
        class_bucket ? count_class_terms(density, class_bucket - 1) : density->term_count;
    tile->count = smx_min(estep->bucket_ends[estep->bucket] - estep->position, kernels->tile_rows);
    if (estep->incomplete) {
        const smx_tile gaussians = smx_estep_gaussians(estep);
        tile->count =
            smx_missing_condition(&estep->missing, &estep->block, estep->row_indices, &gaussians);
    }
    const bool fits_one_vector = !estep->for_statistics && tile->count <= kernels->lanes;
    tile->span = fits_one_vector ? kernels->lanes : smx_round_up(tile->count, kernels->panel_rows);
    estep->position += tile->count;
    set_prefetch_range(estep, tile);

    kernels->load(tile, estep->block.x, estep->block.stride, estep->row_indices, estep->gaussians);
    for (size_t i = 0; estep->indicators && i < tile->count; i++)
        memcpy(estep->indicators + i * smx_padded(density->level_count),
               estep->block.x + estep->row_indices[i] * estep->block.stride + tile->features,
               density->level_count * sizeof(double));
    const bool has_equal_weights =
        !estep->block.weights && (class_bucket || estep->mask.soft_pattern_count == 0);
    tile->sums_only = estep->for_statistics && has_equal_weights && tile->count == tile->span;
    for (size_t i = 0; !has_equal_weights && i < tile->count; i++)
        estep->row_weights[i] = get_row_weight(estep, estep->row_indices[i]);
    kernels->set_weights(tile, has_equal_weights ? nullptr : estep->row_weights,
                         get_row_weight(estep, estep->row_indices[0]));
}

static void score_background(const smx_estep *estep)
{
    const smx_density *density = estep->density;
    const size_t term = density->gaussians.components;
    double *scores = estep->tile.scores + term * SMX_TILE_ROWS;
    for (size_t i = 0; i < estep->tile.span; i++)
        scores[i] = density->gaussians.constants[term];
    for (size_t i = 0; estep->incomplete && i < estep->tile.count; i++) {
        const smx_missing_row *row = &estep->missing.rows[i];
        for (size_t cell = 0; cell < row->missing; cell++)
            scores[i] += density->log_widths[estep->missing.features[row->first_cell + cell]];
    }
}

static void score_levels(const smx_estep *estep)
{
    const smx_density *density = estep->density;
    const smx_tile *tile = &estep->tile;
    const size_t padded = smx_padded(density->term_count);
    density->kernels->product(&(smx_product){.rows = tile->count,
                                             .depth = density->level_count,
                                             .columns = density->term_count,
                                             .a = estep->indicators,
                                             .a_row_step = smx_padded(density->level_count),
                                             .a_depth_step = 1,
                                             .b = density->log_level_probabilities,
                                             .b_stride = padded,
                                             .c = estep->products,
                                             .c_stride = padded});
    for (size_t a = 0; a < tile->active_count; a++)
        for (size_t i = 0, term = tile->active[a]; i < tile->count; i++)
            tile->scores[term * SMX_TILE_ROWS + i] += estep->products[i * padded + term];
}

void smx_estep_count_levels(const smx_estep *estep, double *counts)
{
    const smx_density *density = estep->density;
    const smx_tile *tile = &estep->tile;
    const size_t padded = smx_padded(density->level_count);
    density->kernels->product(&(smx_product){.rows = density->term_count,
                                             .depth = tile->count,
                                             .columns = density->level_count,
                                             .a = tile->scores,
                                             .a_row_step = SMX_TILE_ROWS,
                                             .a_depth_step = 1,
                                             .b = estep->indicators,
                                             .b_stride = padded,
                                             .c = estep->products,
                                             .c_stride = padded});
    for (size_t a = 0; a < tile->active_count; a++)
        smx_add_scaled(counts + tile->active[a] * padded,
                       estep->products + tile->active[a] * padded, 1, padded);
}

/* Before normalising, adds ln m to the scores of rows with soft labels. After, returns
 * Σ weight × responsibility × ln m. */
static double apply_soft_labels(const smx_estep *estep, bool normalised)
{
    const smx_mask *mask = &estep->mask;
    double total = 0;
    for (size_t i = 0; mask->soft_pattern_count > 0 && i < estep->tile.count; i++) {
        const int label = smx_get_label(&estep->block, estep->row_indices[i]);
        if (label < (int)mask->class_count)
            continue;
        const double *pattern =
            mask->log_soft + ((size_t)label - mask->class_count) * mask->class_count;
        for (size_t term = 0; term < estep->density->term_count; term++) {
            const size_t c = estep->density->term_class[term];
            const double log_mask = c < mask->class_count ? pattern[c] : -INFINITY;
            double *score = &estep->tile.scores[term * SMX_TILE_ROWS + i];
            if (!normalised)
                *score += log_mask;
            else if (*score > 0)
                total += *score * log_mask;
        }
    }
    return total;
}

static void compute_responsibilities(smx_estep *estep)
{
    const smx_density *density = estep->density;
    const smx_tile gaussians = smx_estep_gaussians(estep);
    if (estep->incomplete)
        smx_missing_score(&estep->missing, &gaussians);
    else
        estep->kernels->score(&gaussians, estep->gaussians);
    if (gaussians.active_count < estep->tile.active_count)
        score_background(estep);
    if (density->level_count > 0)
        (density->is_sparse ? smx_score_documents : score_levels)(estep);
    for (size_t i = 0; estep->log_prior_ratios && i < estep->tile.count; i++)
        for (size_t k = 0; k < density->term_count; k++)
            estep->tile.scores[k * SMX_TILE_ROWS + i] +=
                estep->log_prior_ratios[estep->row_indices[i] * density->term_count + k];
    apply_soft_labels(estep, false);
    estep->sums = estep->kernels->normalise(&estep->tile);
    estep->log_mask = apply_soft_labels(estep, true);
}

bool smx_estep_next(smx_estep *estep)
{
    for (; estep->bucket < 2 * count_complete_buckets(estep); estep->bucket++) {
        if (estep->position < estep->bucket_ends[estep->bucket] &&
            is_selected(estep, estep->bucket)) {
            load_tile(estep);
            const smx_tile *tile = &estep->tile;
            if (estep->filter == SMX_FIXED_ROWS)
                memcpy(tile->scores + tile->active[0] * SMX_TILE_ROWS, tile->weights,
                       tile->span * sizeof(double));
            else
                compute_responsibilities(estep);
            return true;
        }
        estep->position = estep->bucket_ends[estep->bucket];
    }
    return false;
}
