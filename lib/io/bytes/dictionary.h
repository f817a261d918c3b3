/* A hash table that interns byte strings: it indexes them in insertion order and counts them. */
#ifndef SMX_IO_BYTES_DICTIONARY_H
#define SMX_IO_BYTES_DICTIONARY_H

#include "base/text.h"
#include "io/bytes/buffer.h"

#include <semimix/data.h>

#define SMX_NOT_FOUND SIZE_MAX

typedef struct smx_entry {
    size_t offset;
    size_t length;
    size_t count;
} smx_entry;

/* A zeroed dictionary is empty. */
typedef struct smx_dictionary {
    size_t size;
    smx_byte_buffer keys;
    smx_byte_buffer entries;
    uint32_t *slots; /* open addressing; a slot holds 1 + an entry's index, or 0 if it is empty */
    size_t slot_count;
} smx_dictionary;

/* FNV-1a, with the high bits folded into the low ones. */
uint64_t smx_hash_span(smx_span key);

/* Inserts `key` if it is new, and adds `count` to its count. `index`, if not NULL, receives the
 * entry's index. */
smx_status smx_dictionary_add(smx_dictionary *dictionary, smx_span key, size_t count, size_t *index,
                              smx_error *error);

size_t smx_dictionary_find(const smx_dictionary *dictionary, smx_span key);

static inline smx_entry *smx_dictionary_get_entry(const smx_dictionary *dictionary, size_t index)
{
    return (smx_entry *)dictionary->entries.bytes + index;
}

/* Returns the NUL-terminated key of entry `index`. The next insertion invalidates it. */
static inline smx_span smx_dictionary_get_key(const smx_dictionary *dictionary, size_t index)
{
    const smx_entry *entry = smx_dictionary_get_entry(dictionary, index);
    return (smx_span){(const char *)dictionary->keys.bytes + entry->offset, entry->length};
}

/* Collective: merges every rank's `local` dictionary into `global`, in rank order. `group` may be
 * NULL. */
smx_status smx_dictionary_allgather(const smx_dictionary *local, const smx_group *group,
                                    smx_dictionary *global, smx_error *error);

void smx_dictionary_free(smx_dictionary *dictionary);

#endif
