#include "io/features/row_groups.h"

#include "base/random.h"
#include "data/group.h"

/* An identifier with fewer values names sites, batches or classes, not specimens. */
constexpr size_t MIN_GROUPS = 10;
constexpr size_t MIN_GROUPS_PER_CLASS = 3;
constexpr size_t SAMPLE_SIZE = 1024; /* the distinct keys needed to estimate the group count */
constexpr size_t CHUNK_ROWS = 1024;

/* Copies out the keys of one candidate column for `row_count` rows, at most CHUNK_ROWS. */
static smx_status read_keys(const smx_loader *loader, size_t candidate, size_t first_row,
                            size_t row_count, uint64_t *keys, smx_error *error)
{
    uint64_t rows[CHUNK_ROWS * SMX_MAX_GROUP_CANDIDATES];
    const size_t width = loader->selection.group_candidate_count, row_size = width * sizeof *rows;
    SMX_TRY(smx_spool_read(&loader->store.group_keys, first_row * row_size, row_count * row_size,
                           rows, error));
    for (size_t i = 0; i < row_count; i++)
        keys[i] = rows[i * width + candidate];
    return SMX_OK;
}

/* Counts the keys in the lowest `fraction` of the hash range, which samples whole groups. */
static smx_status sample_keys(const smx_loader *loader, size_t candidate, double fraction,
                              smx_dictionary *sample, smx_error *error)
{
    uint64_t keys[CHUNK_ROWS];
    for (size_t first = 0; first < loader->store.row_count; first += CHUNK_ROWS) {
        const size_t row_count = smx_min(CHUNK_ROWS, loader->store.row_count - first);
        SMX_TRY(read_keys(loader, candidate, first, row_count, keys, error));
        for (size_t i = 0; i < row_count; i++)
            if (keys[i] != 0 && (double)keys[i] <= fraction * 0x1p64)
                SMX_TRY(smx_dictionary_add(sample, (smx_span){(char *)&keys[i], sizeof *keys}, 1,
                                           nullptr, error));
    }
    return SMX_OK;
}

/* Collective: estimates the number of distinct keys, in bounded memory. It is 0 if none repeats. */
static smx_status estimate_group_count(const smx_loader *loader, size_t candidate,
                                       double *group_count, smx_error *error)
{
    const smx_group *group = loader->options->group;
    double fraction = (double)SAMPLE_SIZE / (double)loader->total_row_count;
    for (bool is_done = false; !is_done;) {
        fraction = fmin(8 * fraction, 1);
        smx_dictionary local = {}, global = {};
        smx_status status = smx_allreduce_status(
            group, sample_keys(loader, candidate, fraction, &local, error), error);
        if (status == SMX_OK)
            status = smx_dictionary_allgather(&local, group, &global, error);
        *group_count = 0;
        for (size_t i = 0; i < global.size; i++)
            if (smx_dictionary_get_entry(&global, i)->count > 1)
                *group_count = (double)global.size / fraction;
        is_done = fraction == 1 || global.size >= SAMPLE_SIZE;
        smx_dictionary_free(&local);
        smx_dictionary_free(&global);
        SMX_TRY(status);
    }
    return SMX_OK;
}

/* Collective: finds the identifier with the fewest groups, as a patient's samples are not
 * independent either. `*best` is SMX_NOT_FOUND if no identifier repeats. */
static smx_status choose_default_column(const smx_loader *loader, size_t class_count, size_t *best,
                                        smx_error *error)
{
    const smx_column_selection *selection = &loader->selection;
    const double min_count = (double)smx_max(MIN_GROUPS, MIN_GROUPS_PER_CLASS * class_count);
    double best_count = INFINITY;
    *best = SMX_NOT_FOUND;
    for (size_t c = 0; c < selection->group_candidate_count; c++) {
        const size_t column = selection->group_candidates[c];
        const smx_column_type type = selection->types[column];
        if (column < selection->feature_count && type != SMX_IDENTIFIERS && type != SMX_TEXT)
            continue;
        double group_count;
        SMX_TRY(estimate_group_count(loader, c, &group_count, error));
        if (group_count >= min_count && group_count < best_count) {
            best_count = group_count;
            *best = c;
        }
    }
    return SMX_OK;
}

/* A row whose cell is missing gets a key of its own, from its index in the whole table. */
static smx_status copy_keys(smx_loader *loader, size_t candidate, uint64_t **keys, smx_error *error)
{
    const size_t row_count = loader->store.row_count;
    *keys = SMX_ALLOCATE(&loader->pool, uint64_t, row_count);
    SMX_TRY(SMX_POOL_STATUS(&loader->pool, error));
    for (size_t first = 0; first < row_count; first += CHUNK_ROWS)
        SMX_TRY(read_keys(loader, candidate, first, smx_min(CHUNK_ROWS, row_count - first),
                          *keys + first, error));
    for (size_t i = 0; i < row_count; i++)
        if ((*keys)[i] == 0)
            (*keys)[i] = smx_mix_seed(0, loader->row_offset + i);
    return SMX_OK;
}

smx_status smx_find_row_groups(smx_loader *loader, size_t class_count, smx_row_groups *groups,
                               smx_error *error)
{
    const smx_column_selection *selection = &loader->selection;
    size_t candidate = selection->group_candidate_count > 0 ? 0 : SMX_NOT_FOUND;
    *groups = (smx_row_groups){};
    if (!loader->options->group_column)
        SMX_TRY(choose_default_column(loader, class_count, &candidate, error));
    if (candidate != SMX_NOT_FOUND) {
        SMX_TRY(smx_allreduce_status(loader->options->group,
                                     copy_keys(loader, candidate, &groups->keys, error), error));
        if (!loader->options->group_column)
            groups->default_column = selection->names[selection->group_candidates[candidate]];
    }
    smx_spool_free(&loader->store.group_keys);
    return SMX_OK;
}
