/* With fewer files than ranks, each file is split into byte ranges. A range may start inside a
 * quoted field, so each rank first scans its range. If the scanned ranges are not contiguous, or
 * the file is not seekable, one rank reads the whole file. */
#include "io/file/partition.h"

#include "data/group.h"

#include <sys/stat.h>
#include <unistd.h>

/* One rank's record boundaries. The fields are doubles, so that they can be gathered by a sum. */
typedef struct scanned_range {
    double start;
    double end; /* -1 if the range could not be split into records */
    double line_count;
} scanned_range;

/* The ranks that share a file. */
typedef struct rank_span {
    size_t first;
    size_t size;
    size_t index; /* this rank's index among them */
} rank_span;

static size_t compute_split_point(size_t length, size_t part_index, size_t part_count)
{
    return length / part_count * part_index + length % part_count * part_index / part_count;
}

/* Moves to the first line that starts at or after `offset`. */
static smx_status seek_line(smx_window *window, size_t offset, smx_error *error)
{
    SMX_TRY(smx_window_seek(window, offset - 1, error));
    for (smx_cursor *cursor = &window->cursor;;) {
        cursor->position += strcspn(cursor->position, "\r\n");
        if (cursor->is_final || cursor->end - cursor->position > 1) {
            cursor->position += (*cursor->position != '\0') +
                                (cursor->position[0] == '\r' && cursor->position[1] == '\n');
            return SMX_OK;
        }
        SMX_TRY(smx_window_refill(window, error));
    }
}

static smx_status scan_range(smx_file *file, rank_span ranks, scanned_range *range)
{
    smx_window *window = &file->window;
    const size_t data_start = smx_window_tell(window), length = window->stream.size - data_start;
    const size_t range_start = data_start + compute_split_point(length, ranks.index, ranks.size);
    const size_t range_end = data_start + compute_split_point(length, ranks.index + 1, ranks.size);
    if (range_start > data_start)
        SMX_TRY(seek_line(window, range_start, nullptr));
    range->start = (double)smx_window_tell(window);
    const size_t first_line = window->cursor.line;
    for (smx_record record = {.start = window->cursor.position};
         record.start && smx_window_tell(window) < range_end;)
        SMX_TRY(smx_window_read_record(window, file->schema.separator, &record, nullptr));
    range->end = (double)smx_window_tell(window);
    range->line_count = (double)(window->cursor.line - first_line);
    return SMX_OK;
}

/* Confines `file` to this rank's range. `*has_rows` is false if the rank has no range. */
static smx_status seek_range(smx_file *file, rank_span ranks, const scanned_range *ranges,
                             size_t line, bool *has_rows, smx_error *error)
{
    bool are_contiguous = ranges[ranks.size - 1].end >= 0;
    for (size_t i = 0; i + 1 < ranks.size; i++) {
        are_contiguous &= ranges[i].end == ranges[i + 1].start;
        line += i < ranks.index ? (size_t)ranges[i].line_count : 0;
    }
    *has_rows = are_contiguous || ranks.index == 0;
    file->end_offset = are_contiguous ? (size_t)ranges[ranks.index].end : SIZE_MAX;
    file->has_content |= ranks.index > 0;
    file->window.cursor.line = line;
    return smx_window_seek(&file->window, (size_t)ranges[ranks.index].start, error);
}

static smx_status open_range(const char *path, const smx_read_options *options, rank_span ranks,
                             scanned_range *ranges, smx_file *file, bool *has_rows,
                             smx_error *error)
{
    const smx_group *group = options->group;
    struct stat file_status;
    *has_rows =
        ranks.index == 0 ||
        (strcmp(path, "-") != 0 && (stat(path, &file_status) != 0 || S_ISREG(file_status.st_mode)));
    const smx_status open_status = *has_rows ? smx_file_open(file, path, options, error) : SMX_OK;
    SMX_TRY(smx_allreduce_status(group, open_status, error));

    const bool is_divisible = file->window.stream.size > 0 && !file->window.stream.is_copy &&
                              ranks.size > 1 && strcmp(path, "-") != 0;
    const bool needs_scan = is_divisible && !smx_file_is_npy(file);
    const size_t line = file->window.cursor.line;
    if (needs_scan && scan_range(file, ranks, &ranges[group->rank]) != SMX_OK)
        ranges[group->rank].end = -1;
    smx_group_sum(group, (double *)ranges, group->size * sizeof(scanned_range) / sizeof(double));

    *has_rows = is_divisible || ranks.index == 0;
    if (is_divisible && !needs_scan) {
        file->first_row = compute_split_point(file->npy.row_count, ranks.index, ranks.size);
        file->end_offset = compute_split_point(file->npy.row_count, ranks.index + 1, ranks.size);
    }
    return smx_allreduce_status(
        group,
        needs_scan ? seek_range(file, ranks, ranges + ranks.first, line, has_rows, error) : SMX_OK,
        error);
}

smx_status smx_open_partition(const char *const *paths, size_t path_count,
                              const smx_read_options *options, smx_partition *partition,
                              smx_file *file, smx_error *error)
{
    const smx_group *group = options->group;
    const size_t rank = smx_group_rank(group), size = smx_group_size(group);
    partition->first = compute_split_point(path_count, rank, size);
    partition->count = compute_split_point(path_count, rank + 1, size) - partition->first;
    if (path_count >= size)
        return smx_allreduce_status(
            group, smx_file_open(file, paths[partition->first], options, error), error);

    rank_span ranks = {};
    for (size_t other_rank = 0; other_rank < size; other_rank++) {
        ranks.first += compute_split_point(path_count, other_rank, size) < partition->first;
        ranks.size += compute_split_point(path_count, other_rank, size) == partition->first;
    }
    ranks.index = rank - ranks.first;
    smx_pool pool = {};
    scanned_range *ranges = SMX_ALLOCATE(&pool, scanned_range, size);
    bool has_rows = false;
    smx_status status = SMX_GROUP_POOL_STATUS(group, &pool, error);
    if (status == SMX_OK)
        status =
            open_range(paths[partition->first], options, ranks, ranges, file, &has_rows, error);
    partition->count = has_rows;
    smx_pool_free(&pool);
    return status;
}

/* Collective: counts the ranks on this host. */
static smx_status count_local_ranks(const smx_group *group, size_t *count, smx_error *error)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    smx_dictionary local = {}, global = {};
    smx_status status = smx_allreduce_status(
        group, smx_dictionary_add(&local, smx_span_of(host), 1, nullptr, error), error);
    if (status == SMX_OK)
        status = smx_dictionary_allgather(&local, group, &global, error);
    if (status == SMX_OK)
        *count = smx_dictionary_get_entry(&global, smx_dictionary_find(&global, smx_span_of(host)))
                     ->count;
    smx_dictionary_free(&local);
    smx_dictionary_free(&global);
    return status;
}

smx_status smx_compute_row_budget(const smx_read_options *options, size_t *budget, smx_error *error)
{
    size_t local_rank_count = 1;
    if (!options->memory && options->group)
        SMX_TRY(count_local_ranks(options->group, &local_rank_count, error));
    const size_t memory =
        options->memory ? options->memory : smx_memory_limit() / local_rank_count / 4 * 3;
    *budget = memory / 2; /* the other half is for the reader's buffers and the fit */
    return SMX_OK;
}
