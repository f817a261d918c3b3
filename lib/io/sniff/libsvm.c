#include "io/sniff/libsvm.h"

#include "base/number.h"
#include "io/bytes/limits.h"

/* A file with this many columns, and at most this fraction of its cells listed, is documents rather
 * than measurements. */
constexpr size_t MIN_SPARSE_COLUMNS = 1000;
constexpr double MAX_SPARSE_DENSITY = 0.1;

static smx_span read_token(smx_record *rest)
{
    char *position = rest->start;
    while (position < rest->end && (*position == ' ' || *position == '\t'))
        position++;
    const char *const start = position;
    while (position < rest->end && *position != ' ' && *position != '\t' && *position != '#')
        position++;
    rest->start = position;
    return (smx_span){start, (size_t)(position - start)};
}

smx_span smx_libsvm_read_label(smx_record *rest)
{
    smx_record remainder = *rest;
    const smx_span token = read_token(&remainder);
    if (memchr(token.start, ':', token.length))
        return (smx_span){token.start, 0};
    *rest = remainder;
    return token;
}

bool smx_libsvm_read_pair(smx_record *rest, size_t *index, smx_span *value)
{
    do /* SVMlight's query identifier is not a feature */
        *value = read_token(rest);
    while (value->length > 4 && memcmp(value->start, "qid:", 4) == 0);
    size_t length = 0;
    for (*index = 0; length < value->length && smx_is_digit(value->start[length]); length++)
        *index =
            smx_min(*index * 10 + (size_t)(value->start[length] - '0'), SMX_MAX_SPARSE_COLUMNS);
    if (length == 0 || length + 1 >= value->length || value->start[length] != ':') {
        *index = SIZE_MAX;
        return value->length > 0;
    }
    *value = (smx_span){value->start + length + 1, value->length - length - 1};
    return true;
}

/* The first line that has more than a label decides. A multi-label is comma-separated integers. */
bool smx_is_libsvm(smx_cursor cursor)
{
    for (smx_record line; smx_read_record(&cursor, SMX_PLAIN_LINES, &line);) {
        smx_span value = smx_libsvm_read_label(&line);
        double number;
        if (strspn(value.start, "0123456789,") < value.length &&
            !smx_parse_number(value.start, value.length, '.', &number))
            return false;
        size_t pair_count = 0;
        for (size_t index; smx_libsvm_read_pair(&line, &index, &value); pair_count++)
            if (index == SIZE_MAX || !smx_parse_number(value.start, value.length, '.', &number))
                return false;
        if (pair_count > 0)
            return true;
    }
    return false;
}

smx_status smx_set_libsvm_columns(smx_schema *schema, size_t first, size_t last, smx_pool *pool,
                                  smx_error *error)
{
    constexpr size_t NAME_BUFFER_SIZE = 24;
    schema->first_index = first;
    schema->last_index = last;
    if (!schema->is_sparse && last >= SMX_MAX_COLUMNS)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "a LIBSVM file has the index %zu; the limit is %zu columns", last,
                        SMX_MAX_COLUMNS);
    schema->column_count = schema->is_sparse ? 2 : 1 + last + 1 - first;
    schema->types = SMX_ALLOCATE(pool, smx_column_type, schema->column_count);
    schema->header_cells = SMX_ALLOCATE(pool, const char *, schema->column_count);
    char *name = SMX_ALLOCATE(pool, char, NAME_BUFFER_SIZE * schema->column_count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    schema->types[0] = SMX_LABELS;
    schema->header_cells[0] = "label";
    for (size_t j = 1; j < schema->column_count; j++, name += NAME_BUFFER_SIZE) {
        snprintf(name, NAME_BUFFER_SIZE, "x%zu", first + j - 1);
        schema->header_cells[j] = schema->is_sparse ? SMX_SPARSE_COLUMN : name;
    }
    return SMX_OK;
}

smx_status smx_scan_libsvm_schema(smx_window *window, const smx_read_options *options,
                                  smx_pool *pool, smx_schema *schema, smx_error *error)
{
    const smx_cursor *cursor = &window->cursor;
    const size_t first_line = cursor->line,
                 start = window->stream.size ? smx_window_tell(window) : 0;
    if (window->stream.size == 0) {
        SMX_TRY(smx_stream_copy_to_disk(&window->stream, cursor->position,
                                        (size_t)(cursor->end - cursor->position), error));
        SMX_TRY(smx_window_seek(window, 0, error));
    }
    *schema = (smx_schema){.format = SMX_LIBSVM, .separator = SMX_PLAIN_LINES, .decimal = '.'};
    const bool needs_sparse =
        options->model ? options->model->terms != nullptr : options->text != nullptr;
    const bool allows_sparse = needs_sparse || (options->allow_documents && !options->model &&
                                                !options->columns && !options->categories);
    const size_t max_columns = allows_sparse ? SMX_MAX_SPARSE_COLUMNS : SMX_MAX_COLUMNS;
    size_t first = 1, last = 0, cell_count = 0;
    for (smx_record line;; schema->row_count++) {
        SMX_TRY(smx_window_read_record(window, SMX_PLAIN_LINES, &line, error));
        if (!line.start)
            break;
        smx_span value = smx_libsvm_read_label(&line);
        for (size_t index; smx_libsvm_read_pair(&line, &index, &value) && index != SIZE_MAX;) {
            first = smx_min(first, index);
            last = smx_max(last, index);
            cell_count++;
        }
        if (last >= max_columns)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "%s: line %zu has an index above the limit of %zu columns",
                            window->stream.name, line.line, max_columns);
    }
    schema->is_sparse = needs_sparse || (allows_sparse && last >= MIN_SPARSE_COLUMNS &&
                                         (double)cell_count <= MAX_SPARSE_DENSITY * (double)last *
                                                                   (double)schema->row_count);
    window->cursor.line = first_line;
    SMX_TRY(smx_window_seek(window, start, error));
    return smx_set_libsvm_columns(schema, first, last, pool, error);
}
