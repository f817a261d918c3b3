#include "em/pass.h"

#include "base/threads.h"
#include "em/sparse.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Chunks are long enough to amortise their reduction, and numerous enough to balance the
 * threads. */
constexpr size_t MIN_CHUNK_ROWS = (size_t)4 * SMX_TILE_ROWS;
constexpr size_t MAX_CHUNK_ROWS = (size_t)42 * SMX_TILE_ROWS;
constexpr size_t TARGET_CHUNK_COUNT = 64;

/* A scatter about one shared centre suffers cancellation. This bound on the means' squared
 * Mahalanobis distances limits the loss to five digits. */
constexpr double MAX_SHARED_SCATTER_DISTANCE = 1e5;

/* Smaller row weights would underflow in single precision. */
constexpr double MIN_SINGLE_WEIGHT = 1e-12;

/* Sums about the current means, in one contiguous array that starts at `totals`. */
typedef struct accumulator {
    smx_pass_sums *totals;
    double *counts;
    double *levels;
    double *sums;
    double *squares;
    size_t length;
} accumulator;

typedef struct worker {
    smx_estep estep;
    smx_batch_buffer buffer;
    accumulator partial;
    smx_status status;
    smx_error error;
} worker;

struct smx_pass {
    const smx_rows *rows;
    const smx_density *density;
    size_t chunk_rows;
    size_t chunk_count;
    size_t thread_count;
    worker *workers;
    accumulator total;
    double *origin; /* a padded row of zeros */
    double *offset;
    smx_single single;

    /* Valid only during smx_pass_run(). */
    const smx_tile_kernels *kernels;
    const smx_gaussians *gaussians;
    smx_pass_request request;
    bool needs_statistics;
    bool uses_shared_scatter;
    size_t length; /* doubles in use in each accumulator */
};

static accumulator create_accumulator(smx_pool *pool, const smx_density *density)
{
    const smx_gaussians *gaussians = &density->gaussians;
    const size_t count = gaussians->components, padded = smx_padded(gaussians->features);
    const size_t header_length = smx_padded(sizeof(smx_pass_sums) / sizeof(double));
    const size_t levels_offset = header_length + smx_padded(count + 1);
    const size_t level_rows = density->is_sparse ? smx_padded(count) : count + 1;
    const size_t sums_offset = levels_offset + level_rows * smx_padded(density->level_count);
    const size_t moments_length =
        smx_multiply_sizes(count + 1, padded + density->storage.padded_size);
    double *values =
        SMX_ALLOCATE(pool, double, smx_max(moments_length, moments_length + sums_offset));
    if (!values)
        return (accumulator){};
    return (accumulator){(smx_pass_sums *)values,
                         values + header_length,
                         values + levels_offset,
                         values + sums_offset,
                         values + sums_offset + (count + 1) * padded,
                         moments_length + sums_offset};
}

static void plan_chunks(smx_pass *pass)
{
    const size_t n = smx_max(pass->rows->local.count, 1);
    const size_t target_rows =
        smx_min(smx_max(n / TARGET_CHUNK_COUNT, MIN_CHUNK_ROWS), MAX_CHUNK_ROWS);
    const smx_sparse *documents = pass->rows->local.documents;
    const size_t min_rows = documents ? smx_get_min_chunk_rows(documents) : 0;
    const size_t batch_rows = smx_min(target_rows, smx_choose_batch_size(pass->rows));
    const size_t max_rows = smx_max(smx_max(batch_rows, min_rows), 1);
    const size_t chunk_count = n <= max_rows ? 1 : smx_round_up((n + max_rows - 1) / max_rows, 2);
    pass->chunk_rows = smx_round_up((n + chunk_count - 1) / chunk_count, 2 * SMX_MAX_PANEL_ROWS);
    pass->chunk_count = (pass->rows->local.count + pass->chunk_rows - 1) / pass->chunk_rows;
}

smx_pass *smx_pass_create(smx_pool *pool, const smx_rows *rows, const smx_density *density,
                          size_t threads, bool single)
{
    smx_pass plan = {.rows = rows, .density = density};
    plan_chunks(&plan);
    plan.thread_count = smx_max(smx_min(threads, plan.chunk_count), 1);
    plan.total = create_accumulator(pool, density);
    plan.origin = SMX_ALLOCATE(pool, double, smx_padded(rows->feature_count));
    plan.offset = SMX_ALLOCATE(pool, double, rows->feature_count);
    /* Missing cells, soft labels, levels and the background are scored in doubles. */
    if (single && !rows->has_missing && rows->mask.soft_pattern_count == 0 &&
        density->level_count == 0 && density->term_count == density->gaussians.components)
        smx_single_create(pool, density, &plan.single);
    plan.workers = SMX_ALLOCATE(pool, worker, plan.thread_count);
    for (size_t t = 0; t < plan.thread_count && !pool->failed_bytes; t++) {
        worker *current = &plan.workers[t];
        smx_estep_create(pool, density, &rows->mask, plan.chunk_rows, true, &current->estep);
        current->buffer = smx_batch_buffer_create(pool, rows, plan.chunk_rows);
        current->partial = create_accumulator(pool, density);
    }
    smx_pass *pass = SMX_ALLOCATE(pool, smx_pass, 1);
    if (pool->failed_bytes)
        return nullptr;
    *pass = plan;
    return pass;
}

static void add_statistics(const smx_pass *pass, const smx_tile *tile,
                           const accumulator *destination)
{
    const smx_tile_kernels *kernels = pass->kernels;
    const smx_gaussians *gaussians = pass->gaussians;
    const size_t padded = smx_padded(tile->features), size = pass->density->storage.padded_size;
    if (gaussians->form == SMX_FORM_DIAGONAL) {
        kernels->accumulate_diagonal(tile, gaussians->means, destination->sums,
                                     destination->squares);
    } else if (pass->uses_shared_scatter) {
        kernels->accumulate_diagonal(tile, gaussians->means, destination->sums, nullptr);
        kernels->scatter(tile, tile->weights, pass->origin,
                         destination->sums + gaussians->components * padded,
                         destination->squares); /* the first-order sum is discarded */
    } else {
        for (size_t a = 0; a < tile->active_count; a++) {
            const size_t k = tile->active[a];
            kernels->scatter(tile, tile->scores + k * SMX_TILE_ROWS, gaussians->means + k * padded,
                             destination->sums + k * padded, destination->squares + k * size);
        }
    }
}

static void add_tile(const smx_pass *pass, const smx_estep *estep, const accumulator *destination)
{
    const smx_tile tile = smx_estep_gaussians(estep);
    pass->kernels->count(&estep->tile, destination->counts);
    if (pass->density->level_count > 0)
        (pass->density->is_sparse ? smx_count_terms : smx_estep_count_levels)(estep,
                                                                              destination->levels);
    if (!estep->incomplete)
        add_statistics(pass, &tile, destination);
    for (size_t a = 0; estep->incomplete && a < tile.active_count; a++) {
        const size_t k = tile.active[a];
        smx_tile single_component = tile;
        single_component.active = &k;
        single_component.active_count = 1;
        smx_missing_complete(&estep->missing, &single_component, k);
        add_statistics(pass, &single_component, destination);
        smx_missing_add_covariances(&estep->missing, &single_component, k,
                                    destination->squares + k * pass->density->storage.padded_size);
    }
}

static void run_chunk(void *context, size_t chunk, size_t thread)
{
    const smx_pass *pass = context;
    worker *current = &pass->workers[thread];
    smx_pass_sums *totals = current->partial.totals;
    smx_batch block;
    if (current->status == SMX_OK)
        current->status = smx_rows_fetch(pass->rows, chunk * pass->chunk_rows, pass->chunk_rows,
                                         &current->buffer, &block, &current->error);
    totals->failure_count = current->status != SMX_OK;
    if (totals->failure_count > 0)
        return;
    if (current->estep.kernels != pass->kernels) {
        if (current->estep.row_indices) /* clear stale values above the diagonals */
            memset(totals, 0, current->partial.length * sizeof(double));
        smx_estep_set_precision(&current->estep, pass->kernels, pass->gaussians);
    }
    smx_estep_begin(&current->estep, &block, pass->request.filter, pass->request.unlabelled_weight);
    while (smx_estep_next(&current->estep)) {
        totals->log_density += current->estep.sums.log_density;
        totals->log_confidence += current->estep.sums.log_confidence;
        totals->log_mask += current->estep.log_mask;
        totals->row_count += (double)current->estep.tile.count;
        if (pass->needs_statistics)
            add_tile(pass, &current->estep, &current->partial);
    }
}

/* Adds the worker's accumulator to the total and zeroes it. Components with no rows are skipped, as
 * a chunk of labelled rows uses few. */
static void merge_chunk(void *context, size_t, size_t thread)
{
    const smx_pass *pass = context;
    const accumulator *partial = &pass->workers[thread].partial, *overall = &pass->total;
    const size_t d = pass->gaussians->features, count = pass->gaussians->components;
    const size_t padded = smx_padded(d), size = pass->density->storage.padded_size;
    const size_t height = pass->gaussians->form == SMX_FORM_DIAGONAL ? 1 : d;
    for (size_t k = 0; pass->needs_statistics && k < count; k++) {
        const bool has_rows = partial->counts[k] != 0;
        if (has_rows)
            pass->kernels->transfer(overall->sums + k * padded, partial->sums + k * padded, 1, d);
        if (pass->uses_shared_scatter ? k == 0 : has_rows)
            pass->kernels->transfer(overall->squares + k * size, partial->squares + k * size,
                                    height, d);
    }
    const size_t header_length = (size_t)(partial->sums - (double *)partial->totals);
    smx_add_scaled((double *)overall->totals, (const double *)partial->totals, 1, header_length);
    memset(partial->totals, 0, header_length * sizeof(double));
}

/* With a shared covariance, one scatter about the centre replaces one for each component. */
static bool can_share_scatter(const smx_pass *pass)
{
    const smx_gaussians *gaussians = &pass->density->gaussians;
    const size_t d = gaussians->features;
    if (gaussians->form != SMX_FORM_SHARED || pass->rows->has_missing ||
        pass->density->term_count > gaussians->components)
        return false;
    for (size_t k = 0; k < gaussians->components; k++) {
        const double *shift = gaussians->shifts + k * smx_padded(d);
        if (smx_dot(shift, shift, d) > MAX_SHARED_SCATTER_DISTANCE)
            return false;
    }
    return true;
}

/* Undoes the feature scaling and the score offset of a single-precision pass. */
static void restore_units(const smx_pass *pass)
{
    const accumulator *overall = &pass->total;
    const size_t count = pass->gaussians->components, d = pass->gaussians->features;
    for (size_t k = 0; k < count; k++)
        pass->density->kernels->doubles.convert(overall->sums + k * smx_padded(d),
                                                overall->sums + k * smx_padded(d), 1, d,
                                                pass->single.units);
    overall->totals->log_density += pass->single.score_offset * smx_sum(overall->counts, count);
}

static void read_squares(const smx_pass *pass, size_t k, double factor, smx_statistics *moments)
{
    const smx_storage *storage = &moments->storage;
    double *covariance = moments->covariances + k * storage->size;
    storage->ops->unpack(storage->features, covariance,
                         pass->total.squares + k * storage->padded_size, factor);
    if (smx_pass_was_single(pass))
        storage->ops->rescale(storage->features, covariance, covariance, pass->single.units);
}

/* m = μ + δ and C = squares / N − δδᵀ, where δ = sums / N. With a shared scatter, every component
 * gets C = (squares − Σ N_k m_k m_kᵀ) / Σ N_k, with m_k relative to the centre. */
static void read_moments(const smx_pass *pass, const smx_model *model, smx_statistics *moments)
{
    const smx_gaussians *gaussians = &pass->density->gaussians;
    const accumulator *overall = &pass->total;
    const size_t d = model->features, padded = smx_padded(d), size = smx_covariance_size(model);
    const double total = fmax(smx_sum(overall->counts, model->components), DBL_MIN);
    if (pass->uses_shared_scatter)
        read_squares(pass, 0, 1 / total, moments);
    for (size_t k = 0; k < model->components; k++) {
        const double count = overall->counts[k], inverse_count = count > DBL_MIN ? 1 / count : 0;
        double *covariance = moments->covariances + k * size;
        moments->counts[k] = count;
        smx_scale(pass->offset, overall->sums + k * padded, inverse_count, d);
        for (size_t j = 0; j < d; j++)
            moments->means[k * d + j] = model->means[k * d + j] + pass->offset[j];
        if (pass->uses_shared_scatter) {
            smx_add_scaled(pass->offset, gaussians->means + k * padded, 1, d);
            moments->storage.ops->add_outer(moments->features, moments->covariances, pass->offset,
                                            -count / total);
        } else {
            read_squares(pass, k, inverse_count, moments);
            moments->storage.ops->add_outer(moments->features, covariance, pass->offset, -1);
        }
    }
    for (size_t k = 1; pass->uses_shared_scatter && k < model->components; k++)
        memcpy(moments->covariances + k * size, moments->covariances, size * sizeof(double));
    moments->noise_count = overall->counts[model->components];
    if (pass->density->is_sparse) {
        smx_read_term_sums(overall->levels, moments);
        return;
    }
    for (size_t k = 0, levels = moments->multinomials.levels; levels > 0 && k <= model->components;
         k++) {
        const double count = overall->counts[k];
        smx_scale(moments->multinomials.shares + k * levels,
                  overall->levels + k * smx_padded(levels), count > DBL_MIN ? 1 / count : 0,
                  levels);
    }
}

static smx_status get_local_failure(const smx_pass *pass, smx_error *error)
{
    for (size_t t = 0; t < pass->thread_count; t++)
        if (pass->workers[t].status != SMX_OK)
            return smx_forward_error(error, pass->workers[t].status, &pass->workers[t].error);
    return SMX_OK;
}

static void sum_rows(smx_pass *pass, bool single)
{
    const smx_kernels *kernels = pass->density->kernels;
    double *values = (double *)pass->total.totals;
    pass->kernels = single ? kernels->singles : &kernels->doubles;
    pass->gaussians = single ? &pass->single.gaussians : &pass->density->gaussians;
    memset(values, 0, pass->length * sizeof(double));
    smx_parallel_for(pass->chunk_count, pass->thread_count, run_chunk, merge_chunk, pass);
    pass->total.totals->stop_count = pass->request.stop;
    smx_group_sum(pass->rows->group, values, pass->length);
}

/* Detects overflow or underflow of a cell or a weight in single precision, which shows only in the
 * sums. */
static bool are_sums_in_range(const smx_pass *pass)
{
    const accumulator *overall = &pass->total;
    return isfinite(smx_sum((const double *)overall->totals, pass->length)) &&
           smx_sum(overall->counts, pass->gaussians->components) >=
               MIN_SINGLE_WEIGHT * overall->totals->row_count;
}

smx_status smx_pass_run(smx_pass *pass, const smx_pass_request *request, const smx_model *model,
                        smx_statistics *moments, smx_pass_sums *sums, smx_error *error)
{
    const accumulator *overall = &pass->total;
    pass->request = *request;
    pass->needs_statistics = moments != nullptr;
    pass->uses_shared_scatter = request->needs_only_mean_covariance && can_share_scatter(pass);
    const size_t squares = !moments ? 0 : pass->uses_shared_scatter ? 1 : model->components;
    pass->length = (size_t)(overall->squares - (double *)overall->totals) +
                   squares * pass->density->storage.padded_size;

    const bool single = request->single && moments && pass->single.units &&
                        smx_allows_single_precision(pass->density, model);
    if (single) {
        smx_single_set(&pass->single, pass->density, model);
        sum_rows(pass, true);
    }
    if (single && are_sums_in_range(pass))
        restore_units(pass);
    else
        sum_rows(pass, false);
    *sums = *overall->totals;
    if (sums->failure_count > 0)
        return smx_group_agree(pass->rows->group, get_local_failure(pass, error), error);
    if (moments)
        read_moments(pass, model, moments);
    return SMX_OK;
}

bool smx_pass_was_single(const smx_pass *pass)
{
    return pass->gaussians == &pass->single.gaussians;
}
