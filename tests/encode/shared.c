#include "encode/shared.h"

#include <stdlib.h>
#include <string.h>

double *compute_log_densities(const smx_model *model, const gsl_matrix *x)
{
    smx_error error;
    smx_predictor *predictor;
    double *densities = calloc(x->size1, sizeof *densities);
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 2, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, x, &(smx_predictions){.log_densities = densities}, &error));
    smx_predictor_free(predictor);
    return densities;
}

gsl_matrix *impute_cells(const smx_model *model, gsl_matrix *x)
{
    smx_error error;
    smx_predictor *predictor;
    gsl_matrix *sd = gsl_matrix_alloc(x->size1, x->size2);
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 2, &predictor, &error));
    ASSERT_OK(smx_impute(predictor, x, nullptr, sd, &error));
    smx_predictor_free(predictor);
    return sd;
}

gsl_matrix *draw_rows(const smx_model *model, int only_class, size_t row_count)
{
    smx_error error;
    smx_sampler *sampler;
    gsl_matrix *x = gsl_matrix_alloc(row_count, model->inputs);
    ASSERT_OK(smx_sampler_alloc(model, only_class, 1, &sampler, &error));
    ASSERT_OK(smx_sample(sampler, x, nullptr, &error));
    smx_sampler_free(sampler);
    return x;
}

char *serialise_model(const smx_model *model)
{
    smx_error error;
    char *bytes;
    size_t size;
    ASSERT_OK(smx_model_to_bytes(model, &bytes, &size, &error));
    return bytes;
}

static void assert_serialises_to(smx_model *model, const char *expected)
{
    char *bytes = serialise_model(model);
    ck_assert_msg(strcmp(bytes, expected) == 0, "the model files differ");
    free(bytes);
    smx_model_free(model);
}

static smx_status read_rows(void *context, size_t first, size_t count, double *x, int *labels,
                            double *, smx_error *)
{
    const problem *p = context;
    memcpy(x, p->x->data + first * p->x->size2, count * p->x->size2 * sizeof *x);
    if (labels)
        memcpy(labels, p->labels + first, count * sizeof *labels);
    return SMX_OK;
}

static bool assert_progress_has_encoding(const smx_progress *progress, void *context)
{
    const smx_model *final = context;
    if (progress->model)
        ck_assert(progress->model->encoding && progress->model->inputs == final->inputs &&
                  progress->model->features == final->features);
    return true;
}

void assert_reproducible(problem *p, const smx_model *model)
{
    smx_error error;
    smx_model *copy;
    char *bytes = serialise_model(model);
    ASSERT_OK(smx_model_from_bytes(bytes, strlen(bytes), &copy, &error));
    double *before = compute_log_densities(model, p->x), *after = compute_log_densities(copy, p->x);
    ck_assert_mem_eq(before, after, p->x->size1 * sizeof *before);
    assert_serialises_to(copy, bytes);
    ASSERT_OK(smx_model_clone(model, &copy, &error));
    assert_serialises_to(copy, bytes);

    problem other = *p;
    const smx_source source = {p->x->size1, p->x->size2, p->data.labels != nullptr,
                               false,       read_rows,   p};
    other.data.x = nullptr;
    other.data.labels = nullptr;
    other.data.source = &source;
    other.options.threads = 1;
    other.options.progress = assert_progress_has_encoding;
    other.options.progress_context = (void *)model;
    assert_serialises_to(problem_fit(&other), bytes);

    other.options.init = model;
    copy = problem_fit(&other);
    for (size_t j = 0; j < model->features; j++)
        ck_assert_str_eq(copy->feature_names[j], model->feature_names[j]);
    ASSERT_SMALL(compute_error_rate(copy, p), compute_error_rate(model, p) + 0.02);
    smx_model_free(copy);
    free(before);
    free(after);
    free(bytes);
}
