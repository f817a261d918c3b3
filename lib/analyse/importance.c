/* Column importance: the scores with one column missing, which a mixture marginalises exactly. */
#include "analyse/blocks.h"
#include "model/terms.h"

#include <math.h>

typedef struct column_mask {
    const smx_data *data;
    size_t input;
} column_mask;

static smx_status read_masked_rows(void *context, size_t first, size_t count, double *x,
                                   int *labels, double *weights, smx_error *error)
{
    const column_mask *mask = context;
    SMX_TRY(smx_fetch_rows(mask->data, first, count, x, labels, weights, error));
    for (size_t i = 0, d = smx_get_column_count(mask->data); i < count; i++)
        x[i * d + mask->input] = NAN;
    return SMX_OK;
}

smx_status smx_measure_importance(const smx_model *model, const smx_data *data,
                                  const smx_analysis_options *options, smx_scores *without,
                                  smx_error *error)
{
    SMX_REQUIRE(error, model && data && without);
    SMX_TRY(smx_reject_documents(model, "the importance of columns", error));
    SMX_TRY(smx_group_agree(data->group, smx_check_inputs(model, data, error), error));
    column_mask mask = {.data = data};
    const smx_source source = {smx_get_row_count(data), model->inputs, true, true,
                               read_masked_rows,        &mask};
    smx_data masked_data = *data;
    masked_data.x = nullptr;
    masked_data.x_float = nullptr;
    masked_data.source = &source;
    for (; mask.input < model->inputs; mask.input++) {
        smx_evaluation *evaluation;
        SMX_TRY(smx_evaluate(model, &masked_data, options, &evaluation, error));
        without[mask.input] = smx_tally_scores(evaluation->tally);
        smx_evaluation_free(evaluation);
    }
    return SMX_OK;
}
