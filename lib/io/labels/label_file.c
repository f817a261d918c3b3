/* The reader of a separate label file: lines of text, or a .npy vector. */
#include "base/number.h"
#include "io/bytes/output.h"
#include "io/file/file.h"
#include "io/labels/labels.h"

#include <stdlib.h>

constexpr size_t CHUNK_ROWS = 4096;
constexpr int CODE_CACHE_SIZE = 256;

typedef struct label_file {
    smx_window window;
    smx_npy npy;
    smx_byte_buffer text;
    smx_dictionary *spellings;
    smx_spool *indices;
    size_t first_row, row_count, total_row_count;
    int code_cache[CODE_CACHE_SIZE]; /* per integer label: 1 + its spelling index, or 0 */
    bool has_sets;
    bool counts_lines; /* only rank 0 keeps counts, as every rank reads all the lines */
} label_file;

static smx_status report_count_mismatch(const label_file *file, size_t label_count,
                                        smx_error *error)
{
    return SMX_FAIL(error, SMX_BAD_DATA,
                    "%s has %zu labels, but the table has %zu rows; give one for each row%s",
                    file->window.stream.name, label_count, file->total_row_count,
                    label_count == file->total_row_count + 1 && !file->window.stream.is_npy
                        ? ", and delete line 1 if it is a header"
                        : "");
}

/* Formatting a number costs more than fitting its row, so the indices of small integers are cached.
 */
static smx_status intern_number(label_file *file, double value, int *spelling_index,
                                smx_error *error)
{
    const bool is_cacheable = value >= 0 && value < CODE_CACHE_SIZE && value == (int)value;
    if (is_cacheable && file->code_cache[(int)value]) {
        *spelling_index = file->code_cache[(int)value] - 1;
        smx_dictionary_get_entry(file->spellings, (size_t)*spelling_index)->count++;
        return SMX_OK;
    }
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    const smx_span label = {buffer, smx_format_number(value, buffer)};
    SMX_TRY(smx_intern_label(file->spellings, label, file->npy.name, spelling_index, error));
    if (is_cacheable)
        file->code_cache[(int)value] = *spelling_index + 1;
    return SMX_OK;
}

static smx_status read_npy_chunk(label_file *file, size_t first, size_t count, smx_error *error)
{
    double values[CHUNK_ROWS];
    int indices[CHUNK_ROWS];
    const bool has_text = smx_npy_has_text(&file->npy);
    SMX_TRY(has_text ? smx_npy_read_text(&file->npy, first, count, &file->text, error)
                     : smx_npy_read(&file->npy, first, count, (size_t[]){0}, 1, values, error));
    const char *next = file->text.bytes;
    for (size_t i = 0; !has_text && i < count; i++)
        SMX_TRY(intern_number(file, values[i], &indices[i], error));
    for (size_t i = 0; has_text && i < count; i++) {
        const smx_span label = smx_span_of(next);
        next = label.start + label.length + 1;
        SMX_TRY(smx_intern_label(file->spellings, label, file->npy.name, &indices[i], error));
    }
    return smx_spool_append(file->indices, indices, count * sizeof *indices, error);
}

static smx_status read_npy(label_file *file, smx_error *error)
{
    SMX_TRY(smx_npy_open(&file->npy, &file->window.stream, error));
    if (file->npy.column_count != 1)
        return SMX_FAIL(error, SMX_BAD_DATA, "%s has %zu columns; expected 1 column of labels",
                        file->npy.name, file->npy.column_count);
    if (file->npy.row_count != file->total_row_count)
        return report_count_mismatch(file, file->npy.row_count, error);
    for (size_t done = 0; done < file->row_count; done += CHUNK_ROWS)
        SMX_TRY(read_npy_chunk(file, file->first_row + done,
                               smx_min(CHUNK_ROWS, file->row_count - done), error));
    return SMX_OK;
}

/* Line 1 is a header if there is one line too many and its text does not recur. Blank lines are
 * unlabelled rows, but trailing ones may be surplus. */
static smx_status detect_header(const label_file *file, size_t line_count,
                                size_t last_nonblank_line, size_t *skip_count, smx_error *error)
{
    const bool is_first_unique =
        line_count > 0 && smx_dictionary_get_entry(file->spellings, 0)->count == 1;
    const bool fits_without_header =
        last_nonblank_line <= file->total_row_count && file->total_row_count <= line_count;
    const bool fits_with_header = is_first_unique &&
                                  last_nonblank_line <= file->total_row_count + 1 &&
                                  file->total_row_count < line_count;
    if (fits_with_header && fits_without_header)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s: line 1 could be a header or a label; delete it if it is a header, or "
                        "else delete the trailing blank lines",
                        file->window.stream.name);
    if (!fits_with_header && !fits_without_header)
        return report_count_mismatch(file, line_count, error);
    if (fits_with_header)
        smx_dictionary_get_entry(file->spellings, 0)->count = 0;
    *skip_count = fits_with_header;
    return SMX_OK;
}

static bool has_separator(const smx_field *field)
{
    const smx_span text = field->text;
    return !field->is_quoted &&
           (memchr(text.start, ',', text.length) || memchr(text.start, ';', text.length) ||
            memchr(text.start, '\t', text.length));
}

static smx_status read_lines(label_file *file, size_t *skip_count, smx_error *error)
{
    const char *const name = file->window.stream.name;
    size_t line_count = 0, last_nonblank_line = 0, separated_line_count = 0;
    for (;; line_count++) {
        smx_record line;
        SMX_TRY(smx_window_read_record(&file->window, '\n', &line, error));
        if (!line.start)
            break;
        last_nonblank_line = line.end > line.start ? line_count + 1 : last_nonblank_line;
        if (line.end == line.start && line_count > file->total_row_count)
            continue;
        smx_field field;
        smx_read_field(line.start, line.end, '\n', &field);
        if (field.is_malformed)
            return SMX_FAIL(
                error, SMX_BAD_DATA,
                "%s: line %zu: text follows a closing quote; expected one label on each line", name,
                line.line);
        separated_line_count += has_separator(&field);
        int spelling_index;
        SMX_TRY(smx_intern_label(file->spellings, smx_unescape_formula(smx_unquote(&field)), name,
                                 &spelling_index, error));
        if (line_count >= file->first_row && line_count <= file->first_row + file->row_count)
            SMX_TRY(smx_spool_append(file->indices, &spelling_index, sizeof spelling_index, error));
    }
    if (separated_line_count > 1 && separated_line_count == last_nonblank_line && !file->has_sets)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s has several columns on each line; expected 1 column of labels; remove "
                        "any index, or "
                        "quote labels that contain a separator",
                        name);
    SMX_TRY(detect_header(file, line_count, last_nonblank_line, skip_count, error));
    for (size_t i = 0; !file->counts_lines && i < file->spellings->size; i++)
        smx_dictionary_get_entry(file->spellings, i)->count = 0;
    return SMX_OK;
}

smx_status smx_read_label_file(const smx_read_options *options, size_t first, size_t count,
                               size_t total_row_count, smx_dictionary *spellings,
                               smx_spool *indices, size_t *skip_count, smx_error *error)
{
    label_file file = {.spellings = spellings,
                       .indices = indices,
                       .first_row = first,
                       .row_count = count,
                       .total_row_count = total_row_count,
                       .has_sets = options->label_sets != nullptr,
                       .counts_lines = !options->group || options->group->rank == 0};
    smx_status status =
        smx_stream_open(&file.window.stream, options->labels_from,
                        SMX_PRINTABLE(options->labels_from), options->encoding, error);
    if (status == SMX_OK)
        status = file.window.stream.is_npy ? read_npy(&file, error)
                                           : read_lines(&file, skip_count, error);
    smx_window_close(&file.window);
    smx_npy_close(&file.npy);
    free(file.text.bytes);
    return status;
}
