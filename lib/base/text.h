/* UTF-8 string views and their operations. */
#ifndef SMX_BASE_TEXT_H
#define SMX_BASE_TEXT_H

#include "base/memory.h"

#include <semimix/output.h>
#include <string.h>

/* A non-owning view of bytes, with no null terminator. */
typedef struct smx_span {
    const char *start;
    size_t length;
} smx_span;

static inline smx_span smx_span_of(const char *text)
{
    return (smx_span){text, strlen(text)};
}

static inline bool smx_is_text(smx_span text, const char *other)
{
    return text.length == strlen(other) && memcmp(text.start, other, text.length) == 0;
}

static inline bool smx_is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Returns a null-terminated copy, or NULL. */
char *smx_copy_span(smx_pool *pool, smx_span text);

/* Strips leading and trailing white space, including no-break spaces. */
smx_span smx_trim(smx_span text);

/* Compares with ASCII `word`, which is in lower case, ignoring the case of `text`. */
bool smx_is_word(smx_span text, const char *word);

/* Applies smx_is_word to each entry of the NULL-terminated list `words`. */
bool smx_is_any_word(smx_span text, const char *const *words);

/* Whether `text` consists of digits, with an optional minus sign. */
bool smx_is_integer(smx_span text);

/* Whether `text` is enclosed in single quotes and contains no other. */
bool smx_is_single_quoted(smx_span text);

bool smx_is_utf8(smx_span text);

/* Returns a trimmed copy in NFC. With `fold`, also applies case folding and compatibility mapping.
 * Invalid UTF-8 is copied unchanged. If allocation fails, returns NULL and records the failure in
 * `pool`. */
char *smx_normalise(smx_pool *pool, smx_span text, bool fold);

/* Moves the text before the next `separator` from `*list` to `item`. Returns false at the end of
 * the list. */
bool smx_next_item(const char **list, const char *separator, smx_span *item);

/* smx_printable for a span. */
const char *smx_escape_span(smx_span text, char *buffer, size_t size);

/* Escapes text for an error message, truncated to 63 bytes so that the rest of the message fits. */
#define SMX_ESCAPE_SPAN(text) smx_escape_span(text, (char[64]){}, 64)
#define SMX_ESCAPE_NAME(name) SMX_ESCAPE_SPAN(smx_span_of(name))

#endif
