/* Splitting text into records, and records into fields. Unlike a CSV library, this finds record
 * boundaries without parsing fields, so that fields can be parsed in parallel. */
#ifndef SMX_IO_CSV_RECORD_H
#define SMX_IO_CSV_RECORD_H

#include "base/text.h"
#include "io/bytes/stream.h"

/* One line of text, or several if a quoted field contains line breaks. */
typedef struct smx_record {
    char *start;
    char *end;
    size_t line;
} smx_record;

/* A position in a window's text. A copy can be used for lookahead until the window is refilled. */
typedef struct smx_cursor {
    char *position;
    char *end;
    size_t line;
    bool is_final;       /* `end` is the end of the stream */
    bool is_incremental; /* a line feed at `end` completes a record, though more text may follow */
} smx_cursor;

/* A sliding buffer over a stream. */
typedef struct smx_window {
    smx_stream stream;
    smx_byte_buffer text;
    size_t offset; /* the stream offset of the start of `text` */
    smx_cursor cursor;
} smx_window;

/* A `separator` value that makes each line one record, regardless of quotes. */
constexpr char SMX_PLAIN_LINES = '\0';

/* Reads the record at `cursor` and advances it. Returns false, with `cursor` unchanged, if no
 * complete record is buffered. */
bool smx_read_record(smx_cursor *cursor, char separator, smx_record *record);

/* Discards the text before the cursor and reads more. This invalidates earlier records. */
smx_status smx_window_refill(smx_window *window, smx_error *error);

/* Reads the next record, refilling as needed. At the end of the stream, `record->start` is NULL. */
smx_status smx_window_read_record(smx_window *window, char separator, smx_record *record,
                                  smx_error *error);

/* Moves the cursor to byte `offset` of the stream. */
smx_status smx_window_seek(smx_window *window, size_t offset, smx_error *error);

/* Returns the cursor's byte offset in the stream. */
size_t smx_window_tell(const smx_window *window);

void smx_window_close(smx_window *window);

typedef enum smx_record_kind {
    SMX_RECORD_BLANK,
    SMX_RECORD_COMMENT,
    SMX_RECORD_SEPARATORS, /* every field is empty */
    SMX_RECORD_DATA
} smx_record_kind;

smx_record_kind smx_classify_record(const smx_record *record, char separator);

typedef struct smx_field {
    smx_span text; /* without the enclosing quotes; inner quotes are still doubled */
    bool is_quoted;
    bool is_malformed; /* text follows the closing quote */
} smx_field;

/* Reads the field at `position`. Returns the start of the next field, or NULL after the last. */
char *smx_read_field(char *position, const char *end, char separator, smx_field *field);

size_t smx_count_fields(const smx_record *record, char separator);

/* An iterator over a record's fields: create it with smx_iterate_fields(), and call
 * smx_next_field() before each field. */
typedef struct smx_field_iterator {
    char *next;
    const char *end;
    char separator;
    size_t column;
    smx_field field; /* the current field, trimmed */
} smx_field_iterator;

static inline smx_field_iterator smx_iterate_fields(const smx_record *record, char separator)
{
    return (smx_field_iterator){
        record->start, record->end, separator, SIZE_MAX, {{0}, false, false}};
}

static inline bool smx_next_field(smx_field_iterator *iterator)
{
    if (!iterator->next)
        return false;
    iterator->next =
        smx_read_field(iterator->next, iterator->end, iterator->separator, &iterator->field);
    iterator->field.text = smx_trim(iterator->field.text);
    iterator->column++;
    return true;
}

/* Replaces doubled quotes by single ones in place, and returns the text. It is not idempotent. */
smx_span smx_unquote(const smx_field *field);

#endif
