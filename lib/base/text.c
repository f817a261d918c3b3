#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

char *smx_copy_span(smx_pool *pool, smx_span text)
{
    char *copy = SMX_ALLOCATE(pool, char, text.length + 1);
    return copy ? memcpy(copy, text.start, text.length) : nullptr;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_no_break_space(const char *text)
{
    return text[0] == '\xc2' && text[1] == '\xa0';
}

smx_span smx_trim(smx_span text)
{
    const char *start = text.start, *end = start + text.length;
    while (start < end) {
        if (is_space(*start))
            start++;
        else if (is_space(end[-1]))
            end--;
        else if (end - start >= 2 && is_no_break_space(start))
            start += 2;
        else if (end - start >= 2 && is_no_break_space(end - 2))
            end -= 2;
        else
            break;
    }
    return (smx_span){start, (size_t)(end - start)};
}

bool smx_is_word(smx_span text, const char *word)
{
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.start[i];
        if (!word[i] || (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != word[i])
            return false;
    }
    return !word[text.length];
}

bool smx_is_any_word(smx_span text, const char *const *words)
{
    while (*words && !smx_is_word(text, *words))
        words++;
    return *words != nullptr;
}

bool smx_is_integer(smx_span text)
{
    const size_t first = text.length > 0 && *text.start == '-';
    for (size_t i = first; i < text.length; i++)
        if (text.start[i] < '0' || text.start[i] > '9')
            return false;
    return text.length > first;
}

bool smx_is_single_quoted(smx_span text)
{
    return text.length >= 2 && *text.start == '\'' &&
           memchr(text.start + 1, '\'', text.length - 1) == text.start + text.length - 1;
}

/* Removes the first code point from `text` and returns it. For invalid UTF-8, removes one byte and
 * returns -1. */
static int32_t pop_code_point(smx_span *text)
{
    int32_t code_point;
    const utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text->start, (utf8proc_ssize_t)text->length, &code_point);
    const size_t byte_count = size > 0 ? (size_t)size : 1;
    *text = (smx_span){text->start + byte_count, text->length - byte_count};
    return code_point;
}

bool smx_is_utf8(smx_span text)
{
    for (; text.length > 0 && !(*text.start & 0x80); text.length--)
        text.start++;
    while (text.length > 0)
        if (pop_code_point(&text) < 0)
            return false;
    return true;
}

char *smx_normalise(smx_pool *pool, smx_span text, bool fold)
{
    text = smx_trim(text);
    const unsigned folding = UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_IGNORE;
    uint8_t *mapped = nullptr;
    /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): the options are bits */
    const utf8proc_ssize_t length =
        utf8proc_map((const uint8_t *)text.start, (utf8proc_ssize_t)text.length, &mapped,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | (fold ? folding : 0));
    /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    if (length == UTF8PROC_ERROR_NOMEM) {
        pool->failed_bytes = text.length + 1;
        return nullptr;
    }
    char *copy =
        smx_copy_span(pool, length < 0 ? text : (smx_span){(char *)mapped, (size_t)length});
    free(mapped);
    return copy;
}

bool smx_next_item(const char **list, const char *separator, smx_span *item)
{
    if (!*list)
        return false;
    const char *const end = strstr(*list, separator);
    *item = smx_trim((smx_span){*list, end ? (size_t)(end - *list) : strlen(*list)});
    *list = end ? end + strlen(separator) : nullptr;
    return true;
}

const char *smx_escape_span(smx_span text, char *buffer, size_t size)
{
    static const char ellipsis[] = "...";
    size_t length = 0, truncation_offset = 0;
    while (text.length > 0) {
        const char *const start = text.start;
        const int32_t code_point = pop_code_point(&text);
        const bool is_printable =
            code_point >= 0 && utf8proc_category(code_point) != UTF8PROC_CATEGORY_CC;
        char escape[sizeof "\\xff"];
        const size_t width = is_printable ? (size_t)(text.start - start)
                                          : (size_t)snprintf(escape, sizeof escape, "\\x%02x",
                                                             (uint8_t)text.start[-1]);
        if (length + width >= size) {
            snprintf(buffer + truncation_offset, size - truncation_offset, "%s", ellipsis);
            return buffer;
        }
        memcpy(buffer + length, is_printable ? start : escape, width);
        length += width;
        if (length + sizeof ellipsis <= size)
            truncation_offset = length;
    }
    buffer[length] = '\0';
    return buffer;
}

const char *smx_printable(const char *text, char *buffer, size_t size)
{
    return smx_escape_span(smx_span_of(text), buffer, size);
}

size_t smx_text_width(const char *text)
{
    size_t width = 0;
    for (smx_span remainder = smx_span_of(text); remainder.length > 0;) {
        const int32_t code_point = pop_code_point(&remainder);
        width += code_point < 0 ? 1 : (size_t)utf8proc_charwidth(code_point);
    }
    return width;
}
