#include "io/npy/npy.h"

#include "base/number.h"
#include "io/bytes/limits.h"
#include "io/bytes/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <semimix/table.h>
#include <stdlib.h>
#include <unistd.h>
#include <utf8proc.h>

constexpr size_t MAX_HEADER_BYTES = 10000; /* the limit in numpy.load */
constexpr size_t MAX_TEXT_LENGTH = 10000;
constexpr size_t CHUNK_BYTES = 1 << 17;

/* Returns the text of the value of `key` in `header`, a Python dictionary literal, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *position = strstr(header, key);
    return position && (position = strchr(position, ':')) ? position + 1 + strspn(position + 1, " ")
                                                          : "";
}

static bool parse_type(smx_npy *npy, const char *text)
{
    if (strlen(text) < 5 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1]))
        return false;
    npy->is_byte_swapped = text[1] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    npy->type = text[2];
    const size_t size = strtoul(text + 3, nullptr, 10);
    npy->cell_size = npy->type == 'U' ? smx_multiply_sizes(size, sizeof(int32_t)) : size;
    if (smx_npy_has_text(npy))
        return size > 0 && size <= MAX_TEXT_LENGTH;
    if (npy->type == 'f')
        return size == 4 || size == 8;
    return strchr("iub", npy->type) && (size == 1 || size == 2 || size == 4 || size == 8);
}

/* Returns the number of dimensions, or 0 if the text is not a shape. */
static size_t parse_shape(smx_npy *npy, const char *text)
{
    if (*text++ != '(')
        return 0;
    size_t dimension_count = 0;
    npy->column_count = 1;
    for (char *end; smx_is_digit(*text); text = end + strspn(end, "L, "))
        if (ckd_add(dimension_count++ == 0 ? &npy->row_count : &npy->column_count,
                    strtoull(text, &end, 10), 0))
            return 0;
    return *text == ')' ? dimension_count : 0;
}

static smx_status parse_header(smx_npy *npy, const char *header, smx_error *error)
{
    const char *const type = find_value(header, "descr");
    const char *const order = find_value(header, "fortran_order");
    const size_t dimension_count = parse_shape(npy, find_value(header, "shape"));
    npy->is_fortran_order = *order == 'T';
    if (!*type || (*order != 'T' && *order != 'F'))
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "%s: the .npy header has no valid 'descr' or 'fortran_order'; save it again",
            npy->name);
    if (!parse_type(npy, type))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s: unsupported dtype %s; save it with astype(float), or astype(str) "
                        "for labels",
                        npy->name, SMX_ESCAPE_SPAN(((smx_span){type, strcspn(type, ",")})));
    if (dimension_count != 1 && dimension_count != 2)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s has %zu dimensions; expected 1 or 2 (rows by columns)", npy->name,
                        dimension_count);
    if (npy->column_count == 0 || npy->column_count > SMX_MAX_COLUMNS)
        return SMX_FAIL(error, SMX_BAD_DATA, "%s has %zu columns; expected 1 to %zu", npy->name,
                        npy->column_count, SMX_MAX_COLUMNS);
    return SMX_OK;
}

static smx_status read_header(smx_npy *npy, size_t file_size, smx_error *error)
{
    uint8_t preamble[12]; /* the magic number, the version and a 2- or 4-byte header length */
    SMX_TRY(smx_read_at(npy->descriptor, npy->name, 0, sizeof preamble, preamble, error));
    const size_t version = preamble[6], offset = version == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = offset; i-- > 8;)
        length = length << 8 | preamble[i];
    if (version < 1 || version > 3 || length > MAX_HEADER_BYTES)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s: the .npy header has version %zu and length %zu; expected version 1 to "
                        "3 and at most %zu bytes",
                        npy->name, version, length, MAX_HEADER_BYTES);
    char header[MAX_HEADER_BYTES + 1] = "";
    SMX_TRY(smx_read_at(npy->descriptor, npy->name, offset, length, header, error));
    SMX_TRY(parse_header(npy, header, error));

    npy->data_offset = offset + length;
    const size_t expected_size =
        smx_multiply_sizes(npy->row_count, smx_multiply_sizes(npy->column_count, npy->cell_size));
    const size_t actual_size = file_size - npy->data_offset;
    if (expected_size != actual_size)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "%s is %s: it has %zu bytes of data; expected %zu for %zu rows of %zu "
                        "columns; save it again",
                        npy->name, expected_size > actual_size ? "truncated" : "too long",
                        actual_size, expected_size, npy->row_count, npy->column_count);
    return SMX_OK;
}

smx_status smx_npy_open(smx_npy *npy, smx_stream *stream, smx_error *error)
{
    if (stream->size == 0)
        SMX_TRY(smx_stream_copy_to_disk(stream, "", 0, error));
    npy->descriptor = fcntl(stream->descriptor, F_DUPFD_CLOEXEC, 0);
    npy->name = npy->descriptor >= 0 ? stream->name : nullptr;
    if (!npy->name)
        return SMX_FAIL(error, SMX_IO_ERROR, "cannot read %s: %s", stream->name, strerror(errno));
    return read_header(npy, stream->size, error);
}

bool smx_npy_has_text(const smx_npy *npy)
{
    return npy->type == 'U' || npy->type == 'S';
}

static bool is_in_order(const smx_npy *npy, const size_t *columns, size_t width)
{
    for (size_t j = 0; j < width; j++)
        if (columns[j] != j)
            return false;
    return width == npy->column_count && !npy->is_fortran_order;
}

bool smx_npy_is_matrix_of(const smx_npy *npy, const size_t *columns, size_t width, size_t cell_size)
{
    return is_in_order(npy, columns, width) && npy->type == 'f' && npy->cell_size == cell_size &&
           !npy->is_byte_swapped && npy->data_offset % cell_size == 0;
}

bool smx_npy_fits_floats(const smx_npy *npy)
{
    return npy->cell_size <= (npy->type == 'f' ? sizeof(float) : sizeof(int16_t));
}

static smx_status read_cells(const smx_npy *npy, size_t first, size_t count, void *cells,
                             smx_error *error)
{
    const size_t size = count * npy->cell_size;
    SMX_TRY(smx_read_at(npy->descriptor, npy->name, npy->data_offset + first * npy->cell_size, size,
                        cells, error));
    const size_t word_size = npy->type == 'U'   ? sizeof(int32_t)
                             : npy->type == 'S' ? 1
                                                : npy->cell_size;
    for (char *position = cells; npy->is_byte_swapped && position < (char *)cells + size;
         position += word_size)
        for (char *low = position, *high = position + word_size - 1; low < high; low++, high--) {
            const char byte = *low;
            *low = *high;
            *high = byte;
        }
    return SMX_OK;
}

/* Converts `count` cells, `stride` apart, to one column of `x`, which has `width` columns. */
static void convert_cells(const smx_npy *npy, const void *cells, size_t stride, size_t count,
                          double *x, size_t width)
{
#define CONVERT(letter, type)                                                                      \
    if (kind == (letter) && npy->cell_size == sizeof(type))                                        \
        for (size_t i = 0; i < count; i++)                                                         \
    x[i * width] = (double)((const type *)cells)[i * stride]

    const int kind = npy->type == 'b' ? 'u' : npy->type;
    CONVERT('f', double);
    CONVERT('f', float);
    CONVERT('i', int64_t);
    CONVERT('i', int32_t);
    CONVERT('i', int16_t);
    CONVERT('i', int8_t);
    CONVERT('u', uint64_t);
    CONVERT('u', uint32_t);
    CONVERT('u', uint16_t);
    CONVERT('u', uint8_t);
#undef CONVERT
}

static smx_status read_chunk(const smx_npy *npy, size_t first, size_t count, const size_t *columns,
                             size_t width, char *cells, double *x, smx_error *error)
{
    if (!npy->is_fortran_order) {
        SMX_TRY(
            read_cells(npy, first * npy->column_count, count * npy->column_count, cells, error));
        if (is_in_order(npy, columns, width)) {
            convert_cells(npy, cells, 1, count * npy->column_count, x, 1);
            return SMX_OK;
        }
    }
    for (size_t j = 0; j < width; j++) {
        if (columns[j] == SMX_NO_COLUMN) {
            for (size_t i = 0; i < count; i++)
                x[i * width + j] = NAN;
        } else if (npy->is_fortran_order) {
            SMX_TRY(read_cells(npy, columns[j] * npy->row_count + first, count, cells, error));
            convert_cells(npy, cells, 1, count, x + j, width);
        } else {
            convert_cells(npy, cells + columns[j] * npy->cell_size, npy->column_count, count, x + j,
                          width);
        }
    }
    return SMX_OK;
}

smx_status smx_npy_read(const smx_npy *npy, size_t first, size_t count, const size_t *columns,
                        size_t width, double *x, smx_error *error)
{
    if (smx_npy_is_matrix_of(npy, columns, width, sizeof *x))
        return read_cells(npy, first * width, count * width, x, error);
    const size_t row_size = npy->cell_size * (npy->is_fortran_order ? 1 : npy->column_count);
    const size_t chunk_rows =
        CHUNK_BYTES / (npy->is_fortran_order ? 32 : npy->column_count * sizeof(double)) + 1;
    char *cells = malloc(chunk_rows * row_size);
    smx_status status = cells ? SMX_OK : SMX_OUT_OF_MEMORY(error, chunk_rows * row_size);
    for (size_t done_count = 0; done_count < count && status == SMX_OK; done_count += chunk_rows)
        status = read_chunk(npy, first + done_count, smx_min(chunk_rows, count - done_count),
                            columns, width, cells, x + done_count * width, error);
    free(cells);
    return status;
}

smx_status smx_npy_read_text(const smx_npy *npy, size_t first, size_t count, smx_byte_buffer *text,
                             smx_error *error)
{
    /* The raw cells are read after the `text_size` bytes reserved for their UTF-8, which is never
     * longer. */
    const size_t text_size = smx_round_up(count * (npy->cell_size + 1), sizeof(int32_t));
    text->size = 0;
    SMX_TRY(smx_buffer_reserve(text, 2 * text_size, error));
    char *end = text->bytes, *cell = end + text_size;
    SMX_TRY(read_cells(npy, first, count, cell, error));
    for (size_t i = 0; i < count; i++, cell += npy->cell_size) {
        const int32_t *const codes = (const void *)cell;
        if (npy->type == 'S')
            end = mempcpy(end, cell, strnlen(cell, npy->cell_size));
        for (size_t j = 0; npy->type == 'U' && j < npy->cell_size / sizeof *codes && codes[j]; j++)
            end += utf8proc_encode_char(codes[j], (uint8_t *)end);
        *end++ = '\0';
    }
    return SMX_OK;
}

void smx_npy_close(smx_npy *npy)
{
    if (npy->name)
        close(npy->descriptor);
    npy->name = nullptr;
}
