#include "io/labels/names.h"

#include "base/label.h"
#include "base/number.h"
#include "io/csv/cell.h"

#include <stdlib.h>

typedef struct sort_entry {
    const char *name;
    double value;
    size_t index; /* the name's index before sorting */
} sort_entry;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const sort_entry *)a)->name, ((const sort_entry *)b)->name);
}

static int compare_values(const void *a, const void *b)
{
    const double x = ((const sort_entry *)a)->value, y = ((const sort_entry *)b)->value;
    return x == y ? compare_names(a, b) : x < y ? -1 : 1;
}

smx_status smx_sort_names(const char **names, size_t count, smx_pool *pool, size_t **sorted_indices,
                          smx_error *error)
{
    sort_entry *order = SMX_ALLOCATE(pool, sort_entry, count);
    *sorted_indices = SMX_ALLOCATE(pool, size_t, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    bool are_numeric = true;
    for (size_t k = 0; k < count; k++) {
        order[k] = (sort_entry){names[k], 0, k};
        are_numeric &= smx_parse_number(names[k], strlen(names[k]), '.', &order[k].value);
    }
    qsort(order, count, sizeof *order, are_numeric ? compare_values : compare_names);
    for (size_t k = 0; k < count; k++) {
        names[k] = order[k].name;
        (*sorted_indices)[order[k].index] = k;
    }
    return SMX_OK;
}

/* The count of each entry of `keys` is that of its group's most frequent spelling. */
static smx_status fill_groups(const smx_dictionary *spellings, bool fold, smx_dictionary *keys,
                              smx_pool *pool, smx_name_groups *groups, smx_error *error)
{
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < spellings->size; i++) {
        const smx_span name = smx_dictionary_get_key(spellings, i);
        size_t *group = &groups->group_indices[i];
        SMX_TRY(smx_dictionary_add(keys,
                                   fold ? smx_span_of(smx_make_label_key(pool, name, true)) : name,
                                   0, group, error));
        const char *const representative = groups->names[*group], *const spelling =
                                                                      smx_copy_span(pool, name);
        SMX_TRY(SMX_POOL_STATUS(pool, error));
        if (representative && !groups->folded_example[0]) {
            groups->folded_example[0] = representative;
            groups->folded_example[1] = spelling;
        }
        size_t *max_count = &smx_dictionary_get_entry(keys, *group)->count;
        const size_t count = smx_dictionary_get_entry(spellings, i)->count;
        if (!representative || count > *max_count ||
            (count == *max_count && strcmp(spelling, representative) < 0)) {
            groups->names[*group] = spelling;
            *max_count = count;
        }
    }
    groups->count = keys->size;
    size_t *sorted_indices;
    SMX_TRY(smx_sort_names(groups->names, groups->count, pool, &sorted_indices, error));
    for (size_t i = 0; i < spellings->size; i++)
        groups->group_indices[i] = sorted_indices[groups->group_indices[i]];
    return SMX_OK;
}

bool smx_are_abbreviations(const smx_dictionary *names)
{
    size_t count = 0;
    for (size_t i = 0; i < names->size; i++)
        count += smx_is_abbreviation(smx_dictionary_get_key(names, i));
    return 2 * count > names->size;
}

smx_status smx_group_names(const smx_dictionary *spellings, bool fold, smx_pool *pool,
                           smx_name_groups *groups, smx_error *error)
{
    *groups = (smx_name_groups){.names = SMX_ALLOCATE(pool, const char *, spellings->size),
                                .group_indices = SMX_ALLOCATE(pool, size_t, spellings->size)};
    smx_dictionary keys = {};
    const smx_status status = fill_groups(spellings, fold, &keys, pool, groups, error);
    smx_dictionary_free(&keys);
    return status;
}
