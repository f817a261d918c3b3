#include "analyse/blocks.h"

constexpr size_t BLOCK_BYTES = 4 << 20;
constexpr size_t BLOCK_ROWS = 6144; /* larger blocks exceed the cache */

smx_status smx_check_inputs(const smx_model *model, const smx_data *data, smx_error *error)
{
    SMX_TRY(smx_check_row_form(data, error));
    if (!data->sparse != !model->terms)
        return SMX_FAIL(
            error, SMX_BAD_ARGUMENT,
            "only one of `data->sparse` and `model->terms` is set; expected both or neither");
    const size_t features = smx_get_column_count(data);
    if (features != model->inputs)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`data` has %zu columns; expected %zu (`model->inputs`)", features,
                        model->inputs);
    return SMX_OK;
}

smx_status smx_fetch_rows(const smx_data *data, size_t first, size_t count, double *x, int *labels,
                          double *weights, smx_error *error)
{
    const smx_source *source = data->source;
    if (source)
        SMX_TRY(source->read(source->context, first, count, x, labels, weights, error));
    else
        smx_copy_rows(data, first, count, x);
    for (size_t i = 0; i < count; i++) {
        if (!source || !source->has_labels)
            labels[i] = !source && data->labels ? data->labels[first + i] : SMX_UNLABELLED;
        if (!source || !source->has_weights)
            weights[i] = !source && data->weights ? data->weights[first + i] : 1;
    }
    return SMX_OK;
}

static smx_status read_block(const smx_data *data, smx_scored_block *block, smx_error *error)
{
    const size_t rows = block->x.size1;
    SMX_TRY(smx_fetch_rows(data, block->first, rows, block->x.data, block->labels, block->weights,
                           error));
    const size_t label_count = data->classes + (data->soft_labels ? data->soft_labels->size1 : 0);
    for (size_t i = 0; i < rows; i++) {
        const int label = block->labels[i];
        if (label != SMX_UNLABELLED && (size_t)label >= label_count)
            return SMX_FAIL(error, SMX_BAD_DATA, "row %zu has label %d, but there are %zu classes",
                            block->first + i + 1, label, data->classes);
        block->labels[i] = (size_t)label < data->classes ? label : SMX_UNLABELLED;
    }
    return SMX_OK;
}

smx_status smx_visit_predictions(const smx_model *model, const smx_data *data, size_t threads,
                                 smx_block_visitor *visit, void *context, smx_error *error)
{
    const size_t rows = smx_get_row_count(data), d = model->inputs, classes = model->classes;
    const size_t capacity =
        smx_min(smx_min(rows + 1, BLOCK_ROWS), BLOCK_BYTES / sizeof(double) / (d + classes) + 1);
    smx_pool pool = {};
    smx_scored_block block = {
        .x = smx_view_matrix(SMX_ALLOCATE(&pool, double, smx_multiply_sizes(capacity, d)), 0, d),
        .labels = SMX_ALLOCATE(&pool, int, capacity),
        .weights = SMX_ALLOCATE(&pool, double, capacity),
        .posteriors = smx_view_matrix(
            SMX_ALLOCATE(&pool, double, smx_multiply_sizes(capacity, classes)), 0, classes)};

    smx_predictor *predictor = nullptr;
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = smx_predictor_alloc(model, nullptr, threads, &predictor, error);
    for (; status == SMX_OK && block.first < rows; block.first += capacity) {
        block.x.size1 = block.posteriors.size1 = smx_min(capacity, rows - block.first);
        status = read_block(data, &block, error);
        if (status == SMX_OK)
            status = smx_predict_sparse(predictor, data->sparse, &block.x,
                                        &(smx_predictions){.posteriors = &block.posteriors}, error);
        if (status == SMX_OK)
            visit(&block, context);
    }
    smx_predictor_free(predictor);
    smx_pool_free(&pool);
    return status;
}

void smx_map_labels(const smx_class_map *map, smx_scored_block *block)
{
    for (size_t i = 0; i < block->x.size1; i++)
        if (block->labels[i] != SMX_UNLABELLED)
            block->labels[i] = map->of_label[block->labels[i]];
}

smx_status smx_check_match(const smx_model *model, const smx_class_map *map, smx_error *error)
{
    if (map->matched || map->count == model->classes)
        return SMX_OK;
    return SMX_FAIL(error, SMX_BAD_DATA,
                    "the labels, such as '%s', are not the model's classes, such as '%s'",
                    map->names[model->classes], map->names[0]);
}
