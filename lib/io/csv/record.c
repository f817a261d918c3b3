#include "io/csv/record.h"

#include "io/bytes/limits.h"

#include <stdlib.h>

/* The refill size grows with the stream offset, because page faults in a large buffer cost a small
 * file more time than large blocks save. */
constexpr size_t MIN_REFILL_BYTES = 1 << 19;
constexpr size_t MAX_REFILL_BYTES = 1 << 21;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_separator(char c, char separator)
{
    return separator == ' ' ? is_blank(c) : c == separator;
}

static bool is_padding(char c, char separator)
{
    return is_blank(c) && (c != separator || c == ' ');
}

/* Whether `quote` is the first character of a field. Elsewhere, as in 3.5" disc, a quote is
 * literal. */
static bool starts_field(const char *line, const char *quote, char separator)
{
    while (quote > line && is_blank(quote[-1]) && !is_separator(quote[-1], separator))
        quote--;
    return quote == line || is_separator(quote[-1], separator);
}

static bool is_line_break(const char *position)
{
    return *position == '\n' || (*position == '\r' && position[1] != '\n');
}

/* Returns the closing quote, or the terminating NUL if there is none. Adds embedded line breaks to
 * `*line_count`. */
static char *skip_quoted(char *quote, size_t *line_count)
{
    char *position = quote + 1;
    for (; *position && (*position != '"' || position[1] == '"');
         position += 1 + (*position == '"'))
        *line_count += is_line_break(position);
    return position;
}

bool smx_read_record(smx_cursor *cursor, char separator, smx_record *record)
{
    char *const start = cursor->position, *end = start;
    size_t line_count = 1;
    while (*(end += strcspn(end, "\n\r\"")) == '"') {
        if (separator && *start != '#' && starts_field(start, end, separator))
            end = skip_quoted(end, &line_count);
        if (!*end)
            return false;
        end++;
    }
    char *const next = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : end;
    if (next == cursor->end
            ? next == start || !(cursor->is_final || (cursor->is_incremental && next[-1] == '\n'))
            : !*end)
        return false;
    while (end > start && is_padding(end[-1], separator))
        end--;
    *record = (smx_record){start, end, cursor->line};
    cursor->position = next;
    cursor->line += line_count;
    return true;
}

size_t smx_window_tell(const smx_window *window)
{
    return window->offset + (size_t)(window->cursor.position - (char *)window->text.bytes);
}

smx_status smx_window_refill(smx_window *window, smx_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    smx_cursor *cursor = &window->cursor;
    smx_byte_buffer *text = &window->text;
    if (cursor->position) {
        window->offset = smx_window_tell(window);
        text->size = (size_t)(cursor->end - cursor->position);
        memmove(text->bytes, cursor->position, text->size);
    }
    const size_t refill_size =
        smx_min(smx_max(window->offset / 8, MIN_REFILL_BYTES), MAX_REFILL_BYTES);
    SMX_TRY(smx_stream_read(&window->stream, smx_max(refill_size, text->size), text, error));
    *cursor = (smx_cursor){text->bytes, smx_buffer_end(text), smx_max(cursor->line, 1),
                           window->stream.is_at_end, window->stream.is_incremental};
    if (window->offset == 0 &&
        strncmp(cursor->position, byte_order_mark, strlen(byte_order_mark)) == 0)
        cursor->position += strlen(byte_order_mark);
    return SMX_OK;
}

/* Fails if reading more text cannot complete the record at the cursor. */
static smx_status check_incomplete_record(const smx_window *window, smx_error *error)
{
    const smx_cursor *cursor = &window->cursor;
    const size_t length = (size_t)(cursor->end - cursor->position);
    if (strlen(cursor->position) < length)
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA,
            "%s: line %zu has a NUL byte, so it is not UTF-8 text; save the table as "
            "CSV or .npy, or give its " SMX_SETTING("encoding") ", such as UTF-16",
            window->stream.name, cursor->line);
    if (cursor->is_final)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s: line %zu opens a quote that is never closed; close or remove it",
                        window->stream.name, cursor->line);
    if (length > SMX_MAX_LINE_BYTES)
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "%s: line %zu is longer than the limit of %zu MiB; check for an unclosed quote",
            window->stream.name, cursor->line, SMX_MAX_LINE_BYTES >> 20);
    return SMX_OK;
}

smx_status smx_window_read_record(smx_window *window, char separator, smx_record *record,
                                  smx_error *error)
{
    smx_cursor *cursor = &window->cursor;
    *record = (smx_record){};
    if (!cursor->position)
        SMX_TRY(smx_window_refill(window, error));
    while (!smx_read_record(cursor, separator, record) &&
           !(cursor->is_final && cursor->position == cursor->end)) {
        SMX_TRY(check_incomplete_record(window, error));
        SMX_TRY(smx_window_refill(window, error));
    }
    return SMX_OK;
}

smx_status smx_window_seek(smx_window *window, size_t offset, smx_error *error)
{
    window->offset = offset;
    window->text.size = 0;
    window->cursor.position = nullptr;
    SMX_TRY(smx_stream_seek(&window->stream, offset, error));
    return smx_window_refill(window, error);
}

void smx_window_close(smx_window *window)
{
    smx_stream_close(&window->stream);
    free(window->text.bytes);
}

smx_record_kind smx_classify_record(const smx_record *record, char separator)
{
    char *position = record->start;
    while (position < record->end && is_padding(*position, separator))
        position++;
    if (position == record->end)
        return SMX_RECORD_BLANK;
    if (*position == '#' || (*position == '`' && strncmp(position, "```", 3) == 0))
        return SMX_RECORD_COMMENT;
    if (*position != separator && *position != '"')
        return SMX_RECORD_DATA;
    for (smx_field field; position;) {
        position = smx_read_field(position, record->end, separator, &field);
        if (smx_trim(field.text).length > 0 || field.is_malformed)
            return SMX_RECORD_DATA;
    }
    return SMX_RECORD_SEPARATORS;
}

char *smx_read_field(char *position, const char *end, char separator, smx_field *field)
{
    while (position < end && is_padding(*position, separator))
        position++;
    const bool is_quoted = position < end && *position == '"';
    const char *const start = position += is_quoted;
    while (is_quoted && position < end &&
           (*position != '"' || (position + 1 < end && position[1] == '"')))
        position += 1 + (*position == '"');
    const char *const closing_quote = position;
    while (position < end && !is_separator(*position, separator))
        position++;
    const char *text_end = position;
    while (text_end > closing_quote && is_blank(text_end[-1]))
        text_end--;
    *field = (smx_field){{start, (size_t)((is_quoted ? closing_quote : text_end) - start)},
                         is_quoted,
                         is_quoted && text_end != closing_quote + 1};
    return position < end ? position + 1 : nullptr;
}

size_t smx_count_fields(const smx_record *record, char separator)
{
    size_t count = 0;
    smx_field field;
    for (char *position = record->start; position; count++)
        position = smx_read_field(position, record->end, separator, &field);
    return count;
}

smx_span smx_unquote(const smx_field *field)
{
    if (!field->is_quoted)
        return field->text;
    char *const text = (char *)field->text.start;
    size_t length = 0;
    for (size_t i = 0; i < field->text.length; i += text[length - 1] == '"' ? 2 : 1)
        text[length++] = text[i];
    return (smx_span){text, length};
}
