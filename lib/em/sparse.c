#include "em/sparse.h"

#include <float.h>
#include <string.h>

/* Transposes work on this many terms at a time, which stay in the cache. */
constexpr size_t BLOCK_TERMS = 64;
constexpr size_t MIN_CHUNK_CELLS_PER_TERM = 16;

void smx_set_term_probabilities(const smx_density *density, const smx_model *model)
{
    const size_t term_count = density->level_count, padded = smx_padded(model->components);
    for (size_t first = 0; first < term_count; first += BLOCK_TERMS) {
        const size_t count = smx_min(BLOCK_TERMS, term_count - first);
        double *block = density->log_level_probabilities + first * padded;
        for (size_t k = 0; k < padded; k++)
            for (size_t t = 0; t < count; t++)
                block[t * padded + k] =
                    k < model->components ? smx_get_level_probabilities(model, k)[first + t] : 1;
        density->kernels->logarithms(block, count * padded);
    }
}

static smx_sparse_row get_document(const smx_estep *estep, size_t tile_row)
{
    const smx_batch *batch = &estep->block;
    const smx_sparse *documents = batch->documents;
    const size_t index = (size_t)batch->x[estep->row_indices[tile_row] * batch->stride];
    const size_t start = documents->starts[index];
    return (smx_sparse_row){documents->starts[index + 1] - start, documents->columns + start,
                            documents->values + start};
}

void smx_score_documents(const smx_estep *estep)
{
    const smx_density *density = estep->density;
    const smx_tile *tile = &estep->tile;
    for (size_t i = 0; i < tile->count; i++) {
        const smx_sparse_row row = get_document(estep, i);
        density->kernels->gather_sparse(&row, density->log_level_probabilities,
                                        smx_padded(density->term_count), estep->products);
        for (size_t a = 0; a < tile->active_count; a++)
            tile->scores[tile->active[a] * SMX_TILE_ROWS + i] += estep->products[tile->active[a]];
    }
}

void smx_count_terms(const smx_estep *estep, double *sums)
{
    const smx_tile *tile = &estep->tile;
    const size_t padded = smx_padded(estep->density->term_count);
    memset(estep->products, 0, padded * sizeof *estep->products);
    for (size_t i = 0; i < tile->count; i++) {
        const smx_sparse_row row = get_document(estep, i);
        for (size_t a = 0; a < tile->active_count; a++)
            estep->products[tile->active[a]] = tile->scores[tile->active[a] * SMX_TILE_ROWS + i];
        estep->density->kernels->scatter_sparse(&row, estep->products, padded, sums);
    }
}

void smx_read_term_sums(const double *sums, smx_statistics *moments)
{
    const size_t term_count = moments->multinomials.levels,
                 padded = smx_padded(moments->components);
    for (size_t first = 0; first < term_count; first += BLOCK_TERMS)
        for (size_t k = 0; k < moments->components; k++) {
            const double factor = moments->counts[k] > DBL_MIN ? 1 / moments->counts[k] : 0;
            for (size_t t = first; t < smx_min(first + BLOCK_TERMS, term_count); t++)
                moments->multinomials.shares[k * term_count + t] = factor * sums[t * padded + k];
        }
}

size_t smx_get_min_chunk_rows(const smx_sparse *documents)
{
    const size_t cells_per_row =
        documents->starts[documents->row_count] / smx_max(documents->row_count, 1);
    return MIN_CHUNK_CELLS_PER_TERM * documents->column_count / smx_max(cells_per_row, 1);
}
