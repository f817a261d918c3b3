#include "graph/row_graph.h"

#include "base/arrays.h"
#include "base/eigen.h"
#include "base/random.h"
#include "encode/encoding.h"

/* More rows barely improve the mask, and the mixture still sees them all. */
constexpr size_t MAX_NODES = 100000;

/* Bytes for a node's edges and neighbour lists. Its cells and class scores are counted apart. */
constexpr size_t NODE_BYTES = 600;

/* Enough for the principal axes of a few hundred features. */
constexpr size_t COVARIANCE_ROWS = 5000;

/* A column whose range is more standard deviations than this has a long tail. */
constexpr double MAX_RANGE_DEVIATIONS = 20;

typedef struct feature_unit {
    double centre;
    double scale;
    bool is_restored; /* to the input's own scale, before both are applied */
} feature_unit;

smx_status smx_draw_graph_nodes(smx_pool *pool, const smx_config *config,
                                const smx_dataset *dataset, smx_row_graph *graph, smx_error *error)
{
    const size_t node_bytes = NODE_BYTES + 3 * dataset->rows.feature_count * sizeof(double) +
                              3 * dataset->class_count * sizeof(float);
    size_t count = smx_min(dataset->row_count, MAX_NODES);
    size_t memory = config->options.memory;
    /* Ranks must draw the same sample, and their machines may differ. */
    if (memory == 0 && !dataset->rows.group && count > dataset->sampled_row_count)
        memory = smx_memory_limit();
    if (memory > 0) /* half is left for the table */
        count = smx_min(count, smx_max(memory / 2 / node_bytes, dataset->sampled_row_count));
    const size_t labelled_count =
        smx_min(dataset->labelled_row_count, count < dataset->row_count ? count / 2 : count);
    const smx_sampling sampling = {.stratum_row_counts = dataset->profile.stratum_row_counts,
                                   .lower_rank_row_counts = dataset->profile.lower_rank_row_counts,
                                   .screen = &dataset->screen,
                                   .labelled_count = labelled_count,
                                   .unlabelled_count = count - labelled_count,
                                   .seed = smx_mix_seed(config->options.seed, 0)};
    SMX_TRY(smx_subset_draw(pool, &dataset->rows, &sampling, &graph->nodes, error));
    graph->has_all_rows = graph->nodes.rows.local.count == dataset->row_count;
    return smx_subset_merge_copies(pool, &graph->nodes, error);
}

static smx_projection get_projection(const smx_dataset *dataset)
{
    return dataset->inputs.encoding ? dataset->inputs.encoding->projection : (smx_projection){};
}

/* Undoes the asinh of `feature`, unless the column has a long tail. Without labels to separate the
 * groups, their gaps pass for skew, and the transform then shrinks those gaps. */
static void restore_feature(const smx_batch *nodes, size_t feature, feature_unit *unit)
{
    double count = 0, mean = 0, squares = 0, min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < nodes->count; i++) {
        const double value = sinh(nodes->x[i * nodes->stride + feature]), offset = value - mean;
        if (isnan(value))
            continue;
        mean += offset / ++count;
        squares += offset * (value - mean);
        min = fmin(min, value);
        max = fmax(max, value);
    }
    if (max - min < MAX_RANGE_DEVIATIONS * sqrt(squares / count))
        *unit = (feature_unit){mean, max - min, true};
}

static void choose_units(const smx_dataset *dataset, const smx_batch *nodes, double *scales,
                         feature_unit *units)
{
    const smx_encoding *encoding = dataset->inputs.encoding;
    const smx_screen *screen = &dataset->screen;
    const smx_projection projection = get_projection(dataset);
    for (size_t j = 0; j < dataset->rows.feature_count; j++) {
        scales[j] =
            smx_get_feature_unit(j, projection.components, screen->maxima[j] - screen->minima[j]);
        units[j] = (feature_unit){dataset->units->means[j], scales[j], false};
    }
    for (size_t j = 0; encoding && j < encoding->input_count; j++) {
        const smx_input *input = &encoding->inputs[j];
        if (input->kind != SMX_INPUT_SKEWED || input->column < projection.columns)
            continue;
        const size_t column = smx_get_coordinate(encoding, input->column);
        const size_t feature = screen->feature_indices[column];
        if (screen->uses[column] == SMX_COLUMN_USED)
            restore_feature(nodes, feature, &units[feature]);
    }
}

/* Writes a centred and scaled row. A missing cell is at the mean. */
static void standardise_node(const smx_rows *nodes, const feature_unit *units, size_t node,
                             double *row)
{
    for (size_t j = 0; j < nodes->feature_count; j++) {
        const double cell = nodes->local.x[node * nodes->local.stride + j];
        row[j] = isnan(cell) ? 0
                             : ((units[j].is_restored ? sinh(cell) : cell) - units[j].centre) /
                                   units[j].scale;
    }
}

/* Writes the principal axes as the columns of `axes`, which has padded rows, and sets `dimensions`
 * to the number that are above the noise of the table's columns. */
static smx_status find_axes(smx_pool *pool, const smx_dataset *dataset, smx_row_graph *graph,
                            const feature_unit *units, double *axes, smx_error *error)
{
    const size_t d = dataset->rows.feature_count, n = graph->nodes.rows.local.count;
    const size_t count = smx_min(n, COVARIANCE_ROWS);
    double *covariance = SMX_ALLOCATE(pool, double, d *d),
           *vectors = SMX_ALLOCATE(pool, double, d *d);
    double *values = SMX_ALLOCATE(pool, double, 5 * d), *row = values;
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < count; i++) {
        standardise_node(&graph->nodes.rows, units, i * n / count, row);
        for (size_t j = 0; j < d; j++)
            smx_add_scaled(covariance + j * d, row, row[j] / (double)count, d);
    }
    if (!smx_compute_eigenvectors(covariance, d, values, vectors, values + d))
        return SMX_FAIL(error, SMX_DEGENERATE, "the rows' covariance matrix is not finite");
    for (size_t j = 0; j < d; j++)
        for (size_t c = 0; c < d; c++)
            axes[j * smx_padded(d) + c] = vectors[c * d + j];

    const smx_projection projection = get_projection(dataset);
    const size_t dropped_count = projection.columns - projection.components;
    const double total = smx_sum(values, d) + projection.residual * (double)dropped_count;
    const size_t signal_count = smx_count_signal_variances(values, smx_min(d, SMX_GRAPH_DIMENSIONS),
                                                           total, d + dropped_count, count);
    graph->dimensions = smx_min(smx_max(signal_count, 2), d);
    return SMX_OK;
}

static smx_status link_nodes(smx_pool *pool, smx_pool *scratch, const smx_dataset *dataset,
                             smx_row_graph *graph, smx_error *error)
{
    const size_t d = dataset->rows.feature_count, n = graph->nodes.rows.local.count;
    const size_t stride = smx_padded(d), projected_count = get_projection(dataset).components;
    const bool is_wide = d > SMX_GRAPH_DIMENSIONS || projected_count > 0;
    double *scales = SMX_ALLOCATE(pool, double, d);
    feature_unit *units = SMX_ALLOCATE(scratch, feature_unit, d);
    double *axes = SMX_ALLOCATE(scratch, double, is_wide ? d *stride : 0);
    double *rows = SMX_ALLOCATE(scratch, double, 2 * SMX_TILE_ROWS * stride);
    float *x = SMX_ALLOCATE(scratch, float, n *smx_min(d, SMX_GRAPH_DIMENSIONS));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    choose_units(dataset, &graph->nodes.rows.local, scales, units);
    graph->scales = scales;
    graph->dimensions = d;
    if (is_wide)
        SMX_TRY(find_axes(scratch, dataset, graph, units, axes, error));

    const size_t r = graph->dimensions;
    double *coordinates = is_wide ? rows + SMX_TILE_ROWS * stride : rows;
    for (size_t first = 0; first < n; first += SMX_TILE_ROWS) {
        const size_t count = smx_min(n - first, SMX_TILE_ROWS);
        for (size_t i = 0; i < count; i++)
            standardise_node(&graph->nodes.rows, units, first + i, rows + i * stride);
        if (is_wide)
            smx_choose_kernels()->product(
                &(smx_product){count, d, r, rows, stride, 1, axes, stride, coordinates, stride});
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < r; j++)
                x[(first + i) * r + j] = (float)coordinates[i * stride + j];
    }
    return smx_build_adjacency(pool, &(smx_point_set){n, r, x},
                               dataset->class_count > 0 ? SMX_LABEL_LINKS : SMX_COMMUNITY_LINKS,
                               dataset->thread_count, &graph->adjacency, error);
}

smx_status smx_link_graph_nodes(smx_pool *pool, const smx_dataset *dataset, smx_row_graph *graph,
                                smx_error *error)
{
    smx_pool scratch = {};
    const smx_status status = link_nodes(pool, &scratch, dataset, graph, error);
    smx_pool_free(&scratch);
    return status;
}
