/* The stability of a model's clusters under resampling of the rows that it was fitted to. */
#include "operations.h"

#include <string.h>

static bool report_progress(const smx_progress *progress, void *context)
{
    return poll_cancellation(context, "resample %zu of %zu", progress->searched + 1,
                             progress->planned);
}

/* Whether `data` codes column `j` as the model does. */
static bool has_same_input(const smx_data *data, const smx_model *model, size_t j)
{
    const smx_levels levels = data->levels ? data->levels[j] : (smx_levels){};
    if (levels.count != model->input_levels[j].count)
        return false;
    for (size_t level = 0; level < levels.count; level++)
        if (strcmp(levels.names[level], model->input_levels[j].names[level]) != 0)
            return false;
    return !data->feature_names || strcmp(data->feature_names[j], model->input_names[j]) == 0;
}

smx_status get_fitted_rows(call *self, const smx_model *model, const smx_options *options)
{
    TRY(get_training_rows(self, options));
    const smx_data *data = &self->data;
    const size_t column_count = data->x ? data->x->size2 : data->x_float->size2;
    for (size_t j = 0; j < model->inputs; j++)
        if (column_count != model->inputs || !has_same_input(data, model, j))
            return FAIL(self, "the analysis needs the table of the fit, but this one has other "
                              "columns or levels");
    return SMX_OK;
}

static void put_clusters(call *self, const smx_model *model)
{
    const smx_stability *clusters = self->bootstrap->clusters;
    const size_t count = model->classes;
    PUT_INTEGERS(self, "clusters.cluster", count, i);
    PUT_DOUBLES(self, "clusters.stability", count, clusters[i].jaccard);
    PUT_DOUBLES(self, "clusters.share", count, smx_class_share(model, i));
    PUT_DOUBLES(self, "clusters.lower", count, clusters[i].share.lower);
    PUT_DOUBLES(self, "clusters.upper", count, clusters[i].share.upper);
}

/* The name of a category's most frequent level in a cluster, or null for a numeric input. */
static const char *get_mode_name(const call *self, const smx_model *model, size_t cluster,
                                 size_t input)
{
    const smx_levels levels = model->input_levels[input];
    return levels.count ? levels.names[smx_profile_mode(self->profile, cluster, input)] : nullptr;
}

/* A row for each cluster and input. */
static void put_means(call *self, const smx_model *model)
{
    const smx_stability *clusters = self->bootstrap->clusters;
    const smx_profile *profile = self->profile;
    const size_t input_count = model->inputs, count = model->classes * input_count;
    PUT_INTEGERS(self, "means.cluster", count, i / input_count);
    PUT_STRINGS(self, "means.column", count, model->input_names[i % input_count]);
    PUT_STRINGS(self, "means.level", count,
                get_mode_name(self, model, i / input_count, i % input_count));
    PUT_DOUBLES(self, "means.mean", count,
                smx_profile_mean(profile, i / input_count, i % input_count,
                                 smx_profile_mode(profile, i / input_count, i % input_count)));
    PUT_DOUBLES(self, "means.lower", count, clusters[i / input_count].means[i % input_count].lower);
    PUT_DOUBLES(self, "means.upper", count, clusters[i / input_count].means[i % input_count].upper);
}

/* The request is that of the fit, so that the reader finds the same groups of replicates. */
smx_status run_bootstrap(call *self)
{
    model_handle *handle;
    smx_options options;
    size_t resample_count = 100;
    TRY(get_model(self, &handle));
    const smx_model *model = handle->model;
    if (!smx_model_has_clusters(model))
        return FAIL(self, "the bootstrap needs a model of clusters, but this one has classes");
    TRY(get_options(self, &options));
    TRY(get_count(self, "resamples", 2, &resample_count));
    TRY(get_fitted_rows(self, model, &options));
    options.progress = report_progress;
    options.progress_context = self;
    const smx_analysis_options analysis = {.threads = options.threads};
    TRY_UNLOCKED(self, smx_bootstrap_clusters(model, &self->data, &options, resample_count,
                                              &self->bootstrap, &self->error));
    TRY_UNLOCKED(self,
                 smx_profile_alloc(model, &self->data, &analysis, &self->profile, &self->error));
    frontend_put_number(self->frontend, "refit_count", (double)self->bootstrap->refits);
    put_clusters(self, model);
    put_means(self, model);
    return SMX_OK;
}
