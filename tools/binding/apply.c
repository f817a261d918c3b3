/* The operations other than prediction that apply a model to rows. */
#include "operations.h"

/* The number of random draws grows as the fraction nears 0 or 1. */
constexpr double MIN_OUTLIER_FRACTION = 1e-5;
constexpr double MAX_OUTLIER_FRACTION = 0.99;

smx_status get_model_and_rows(call *self, model_handle **handle, size_t *thread_count)
{
    TRY(get_model(self, handle));
    TRY(get_thread_count(self, thread_count));
    return get_model_rows(self, (*handle)->model);
}

/* Any labels of the request must be indices of the model's classes. */
smx_status put_imputed_rows(call *self, model_handle *handle, size_t thread_count, gsl_matrix *x,
                            gsl_matrix *sd)
{
    const size_t column_count = handle->model->inputs;
    TRY(put_matrix(self, "x", self->row_count, column_count, x));
    if (sd)
        TRY(put_matrix(self, "sd", self->row_count, column_count, sd));
    copy_rows(self, x->data);
    TRY(acquire_predictor(self, handle, thread_count));
    TRY_UNLOCKED(self, smx_impute(self->predictor, x, self->data.labels, sd, &self->error));
    release_predictor(self, handle);
    return SMX_OK;
}

smx_status impute_rows(call *self)
{
    model_handle *handle;
    size_t thread_count;
    bool with_sd = false;
    gsl_matrix imputed, sd;
    TRY(get_model_and_rows(self, &handle, &thread_count));
    TRY(get_flag(self, "sd", &with_sd));
    return put_imputed_rows(self, handle, thread_count, &imputed, with_sd ? &sd : nullptr);
}

smx_status sample_rows(call *self)
{
    model_handle *handle;
    size_t row_count = 1, only_class = SIZE_MAX;
    uint64_t seed = 1;
    gsl_matrix x;
    TRY(get_model(self, &handle));
    TRY(get_count(self, "sample_size", 1, &row_count));
    TRY(get_count(self, "only_class", 0, &only_class));
    TRY(get_seed(self, &seed));
    TRY(smx_sampler_alloc(handle->model, only_class == SIZE_MAX ? SMX_ANY_CLASS : (int)only_class,
                          seed, &self->sampler, &self->error));
    TRY(put_matrix(self, "x", row_count, handle->model->inputs, &x));
    int *classes = frontend_put_array(self->frontend, "classes", VALUE_INTEGERS, row_count, 0);
    if (!classes)
        return SMX_NO_MEMORY;
    TRY_UNLOCKED(self, smx_sample(self->sampler, &x, classes, &self->error));
    return SMX_OK;
}

/* The uncertain rows, and then the disputed ones. */
static const smx_finding *get_finding(const smx_review *review, size_t index)
{
    const size_t first = review->uncertain.count;
    return index < first ? &review->uncertain.rows[index] : &review->disputed.rows[index - first];
}

smx_status review_rows(call *self)
{
    model_handle *handle;
    smx_analysis_options options = {};
    size_t limit = 10;
    TRY(get_model_and_rows(self, &handle, &options.threads));
    TRY(get_count(self, "limit", 1, &limit));
    TRY_UNLOCKED(self, smx_review_rows(handle->model, &self->data, limit, &options, &self->review,
                                       &self->error));
    const smx_review *review = self->review;
    const size_t count = review->uncertain.count + review->disputed.count;
    PUT_STRINGS(self, "review.action", count, i < review->uncertain.count ? "label" : "check");
    PUT_DOUBLES(self, "review.row", count, get_finding(review, i)->row);
    PUT_INTEGERS(self, "review.predicted", count, get_finding(review, i)->predicted);
    PUT_DOUBLES(self, "review.probability", count, get_finding(review, i)->predicted_probability);
    PUT_INTEGERS(self, "review.other", count, get_finding(review, i)->other);
    PUT_DOUBLES(self, "review.other_probability", count, get_finding(review, i)->other_probability);
    return SMX_OK;
}

smx_status find_outliers(call *self)
{
    model_handle *handle;
    size_t thread_count;
    double fraction = 0;
    uint64_t seed = 1;
    TRY(get_model_and_rows(self, &handle, &thread_count));
    TRY(get_number(self, "fraction", &fraction));
    TRY(get_seed(self, &seed));
    if (fraction < MIN_OUTLIER_FRACTION || fraction > MAX_OUTLIER_FRACTION)
        return FAIL(self, "`fraction` is %g; expected %g to %g", fraction, MIN_OUTLIER_FRACTION,
                    MAX_OUTLIER_FRACTION);
    const size_t row_count = self->row_count, input_count = handle->model->inputs;
    double *cells = frontend_allocate(self->frontend, row_count * input_count * sizeof *cells);
    double *log_densities = frontend_allocate(self->frontend, row_count * sizeof *log_densities);
    bool *is_outlier = frontend_allocate(self->frontend, row_count * sizeof *is_outlier);
    if (!cells || !log_densities || !is_outlier)
        return SMX_NO_MEMORY;
    copy_rows(self, cells);
    const gsl_matrix x = view_matrix(cells, row_count, input_count);
    const smx_predictions out = {.log_densities = log_densities};
    TRY(acquire_predictor(self, handle, thread_count));
    TRY_UNLOCKED(self, smx_predict(self->predictor, &x, &out, &self->error));
    release_predictor(self, handle);
    TRY_UNLOCKED(self, smx_outlier_test_alloc(handle->model, fraction, seed, thread_count,
                                              &self->outlier_test, &self->error));
    TRY_UNLOCKED(
        self, smx_find_outliers(self->outlier_test, &x, log_densities, is_outlier, &self->error));
    PUT_INTEGERS(self, "is_outlier", row_count, is_outlier[i]);
    return SMX_OK;
}

/* The change in each score when each input in turn is missing from every row. */
smx_status measure_importance(call *self)
{
    model_handle *handle;
    smx_analysis_options options = {.exact_labels = true};
    TRY(get_model_and_rows(self, &handle, &options.threads));
    const smx_model *model = handle->model;
    const size_t count = model->inputs;
    smx_scores *ablated = frontend_allocate(self->frontend, count * sizeof *ablated);
    if (!ablated)
        return SMX_NO_MEMORY;
    TRY_UNLOCKED(self, smx_evaluate(model, &self->data, &options, &self->evaluation, &self->error));
    TRY_UNLOCKED(self, smx_measure_importance(model, &self->data, &options, ablated, &self->error));
    const smx_scores baseline = smx_tally_scores(self->evaluation->tally);
    PUT_STRINGS(self, "importance.column", count, model->input_names[i]);
    if (self->evaluation->clusters) {
        PUT_DOUBLES(self, "importance.adjusted_rand_index", count,
                    ablated[i].adjusted_rand - baseline.adjusted_rand);
        return SMX_OK;
    }
    PUT_DOUBLES(self, "importance.brier", count, ablated[i].brier - baseline.brier);
    PUT_DOUBLES(self, "importance.log_loss", count, ablated[i].log_loss - baseline.log_loss);
    PUT_DOUBLES(self, "importance.error", count, ablated[i].error - baseline.error);
    return SMX_OK;
}
