#include "io/load/row_store.h"

#include "base/arrays.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

constexpr size_t CHUNK_CELLS = 1 << 13;

typedef struct line_mark {
    size_t row;
    size_t line;
} line_mark;

static size_t get_cell_size(const smx_row_store *store)
{
    return store->is_float ? sizeof(float) : sizeof(double);
}

static size_t get_row_size(const smx_row_store *store)
{
    return store->width * get_cell_size(store);
}

static smx_file_segment *get_last_segment(const smx_row_store *store)
{
    return (smx_file_segment *)smx_buffer_end(&store->segments) - 1;
}

/* Converts the stored floats to doubles, which are spilled if `store->is_on_disk`. */
static smx_status convert_to_doubles(smx_row_store *store, smx_error *error)
{
    if (!store->is_float)
        return SMX_OK;
    smx_spool floats = store->x;
    store->x = (smx_spool){};
    store->is_float = false;
    smx_status status = store->is_on_disk ? smx_spool_spill(&store->x, error) : SMX_OK;
    const size_t cells = floats.size / sizeof(float);
    for (size_t done_count = 0; done_count < cells && status == SMX_OK; done_count += CHUNK_CELLS) {
        double doubles[CHUNK_CELLS];
        const size_t count = smx_min(CHUNK_CELLS, cells - done_count);
        smx_widen(doubles, (const float *)floats.buffer.bytes + done_count, count);
        status = smx_spool_append(&store->x, doubles, count * sizeof *doubles, error);
    }
    smx_spool_free(&floats);
    return status;
}

smx_status smx_store_spill_if_full(smx_row_store *store, size_t extra_size, smx_error *error)
{
    const size_t used_size = store->x.size + store->labels.size + store->weights.size +
                             store->group_keys.size + store->lines.size;
    if (store->is_on_disk || store->mapped_cells ||
        (used_size <= store->budget && extra_size <= store->budget - used_size))
        return SMX_OK;
    store->is_on_disk = true;
    SMX_TRY(convert_to_doubles(store, error));
    SMX_TRY(smx_spool_spill(&store->x, error));
    SMX_TRY(smx_spool_spill(&store->labels, error));
    SMX_TRY(smx_spool_spill(&store->weights, error));
    SMX_TRY(smx_spool_spill(&store->group_keys, error));
    return smx_spool_spill(&store->lines, error);
}

/* The mapping is private, so that columns can be removed in place. If mmap() fails, the caller
 * reads the file. */
static void map_file(smx_row_store *store, const smx_file *file)
{
    const smx_npy *npy = &file->npy;
    const size_t size = npy->data_offset + file->end_offset * get_row_size(store);
    void *bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, npy->descriptor, 0);
    if (bytes == MAP_FAILED)
        return;
    store->mapping = (smx_byte_buffer){bytes, size, size};
    store->mapped_cells = (char *)bytes + npy->data_offset + file->first_row * get_row_size(store);
}

smx_status smx_store_begin_file(smx_row_store *store, const smx_file *file,
                                const smx_column_list *features, bool is_only_file,
                                bool is_transformed, smx_error *error)
{
    if (store->is_float &&
        (!smx_file_is_npy(file) || is_transformed || !smx_npy_fits_floats(&file->npy))) {
        SMX_TRY(smx_store_spill_if_full(store, smx_multiply_sizes(store->x.size, 2), error));
        SMX_TRY(convert_to_doubles(store, error));
    }
    const smx_file_segment new_segment = {
        .name = smx_copy_span(&store->pool, smx_span_of(file->name)),
        .first_row = store->row_count,
        .offset = store->x.size / get_row_size(store),
        .columns = SMX_ALLOCATE(&store->pool, size_t, store->width)};
    SMX_TRY(SMX_POOL_STATUS(&store->pool, error));
    SMX_TRY(smx_buffer_append(&store->segments, &new_segment, sizeof new_segment, error));
    store->next_line = 0;
    if (!smx_file_is_npy(file) || is_transformed)
        return SMX_OK;

    const size_t max_row_size = get_row_size(store) + sizeof(int) + sizeof(double);
    SMX_TRY(smx_store_spill_if_full(
        store, smx_multiply_sizes(file->end_offset - file->first_row, max_row_size), error));
    smx_file_segment *segment = get_last_segment(store);
    const int descriptor = store->is_on_disk ? fcntl(file->npy.descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (descriptor >= 0) {
        segment->npy = file->npy;
        segment->npy.name = segment->name;
        segment->npy.descriptor = descriptor;
        segment->offset = file->first_row;
        memcpy(segment->columns, features->columns, store->width * sizeof *segment->columns);
    } else if (is_only_file && !store->is_on_disk &&
               smx_npy_is_matrix_of(&file->npy, features->columns, features->count,
                                    get_cell_size(store))) {
        map_file(store, file);
    }
    return SMX_OK;
}

smx_status smx_store_reserve(smx_row_store *store, size_t row_count, double **x, smx_error *error)
{
    *x = nullptr;
    if (store->mapped_cells)
        return SMX_OK;
    SMX_TRY(smx_store_spill_if_full(store, row_count * get_row_size(store), error));
    SMX_TRY(smx_buffer_reserve(&store->x.buffer, row_count * get_row_size(store), error));
    if (store->is_float)
        SMX_TRY(
            smx_buffer_reserve(&store->parse_buffer, row_count * store->width * sizeof **x, error));
    *x = store->is_float ? store->parse_buffer.bytes : smx_buffer_end(&store->x.buffer);
    return SMX_OK;
}

smx_status smx_store_commit(smx_row_store *store, const smx_file *file, smx_error *error)
{
    for (size_t i = 0; i < file->row_count; i++) {
        const line_mark mark = {store->row_count + i, smx_file_get_line(file, i)};
        if (mark.line != store->next_line)
            SMX_TRY(smx_spool_append(&store->lines, &mark, sizeof mark, error));
        store->next_line = mark.line + 1;
    }
    store->row_count += file->row_count;
    if (store->mapped_cells || get_last_segment(store)->npy.name)
        return SMX_OK;
    const double *const parsed = store->parse_buffer.bytes;
    float *const floats = smx_buffer_end(&store->x.buffer);
    for (size_t i = 0; store->is_float && i < file->row_count * store->width; i++)
        floats[i] = (float)parsed[i];
    return smx_spool_commit(&store->x, file->row_count * get_row_size(store), error);
}

void *smx_store_get_cells(const smx_row_store *store, size_t row)
{
    return (char *)(store->mapped_cells ? store->mapped_cells : store->x.buffer.bytes) +
           row * get_row_size(store);
}

static double decode_cell(const smx_row_store *store, size_t column, double cell)
{
    return store->vocabulary ? smx_decode_cell(&store->vocabulary->columns[column], cell) : cell;
}

static void keep_float_columns(const smx_row_store *store, float *cells)
{
    const smx_column_list kept = store->kept;
    float *destination = cells;
    for (size_t i = 0; i < store->row_count; i++, cells += store->width)
        for (size_t j = 0; j < kept.count; j++)
            *destination++ = (float)decode_cell(store, kept.columns[j], cells[kept.columns[j]]);
}

/* Copies and decodes the kept columns. `destination` may equal `source`. */
static void keep_columns(const smx_row_store *store, const double *source, size_t row_count,
                         double *destination)
{
    const smx_column_list kept = store->kept;
    for (size_t i = 0; i < row_count; i++, source += store->width)
        for (size_t j = 0; j < kept.count; j++)
            *destination++ = decode_cell(store, kept.columns[j], source[kept.columns[j]]);
}

static void map_labels(const int *classes, int *labels, size_t count)
{
    for (size_t i = 0; classes && i < count; i++)
        labels[i] = classes[labels[i]];
}

void smx_store_finish(smx_row_store *store, smx_column_list kept, const smx_vocabulary *vocabulary,
                      const int *classes)
{
    for (size_t j = 0; vocabulary && j < kept.count; j++)
        if (vocabulary->columns[kept.columns[j]].spellings.size > 0 ||
            vocabulary->columns[kept.columns[j]].is_checkbox)
            store->vocabulary = vocabulary;
    if (kept.count < store->width || store->vocabulary)
        store->kept = kept;
    free(store->parse_buffer.bytes);
    store->parse_buffer = (smx_byte_buffer){};
    if (store->is_on_disk) {
        store->classes = classes;
        return;
    }
    if (store->kept.columns && store->row_count > 0) {
        void *const cells = smx_store_get_cells(store, 0);
        if (store->is_float)
            keep_float_columns(store, cells);
        else
            keep_columns(store, cells, store->row_count, cells);
    }
    store->kept = (smx_column_list){};
    store->width = kept.count;
    map_labels(classes, store->labels.buffer.bytes, store->labels.size / sizeof(int));
}

static const smx_file_segment *find_segment(const smx_row_store *store, size_t row)
{
    const smx_file_segment *segment = get_last_segment(store);
    while (segment->first_row > row)
        segment--;
    return segment;
}

static smx_status read_stored_rows(const smx_row_store *store, size_t first, size_t count,
                                   double *x, smx_error *error)
{
    if (count > 0 && !store->is_on_disk) {
        if (store->is_float)
            smx_widen(x, smx_store_get_cells(store, first), count * store->width);
        else
            memcpy(x, smx_store_get_cells(store, first), count * get_row_size(store));
        return SMX_OK;
    }
    for (size_t end = first + count; end > first;) {
        const smx_file_segment *segment = find_segment(store, end - 1);
        const size_t start = smx_max(first, segment->first_row),
                     offset = segment->offset + start - segment->first_row;
        double *const destination = x + (start - first) * store->width;
        SMX_TRY(segment->npy.name
                    ? smx_npy_read(&segment->npy, offset, end - start, segment->columns,
                                   store->width, destination, error)
                    : smx_spool_read(&store->x, offset * get_row_size(store),
                                     (end - start) * get_row_size(store), destination, error));
        end = start;
    }
    return SMX_OK;
}

static smx_status read_kept_columns(const smx_row_store *store, size_t first, size_t count,
                                    double *x, smx_error *error)
{
    const size_t chunk_rows = CHUNK_CELLS / store->width + 1;
    double *stored = malloc(chunk_rows * get_row_size(store));
    smx_status status =
        stored ? SMX_OK : SMX_OUT_OF_MEMORY(error, chunk_rows * get_row_size(store));
    for (size_t done_count = 0; done_count < count && status == SMX_OK; done_count += chunk_rows) {
        const size_t row_count = smx_min(chunk_rows, count - done_count);
        status = read_stored_rows(store, first + done_count, row_count, stored, error);
        if (status == SMX_OK)
            keep_columns(store, stored, row_count, x + done_count * store->kept.count);
    }
    free(stored);
    return status;
}

smx_status smx_store_read(void *context, size_t first, size_t count, double *x, int *labels,
                          double *weights, smx_error *error)
{
    const smx_row_store *store = context;
    if (first > store->row_count || count > store->row_count - first)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`first` is %zu and `count` is %zu, but the table has %zu rows", first,
                        count, store->row_count);
    if (x)
        SMX_TRY((store->kept.columns ? read_kept_columns : read_stored_rows)(store, first, count, x,
                                                                             error));
    if (labels && store->labels.size > 0) {
        SMX_TRY(smx_spool_read(&store->labels, (store->label_offset + first) * sizeof *labels,
                               count * sizeof *labels, labels, error));
        map_labels(store->classes, labels, count);
    }
    if (weights && store->weights.size > 0)
        SMX_TRY(smx_spool_read(&store->weights, first * sizeof *weights, count * sizeof *weights,
                               weights, error));
    return SMX_OK;
}

size_t smx_store_get_line(const smx_row_store *store, size_t row, const char **name)
{
    *name = find_segment(store, row)->name;
    size_t line = 0;
    for (size_t low = 0, high = store->lines.size / sizeof(line_mark); low < high;) {
        const size_t middle = (low + high) / 2;
        line_mark mark;
        if (smx_spool_read(&store->lines, middle * sizeof mark, sizeof mark, &mark, nullptr) !=
            SMX_OK)
            return 0;
        if (mark.row > row) {
            high = middle;
        } else {
            low = middle + 1;
            line = mark.line + row - mark.row;
        }
    }
    return line;
}

void smx_store_free(smx_row_store *store)
{
    smx_file_segment *segments = store->segments.bytes;
    for (size_t i = 0; i < store->segments.size / sizeof *segments; i++)
        smx_npy_close(&segments[i].npy);
    free(segments);
    free(store->parse_buffer.bytes);
    if (store->mapped_cells)
        munmap(store->mapping.bytes, store->mapping.size);
    smx_spool_free(&store->x);
    smx_spool_free(&store->labels);
    smx_spool_free(&store->weights);
    smx_spool_free(&store->group_keys);
    smx_spool_free(&store->lines);
    smx_pool_free(&store->pool);
}
