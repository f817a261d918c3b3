#include "io/bytes/dictionary.h"

#include "data/group.h"

#include <stdlib.h>

uint64_t smx_hash_span(smx_span key)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < key.length; i++)
        hash = (hash ^ (uint8_t)key.start[i]) * 0x100000001b3;
    return hash ^ hash >> 32;
}

/* Returns the slot that holds `key`, or the empty slot in which to insert it. */
static uint32_t *find_slot(const smx_dictionary *dictionary, smx_span key)
{
    for (uint64_t hash = smx_hash_span(key);; hash++) {
        uint32_t *slot = &dictionary->slots[hash & (dictionary->slot_count - 1)];
        if (!*slot)
            return slot;
        const smx_span stored_key = smx_dictionary_get_key(dictionary, *slot - 1);
        if (stored_key.length == key.length && memcmp(stored_key.start, key.start, key.length) == 0)
            return slot;
    }
}

static smx_status grow_slots(smx_dictionary *dictionary, smx_error *error)
{
    const size_t count = smx_max(256, 2 * dictionary->slot_count);
    uint32_t *slots = count <= INT32_MAX ? calloc(count, sizeof *slots) : nullptr;
    if (!slots)
        return SMX_OUT_OF_MEMORY(error, count * sizeof *slots);
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    for (size_t i = 0; i < dictionary->size; i++)
        *find_slot(dictionary, smx_dictionary_get_key(dictionary, i)) = (uint32_t)i + 1;
    return SMX_OK;
}

smx_status smx_dictionary_add(smx_dictionary *dictionary, smx_span key, size_t count, size_t *index,
                              smx_error *error)
{
    if (2 * dictionary->size >= dictionary->slot_count)
        SMX_TRY(grow_slots(dictionary, error));
    uint32_t *slot = find_slot(dictionary, key);
    if (!*slot) {
        const smx_entry entry = {dictionary->keys.size, key.length, 0};
        SMX_TRY(smx_buffer_append(&dictionary->keys, key.start, key.length, error));
        SMX_TRY(smx_buffer_append(&dictionary->keys, "", 1, error));
        SMX_TRY(smx_buffer_append(&dictionary->entries, &entry, sizeof entry, error));
        *slot = (uint32_t)++dictionary->size;
    }
    smx_dictionary_get_entry(dictionary, *slot - 1)->count += count;
    if (index)
        *index = *slot - 1;
    return SMX_OK;
}

size_t smx_dictionary_find(const smx_dictionary *dictionary, smx_span key)
{
    return dictionary->size > 0 ? (size_t)*find_slot(dictionary, key) - 1 : SMX_NOT_FOUND;
}

/* The only collective operation is a sum of doubles, so each entry is serialised as doubles: its
 * count, its key's length and its key's bytes. */
static void serialise_entries(const smx_dictionary *dictionary, double *values)
{
    for (size_t i = 0; i < dictionary->size; i++) {
        const smx_span key = smx_dictionary_get_key(dictionary, i);
        *values++ = (double)smx_dictionary_get_entry(dictionary, i)->count;
        *values++ = (double)key.length;
        for (size_t j = 0; j < key.length; j++)
            *values++ = (uint8_t)key.start[j];
    }
}

static smx_status deserialise_entries(const double *values, size_t size, uint8_t *key,
                                      smx_dictionary *global, smx_error *error)
{
    for (const double *end = values + size; values < end;) {
        const size_t count = (size_t)*values++, length = (size_t)*values++;
        for (size_t j = 0; j < length; j++)
            key[j] = (uint8_t)*values++;
        SMX_TRY(smx_dictionary_add(global, (smx_span){(char *)key, length}, count, nullptr, error));
    }
    return SMX_OK;
}

static smx_status broadcast_entries(const smx_dictionary *local, const smx_group *group,
                                    size_t rank, smx_dictionary *global, smx_error *error)
{
    const bool is_root = smx_group_rank(group) == rank;
    double size = is_root ? (double)(local->keys.size + local->size) : 0;
    smx_group_sum(group, &size, 1);
    smx_pool pool = {};
    double *values = SMX_ALLOCATE(&pool, double, (size_t)size);
    uint8_t *key = SMX_ALLOCATE(&pool, uint8_t, (size_t)size);
    smx_status status = SMX_GROUP_POOL_STATUS(group, &pool, error);
    if (status == SMX_OK) {
        if (is_root)
            serialise_entries(local, values);
        smx_group_sum(group, values, (size_t)size);
        status = smx_allreduce_status(
            group, deserialise_entries(values, (size_t)size, key, global, error), error);
    }
    smx_pool_free(&pool);
    return status;
}

smx_status smx_dictionary_allgather(const smx_dictionary *local, const smx_group *group,
                                    smx_dictionary *global, smx_error *error)
{
    for (size_t rank = 0; rank < (smx_group_size(group)); rank++)
        SMX_TRY(broadcast_entries(local, group, rank, global, error));
    return SMX_OK;
}

void smx_dictionary_free(smx_dictionary *dictionary)
{
    free(dictionary->keys.bytes);
    free(dictionary->entries.bytes);
    free(dictionary->slots);
    *dictionary = (smx_dictionary){};
}
