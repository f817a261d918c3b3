#include "data/profile.h"

#include "base/threads.h"
#include "data/subset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sums of squares of larger cells could overflow. */
constexpr double MAX_MAGNITUDE = 1e100;

/* The rows are counted in slices that do not depend on the number of threads. */
constexpr size_t MAX_SLICES = 8;
constexpr size_t MIN_SLICE_ROWS = 2048;
constexpr size_t MIN_SLICE_CELLS = 1 << 17;

constexpr size_t BLOCK_CELLS = 1 << 15; /* so that fetched rows stay in the cache */

/* Column hashes are first compared after this many rows of a slice, when most already differ. */
constexpr size_t MIN_HASHED_ROWS = 64;

typedef struct stratum_count {
    double row_count;
    double weight;
} stratum_count;

typedef struct slice_profile {
    const smx_rows *rows;
    /* then one entry that counts all rows, and unlabelled rows in `weight` */
    stratum_count *strata;
    smx_column_profile *columns;
    uint64_t *hashes;
    uint64_t *sorted_hashes; /* scratch copy of `hashes` */
    size_t hashed_row_count; /* included in `hashes` */
    double *lower_limits;    /* a cell strictly between the limits is not an extreme */
    double *upper_limits;
    size_t first;
    size_t end;
    smx_status status;
    bool labelled_only;
    bool are_hashes_distinct; /* further rows then need no hashing */
    smx_error error;
} slice_profile;

/* Returns the entry for `value`, inserting an empty one if necessary, or NULL if it is not among
 * the extremes. */
static smx_extreme *find_extreme(smx_extreme *extremes, double value)
{
    if (value < extremes[SMX_MAX_OUTLIER_CELLS].value)
        return nullptr;
    size_t index = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < SMX_MAX_OUTLIER_CELLS;
         i++) /* branch-free, as tied cells are unpredictable */
        index += extremes[i].value > value;
    if (extremes[index].value < value) {
        memmove(extremes + index + 1, extremes + index,
                (SMX_MAX_OUTLIER_CELLS - index) * sizeof *extremes);
        extremes[index] = (smx_extreme){.value = value, .label = SMX_UNLABELLED};
    }
    return &extremes[index];
}

static void merge_extreme(smx_extreme *total, const smx_extreme *part)
{
    if (part->labelled_count > 0)
        total->label =
            total->labelled_count == 0 || total->label == part->label ? part->label : SMX_MIXED;
    total->row_hash =
        total->cell_count == 0 || total->row_hash == part->row_hash ? part->row_hash : SMX_MIXED;
    total->cell_count += part->cell_count;
    total->labelled_count += part->labelled_count;
}

static void clear_extremes(smx_column_profile *column)
{
    for (size_t i = 0; i <= SMX_MAX_OUTLIER_CELLS; i++)
        column->extremes[0][i] = column->extremes[1][i] = (smx_extreme){.value = -INFINITY};
}

/* Whether every cell of `row` is observed and within the limits. Branch-free, so it vectorises. */
static bool is_within_limits(const slice_profile *profile, const double *row)
{
    const double *lower = profile->lower_limits, *upper = profile->upper_limits;
    const size_t d = profile->rows->feature_count;
    double inside_count = 0;
#pragma omp simd reduction(+ : inside_count)
    for (size_t j = 0; j < d; j++)
        inside_count += ((row[j] > lower[j]) & (row[j] < upper[j])) ? 1.0 : 0.0;
    return inside_count == (double)d;
}

static smx_status record_extreme_cells(const slice_profile *profile, const double *row,
                                       size_t row_index, int label, smx_error *error)
{
    const size_t d = profile->rows->feature_count;
    smx_extreme entry = {.cell_count = 1,
                         .labelled_count = label != SMX_UNLABELLED,
                         .label = label,
                         .row_hash = SMX_MIXED};
    for (size_t j = 0; j < d; j++) {
        const double cell = row[j] + 0.0; /* −0 becomes 0 */
        smx_column_profile *column = &profile->columns[j];
        if ((cell > profile->lower_limits[j]) & (cell < profile->upper_limits[j]))
            continue;
        /* Many zeros are neither outliers nor a code, so their exact count does not matter. */
        if (cell == 0 && column->extremes[0][0].value == 0 &&
            column->extremes[0][0].cell_count > SMX_MAX_OUTLIER_CELLS)
            continue;
        if (isnan(cell)) {
            column->observed_count--;
        } else if (fabs(cell) > MAX_MAGNITUDE) {
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "row %zu, feature %zu: %g is too large to fit; correct it, or "
                            "rescale the column",
                            row_index + 1, j + 1, cell);
        } else {
            for (size_t side = 0; side < 2; side++) {
                smx_extreme *extreme = find_extreme(column->extremes[side], side ? cell : -cell);
                /* The row is hashed on demand. With one column, equal rows are no evidence. */
                if (extreme && extreme->row_hash != SMX_MIXED && entry.row_hash == SMX_MIXED)
                    entry.row_hash =
                        d > 1 ? (double)(smx_hash_row(row, d) >> 11) : (double)row_index;
                if (extreme)
                    merge_extreme(extreme, &entry);
            }
            profile->lower_limits[j] = -column->extremes[0][SMX_MAX_OUTLIER_CELLS].value;
            profile->upper_limits[j] = column->extremes[1][SMX_MAX_OUTLIER_CELLS].value;
        }
    }
    return SMX_OK;
}

static int compare_hashes(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static void hash_row(slice_profile *profile, const double *row)
{
    const size_t d = profile->rows->feature_count;
    for (size_t j = 0; j < d; j++) {
        const double cell = isnan(row[j]) ? NAN : row[j] + 0.0;
        uint64_t bits;
        memcpy(&bits, &cell, sizeof bits);
        const uint64_t hash = (profile->hashes[j] ^ bits) * 0x9e3779b97f4a7c15U + 1;
        profile->hashes[j] = hash ^ hash >> 29;
    }
    profile->hashed_row_count++;
    /* The hashes are compared each time that the row count doubles. */
    if (profile->hashed_row_count < MIN_HASHED_ROWS ||
        (profile->hashed_row_count & (profile->hashed_row_count - 1)) != 0)
        return;
    qsort(memcpy(profile->sorted_hashes, profile->hashes, d * sizeof *profile->sorted_hashes), d,
          sizeof *profile->sorted_hashes, compare_hashes);
    profile->are_hashes_distinct = true;
    for (size_t j = 1; j < d; j++)
        profile->are_hashes_distinct &= profile->sorted_hashes[j] != profile->sorted_hashes[j - 1];
}

static smx_status count_block(void *context, const smx_batch *block, size_t first, smx_error *error)
{
    slice_profile *profile = context;
    const smx_mask *mask = &profile->rows->mask;
    stratum_count *totals = &profile->strata[smx_count_strata(mask->class_count)];
    size_t used_row_count = 0, unlabelled_count = 0;
    for (size_t i = 0; i < block->count; i++) {
        const int label = smx_get_label(block, i);
        const double weight = smx_get_weight(block, i);
        if (label != SMX_UNLABELLED &&
            (size_t)label >= mask->class_count + mask->soft_pattern_count)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "row %zu has label %d; expected a class index below %zu", first + i + 1,
                            label, mask->class_count);
        if (!(weight >= 0 && weight < MAX_MAGNITUDE))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "row %zu has weight %g; expected a finite number, 0 or more",
                            first + i + 1, weight);
        unlabelled_count += label == SMX_UNLABELLED;
        if (weight == 0 || (label == SMX_UNLABELLED && profile->labelled_only))
            continue;
        stratum_count *stratum = &profile->strata[smx_get_stratum(label, mask->class_count)];
        stratum->row_count++;
        stratum->weight += weight;
        used_row_count++;
        const double *row = block->x + i * block->stride;
        if (!is_within_limits(profile, row))
            SMX_TRY(record_extreme_cells(profile, row, first + i, label, error));
        if (!profile->are_hashes_distinct)
            hash_row(profile, row);
    }
    totals->row_count += (double)block->count;
    totals->weight += (double)unlabelled_count;
    for (size_t j = 0; j < profile->rows->feature_count; j++)
        profile->columns[j].observed_count += (double)used_row_count;
    return SMX_OK;
}

static void merge_column(smx_column_profile *total, const smx_column_profile *part)
{
    total->observed_count += part->observed_count;
    for (size_t side = 0; side < 2; side++) {
        total->hash[side] += part->hash[side];
        for (size_t i = 0; i <= SMX_MAX_OUTLIER_CELLS && part->extremes[side][i].cell_count > 0;
             i++) {
            smx_extreme *extreme =
                find_extreme(total->extremes[side], part->extremes[side][i].value);
            if (extreme)
                merge_extreme(extreme, &part->extremes[side][i]);
        }
    }
}

static void merge_ranks(const smx_rows *rows, const stratum_count *strata,
                        const smx_column_profile *columns, smx_data_profile *profile)
{
    const size_t d = rows->feature_count, count = smx_count_strata(rows->mask.class_count);
    size_t used_row_count = 0;
    for (size_t j = 0; j < d; j++)
        clear_extremes(&profile->columns[j]);
    for (size_t rank = 0; rank < smx_group_size(rows->group); rank++) {
        const stratum_count *part = strata + rank * (count + 1);
        for (size_t s = 0; s < count; s++) {
            if (rank == smx_group_rank(rows->group))
                profile->lower_rank_row_counts[s] = profile->stratum_row_counts[s];
            profile->stratum_row_counts[s] += (size_t)part[s].row_count;
            profile->stratum_weights[s] += part[s].weight;
            used_row_count += (size_t)part[s].row_count;
        }
        profile->row_count += (size_t)part[count].row_count;
        profile->unlabelled_row_count += (size_t)part[count].weight;
        for (size_t j = 0; j < d; j++)
            merge_column(&profile->columns[j], &columns[rank * d + j]);
    }
    for (size_t j = 0; j < d; j++)
        profile->missing_cell_count += used_row_count - (size_t)profile->columns[j].observed_count;
}

static slice_profile create_slice_profile(smx_pool *pool, const smx_rows *rows, bool labelled_only)
{
    const size_t d = rows->feature_count;
    return (slice_profile){
        .rows = rows,
        .labelled_only = labelled_only,
        .strata = SMX_ALLOCATE(pool, stratum_count, smx_count_strata(rows->mask.class_count) + 1),
        .columns = SMX_ALLOCATE(pool, smx_column_profile, d),
        .hashes = SMX_ALLOCATE(pool, uint64_t, d),
        .sorted_hashes = SMX_ALLOCATE(pool, uint64_t, d),
        .lower_limits = SMX_ALLOCATE(pool, double, d),
        .upper_limits = SMX_ALLOCATE(pool, double, d)};
}

static void count_slice(void *context, size_t slice, size_t thread)
{
    (void)thread;
    slice_profile *profile = (slice_profile *)context + slice;
    for (size_t j = 0; j < profile->rows->feature_count; j++) {
        clear_extremes(&profile->columns[j]);
        profile->lower_limits[j] = INFINITY;
        profile->hashes[j] = profile->first;
    }
    profile->status =
        smx_rows_visit_by(profile->rows, profile->first, profile->end,
                          smx_max(BLOCK_CELLS / smx_max(profile->rows->feature_count, 1), 48),
                          count_block, profile, &profile->error);
    for (size_t j = 0; j < profile->rows->feature_count; j++) {
        profile->columns[j].hash[0] = (double)(profile->hashes[j] >> 32);
        profile->columns[j].hash[1] = (double)(profile->hashes[j] & UINT32_MAX);
    }
}

/* Profiles this rank's rows. */
static smx_status count_rows(smx_pool *scratch, const smx_rows *rows, bool labelled_only,
                             size_t threads, stratum_count *strata, smx_column_profile *columns,
                             smx_error *error)
{
    const size_t n = rows->local.count;
    size_t count = 1; /* a power of two, which divides evenly among threads */
    while (count < MAX_SLICES && n / count >= 2 * MIN_SLICE_ROWS &&
           smx_multiply_sizes(n / count, rows->feature_count) >= 2 * MIN_SLICE_CELLS)
        count *= 2;
    slice_profile slices[MAX_SLICES];
    for (size_t i = 0; i < count; i++) {
        slices[i] = create_slice_profile(scratch, rows, labelled_only);
        slices[i].first = n * i / count;
        slices[i].end = n * (i + 1) / count;
    }
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    smx_parallel_for(count, threads, count_slice, nullptr, slices);
    for (size_t j = 0; j < rows->feature_count; j++)
        clear_extremes(&columns[j]);
    for (const slice_profile *slice = slices; slice < slices + count; slice++) {
        if (slice->status != SMX_OK)
            return smx_forward_error(error, slice->status, &slice->error);
        for (size_t s = 0; s <= smx_count_strata(rows->mask.class_count); s++) {
            strata[s].row_count += slice->strata[s].row_count;
            strata[s].weight += slice->strata[s].weight;
        }
        for (size_t j = 0; j < rows->feature_count; j++)
            merge_column(&columns[j], &slice->columns[j]);
    }
    return SMX_OK;
}

static smx_status count_and_merge(smx_pool *scratch, const smx_rows *rows, bool labelled_only,
                                  size_t threads, smx_data_profile *profile, smx_error *error)
{
    const size_t d = rows->feature_count, slot_count = smx_count_strata(rows->mask.class_count) + 1;
    const size_t rank_count = smx_group_size(rows->group), rank = smx_group_rank(rows->group);
    stratum_count *strata =
        SMX_ALLOCATE(scratch, stratum_count, smx_multiply_sizes(rank_count, slot_count));
    smx_column_profile *columns =
        SMX_ALLOCATE(scratch, smx_column_profile, smx_multiply_sizes(rank_count, d));
    SMX_TRY(SMX_GROUP_POOL_STATUS(rows->group, scratch, error));
    const smx_status status = count_rows(scratch, rows, labelled_only, threads,
                                         strata + rank * slot_count, columns + rank * d, error);
    SMX_TRY(smx_allreduce_status(rows->group, status, error));
    smx_group_sum(rows->group, &strata->row_count,
                  rank_count * slot_count * sizeof *strata / sizeof(double));
    smx_group_sum(rows->group, &columns->observed_count,
                  rank_count * d * sizeof *columns / sizeof(double));
    merge_ranks(rows, strata, columns, profile);
    return SMX_OK;
}

smx_status smx_compute_data_profile(smx_pool *pool, const smx_rows *rows, bool labelled_only,
                                    size_t threads, smx_data_profile *profile, smx_error *error)
{
    const size_t strata = smx_count_strata(rows->mask.class_count);
    *profile =
        (smx_data_profile){.stratum_row_counts = SMX_ALLOCATE(pool, size_t, strata),
                           .lower_rank_row_counts = SMX_ALLOCATE(pool, size_t, strata),
                           .stratum_weights = SMX_ALLOCATE(pool, double, strata),
                           .columns = SMX_ALLOCATE(pool, smx_column_profile, rows->feature_count)};
    SMX_TRY(SMX_GROUP_POOL_STATUS(rows->group, pool, error));
    smx_pool scratch = {};
    const smx_status status =
        count_and_merge(&scratch, rows, labelled_only, threads, profile, error);
    smx_pool_free(&scratch);
    return status;
}
