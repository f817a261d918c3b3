/* Any model that loads must support sampling and prediction. */
#include "fuzz/target.h"

#include <stdlib.h>

static void predict_document(const smx_model *model)
{
    const smx_sparse row = {1,
                            2,
                            (size_t[]){0, 1},
                            (uint32_t[]){1},
                            (double[]){2},
                            model->terms->words ? (const char *[]){"a", "b"} : nullptr};
    smx_predictor *predictor;
    if (smx_predictor_alloc(model, nullptr, 1, &predictor, nullptr) != SMX_OK)
        abort();
    (void)smx_predict_sparse(predictor, &row, nullptr, &(smx_predictions){}, nullptr);
    smx_predictor_free(predictor);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    smx_model *model;
    if (smx_model_load(write_memory_file("", bytes, size), &model, nullptr) != SMX_OK)
        return 0;
    if (model->terms) {
        predict_document(model);
        smx_model_free(model);
        return 0;
    }
    smx_sampler *sampler;
    smx_predictor *predictor;
    gsl_matrix *row = gsl_matrix_alloc(1, model->features);
    if (smx_sampler_alloc(model, SMX_ANY_CLASS, 1, &sampler, nullptr) != SMX_OK ||
        smx_predictor_alloc(model, nullptr, 1, &predictor, nullptr) != SMX_OK)
        abort();
    int class;
    if (smx_sample(sampler, row, nullptr, nullptr) == SMX_OK &&
        smx_predict(predictor, row, &(smx_predictions){.classes = &class}, nullptr) == SMX_OK &&
        (size_t)class >= model->classes)
        abort();
    gsl_matrix_free(row);
    smx_predictor_free(predictor);
    smx_sampler_free(sampler);
    smx_model_free(model);
    return 0;
}
