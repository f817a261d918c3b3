/* Cells have a fixed mean size, and the cells nearest to a query are found by this same search over
 * their centroids, so the depth of the recursion grows with the logarithm of the point count. */
#include "graph/nearest.h"

#include "base/random.h"
#include "base/threads.h"

#include <math.h>

/* Up to here, comparing all pairs costs no more than building cells and probing them. */
constexpr size_t MAX_EXACT_POINTS = 2048;

/* The mean size of a cell. It gave the best recall for the time, on images of 50 dimensions. */
constexpr size_t CELL_POINTS = 192;

/* Recall barely improves with a longer k-means. */
constexpr size_t TRAINING_POINTS_PER_CELL = 16;
constexpr size_t LLOYD_ITERATIONS = 3;

constexpr size_t TASK_QUERIES = 512;

typedef struct inverted_file {
    size_t cell_count;
    uint32_t *block_starts; /* of each cell, and the end of the last */
    float *blocks;
    uint32_t *point_indices;
} inverted_file;

/* Every query scans one cell, so no two tasks write to one list. */
typedef struct probe_round {
    const inverted_file *file;
    smx_point_scan scan; /* with all queries, grouped by cell */
    const uint32_t *cells;
    const uint32_t *cell_starts;
} probe_round;

void smx_group_by_key(const uint32_t *keys, size_t count, size_t key_count, uint32_t *starts,
                      uint32_t *order)
{
    memset(starts, 0, (key_count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[keys[i]]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    for (size_t i = count; i-- > 0;)
        order[--starts[keys[i]]] = (uint32_t)i;
}

static smx_status build_file(smx_pool *pool, const smx_point_set *points, const uint32_t *cells,
                             inverted_file *file, smx_error *error)
{
    const size_t d = points->dimensions,
                 capacity = points->count + file->cell_count * SMX_POINT_BLOCK;
    uint32_t *starts = SMX_ALLOCATE(pool, uint32_t, file->cell_count + 1);
    uint32_t *order = SMX_ALLOCATE(pool, uint32_t, points->count);
    file->block_starts = SMX_ALLOCATE(pool, uint32_t, file->cell_count + 1);
    file->blocks = SMX_ALLOCATE(pool, float, smx_multiply_sizes(capacity, d));
    file->point_indices = SMX_ALLOCATE(pool, uint32_t, capacity);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_group_by_key(cells, points->count, file->cell_count, starts, order);
    size_t slot = 0;
    for (size_t cell = 0; cell < file->cell_count; cell++) {
        for (size_t i = starts[cell]; i < starts[cell + 1] || slot % SMX_POINT_BLOCK != 0; i++) {
            const bool is_padding = i >= starts[cell + 1];
            const size_t lane = slot % SMX_POINT_BLOCK;
            float *to = file->blocks + (slot - lane) * d + lane;
            for (size_t j = 0; j < d; j++)
                to[j * SMX_POINT_BLOCK] = is_padding ? NAN : points->x[order[i] * d + j];
            file->point_indices[slot++] = is_padding ? SMX_NO_NEIGHBOUR : order[i];
        }
        file->block_starts[cell + 1] = (uint32_t)(slot / SMX_POINT_BLOCK);
    }
    return SMX_OK;
}

static void scan_cells(void *context, size_t task, size_t)
{
    const probe_round *round = context;
    const inverted_file *file = round->file;
    const smx_graph_kernels *kernels = smx_choose_graph_kernels();
    const size_t end = smx_min((task + 1) * TASK_QUERIES, round->scan.query_count);
    for (size_t first = task * TASK_QUERIES; first < end;) {
        smx_point_scan scan = round->scan;
        const size_t cell = round->cells[scan.query_indices[first]];
        const size_t slot = file->block_starts[cell] * SMX_POINT_BLOCK;
        scan.blocks = file->blocks + slot * scan.dimensions;
        scan.point_indices = file->point_indices + slot;
        scan.block_count = file->block_starts[cell + 1] - file->block_starts[cell];
        scan.query_indices += first;
        scan.query_count = smx_min(round->cell_starts[cell + 1], end) - first;
        kernels->scan(&scan);
        first += scan.query_count;
    }
}

/* Sets cells[i] to entry `rank` of list i, or to `fallback` if that entry is unused. */
static void get_cells(const smx_neighbour *lists, size_t list_count, size_t list_length,
                      size_t rank, size_t fallback, uint32_t *cells)
{
    for (size_t i = 0; i < list_count; i++)
        cells[i] =
            (uint32_t)smx_min(smx_get_neighbour_index(lists[i * list_length + rank]), fallback);
}

/* Runs Lloyd's algorithm on a sample of the points. The centroids start at the first of those. */
static smx_status train_centroids(smx_pool *pool, const smx_point_set *points,
                                  const smx_nearest_config *assignment, smx_point_set *centroids,
                                  smx_error *error)
{
    const size_t d = points->dimensions, count = centroids->count * TRAINING_POINTS_PER_CELL;
    float *x = SMX_ALLOCATE(pool, float, count *d);
    float *means = SMX_ALLOCATE(pool, float, centroids->count *d);
    uint32_t *sizes = SMX_ALLOCATE(pool, uint32_t, centroids->count);
    smx_neighbour *nearest = SMX_ALLOCATE(pool, smx_neighbour, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < count; i++)
        memcpy(x + i * d, points->x + smx_mix_seed(0, i) % points->count * d, d * sizeof *x);
    centroids->x = memcpy(means, x, centroids->count * d * sizeof *x);
    for (size_t iteration = 0; iteration < LLOYD_ITERATIONS; iteration++) {
        SMX_TRY(
            smx_find_nearest(centroids, &(smx_point_set){count, d, x}, assignment, nearest, error));
        memset(sizes, 0, centroids->count * sizeof *sizes);
        for (size_t i = 0; i < count; i++) {
            const size_t cell = smx_get_neighbour_index(nearest[i]);
            const float rate = 1 / (float)++sizes[cell];
#pragma omp simd
            for (size_t j = 0; j < d; j++)
                means[cell * d + j] += rate * (x[i * d + j] - means[cell * d + j]);
        }
    }
    return SMX_OK;
}

/* Sets the cell of each point, and `probe_count` cells for each query. */
static smx_status assign_cells(smx_pool *pool, const smx_point_set *points,
                               const smx_point_set *queries, const smx_nearest_config *config,
                               size_t cell_count, uint32_t *cells, smx_neighbour *probes,
                               smx_error *error)
{
    smx_point_set centroids = {.count = cell_count, .dimensions = points->dimensions};
    smx_nearest_config coarse = *config;
    coarse.neighbour_count = 1;
    SMX_TRY(train_centroids(pool, points, &coarse, &centroids, error));
    if (points != queries) {
        smx_neighbour *nearest = SMX_ALLOCATE(pool, smx_neighbour, points->count);
        SMX_TRY(SMX_POOL_STATUS(pool, error));
        SMX_TRY(smx_find_nearest(&centroids, points, &coarse, nearest, error));
        get_cells(nearest, points->count, 1, 0, cell_count, cells);
    }
    coarse.neighbour_count = config->probe_count;
    SMX_TRY(smx_find_nearest(&centroids, queries, &coarse, probes, error));
    if (points == queries)
        get_cells(probes, points->count, config->probe_count, 0, cell_count, cells);
    return SMX_OK;
}

static smx_status search(smx_pool *pool, const smx_point_set *points, const smx_point_set *queries,
                         const smx_nearest_config *config, smx_neighbour *neighbours,
                         smx_error *error)
{
    const bool is_exact = points->count <= MAX_EXACT_POINTS;
    const size_t cell_count = is_exact ? 1 : points->count / CELL_POINTS;
    const size_t probe_count = is_exact ? 1 : config->probe_count, count = queries->count;
    inverted_file file = {.cell_count = cell_count + 1}; /* unused probes scan an empty last cell */
    smx_neighbour *probes =
        SMX_ALLOCATE(pool, smx_neighbour, smx_multiply_sizes(count, probe_count));
    uint32_t *cells = SMX_ALLOCATE(pool, uint32_t, smx_max(points->count, count));
    uint32_t *starts = SMX_ALLOCATE(pool, uint32_t, file.cell_count + 1);
    uint32_t *order = SMX_ALLOCATE(pool, uint32_t, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    if (!is_exact)
        SMX_TRY(assign_cells(pool, points, queries, config, cell_count, cells, probes, error));
    SMX_TRY(build_file(pool, points, cells, &file, error));

    for (size_t i = 0; i < count * config->neighbour_count; i++)
        neighbours[i] = smx_make_neighbour(INFINITY, SMX_NO_NEIGHBOUR);
    probe_round round = {.file = &file,
                         .scan = {.dimensions = points->dimensions,
                                  .queries = queries->x,
                                  .query_indices = order,
                                  .query_count = count,
                                  .neighbours = neighbours,
                                  .neighbour_count = config->neighbour_count},
                         .cells = cells,
                         .cell_starts = starts};
    for (size_t rank = 0; rank < probe_count; rank++) {
        get_cells(probes, count, probe_count, rank, cell_count, cells);
        smx_group_by_key(cells, count, file.cell_count, starts, order);
        smx_parallel_for((count + TASK_QUERIES - 1) / TASK_QUERIES, config->thread_count,
                         scan_cells, nullptr, &round);
    }
    return SMX_OK;
}

smx_status smx_find_nearest(const smx_point_set *points, const smx_point_set *queries,
                            const smx_nearest_config *config, smx_neighbour *neighbours,
                            smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = search(&pool, points, queries, config, neighbours, error);
    smx_pool_free(&pool);
    return status;
}
