/* The class priors of a new table, from a model's posteriors for its rows. */
#include "analyse/blocks.h"
#include "ensemble/unlabelled.h"
#include "model/classifier.h"

#include <semimix/decide.h>

constexpr size_t MAX_SAMPLE_ROWS = 100000;
constexpr size_t MAX_SAMPLE_CELLS = 1 << 22;

typedef struct posterior_sample {
    size_t step; /* between sampled rows */
    size_t row_count;
    double *posteriors; /* [class][row] */
} posterior_sample;

static void collect_posteriors(smx_scored_block *block, void *context)
{
    const posterior_sample *sample = context;
    for (size_t row = smx_round_up(block->first, sample->step); row < block->first + block->x.size1;
         row += sample->step)
        for (size_t c = 0; c < block->posteriors.size2; c++)
            sample->posteriors[c * sample->row_count + row / sample->step] =
                block->posteriors.data[(row - block->first) * block->posteriors.tda + c];
}

smx_status smx_estimate_class_priors(const smx_model *model, const smx_data *data,
                                     const smx_analysis_options *options, double *priors,
                                     smx_error *error)
{
    SMX_REQUIRE(error, model && data && priors);
    SMX_TRY(smx_check_inputs(model, data, error));
    const size_t row_count = smx_get_row_count(data), class_count = model->classes;
    posterior_sample sample = {
        .step = row_count / smx_min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS / class_count + 1) + 1};
    sample.row_count = smx_round_up(row_count, sample.step) / sample.step;
    smx_pool pool = {};
    smx_folds rows = {.class_count = class_count,
                      .cases = {.count = sample.row_count,
                                .weights = SMX_ALLOCATE(&pool, double, sample.row_count)},
                      .effective_size = (double)sample.row_count};
    rows.probabilities = sample.posteriors =
        SMX_ALLOCATE(&pool, double, (class_count + 1) * sample.row_count);
    double *fitted_priors = SMX_ALLOCATE(&pool, double, class_count);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = smx_visit_predictions(model, data, options ? options->threads : 0,
                                       collect_posteriors, &sample, error);
    if (status == SMX_OK) {
        for (size_t i = 0; i < sample.row_count; i++)
            rows.cases.weights[i] = 1;
        for (size_t c = 0; c < class_count; c++)
            fitted_priors[c] = smx_get_class_prior(model, c);
        rows.priors = fitted_priors;
        smx_maximise_priors(&rows, rows.effective_size, priors);
    }
    smx_pool_free(&pool);
    return status;
}
