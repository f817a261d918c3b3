/* The stability of clusters under resampling (Hennig's clusterwise Jaccard index).
 *
 * A resample is a weight for each row, drawn from a Poisson distribution. So no row is copied, and
 * rows on disk or in other processes need nothing more. The draws number the effective sample
 * size: a histogram's counts are resampled in full, and duplicates of a row as one. Rows with
 * the same key in `row_groups` are drawn together. */
#include "analyse/blocks.h"
#include "base/arrays.h"
#include "base/random.h"
#include "model/terms.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <semimix/clusters.h>
#include <semimix/inputs.h>
#include <stdlib.h>
#include <string.h>

typedef struct bootstrap_state {
    const smx_model *model;
    const smx_data *data;
    size_t row_count;
    int *clusters;             /* each row's cluster under `model` */
    double *weights;           /* the original row weights */
    double *resampled_weights; /* each row's weight in the current resample */
    double rate;               /* expected draws per unit of weight */
    gsl_rng *random;

    double *contingency; /* row weight by original cluster × refit's cluster */
    /* The next three arrays hold, per cluster, its mixing proportion and then its mean of each
     * input. */
    double *estimates;
    double *squared_errors; /* summed over the refits */
    size_t *modes;          /* the modal level whose frequency is estimated */
} bootstrap_state;

static void store_assignments(smx_scored_block *block, void *context)
{
    const bootstrap_state *state = context;
    const size_t classes = block->posteriors.size2;
    for (size_t i = 0; i < block->x.size1; i++) {
        state->clusters[block->first + i] =
            (int)smx_find_argmax(block->posteriors.data + i * classes, classes);
        state->weights[block->first + i] = block->weights[i];
    }
}

static void add_to_contingency(smx_scored_block *block, void *context)
{
    const bootstrap_state *state = context;
    const size_t classes = block->posteriors.size2;
    for (size_t i = 0; i < block->x.size1; i++) {
        const size_t refit_cluster = smx_find_argmax(block->posteriors.data + i * classes, classes);
        state->contingency[(size_t)state->clusters[block->first + i] * classes + refit_cluster] +=
            block->weights[i];
    }
}

static smx_status read_resample(void *context, size_t first, size_t count, double *x, int *,
                                double *weights, smx_error *error)
{
    const bootstrap_state *state = context;
    const smx_source *source = state->data->source;
    int *unused = source->has_labels ? calloc(count, sizeof *unused) : nullptr;
    if (source->has_labels && !unused)
        return SMX_OUT_OF_MEMORY(error, count * sizeof *unused);
    const smx_status status =
        source->read(source->context, first, count, x, unused, weights, error);
    free(unused);
    memcpy(weights, state->resampled_weights + first, count * sizeof *weights);
    return status;
}

static smx_status fit_resample(bootstrap_state *state, const smx_options *options,
                               smx_model **model, smx_profile **profile, smx_error *error)
{
    const uint64_t *row_groups = state->data->row_groups;
    for (size_t i = 0; i < state->row_count; i++) {
        if (row_groups) /* seeding by the key gives a group's rows the same draw on every rank */
            gsl_rng_set(state->random, smx_mix_seed(options->seed, row_groups[i]) >> 32);
        state->resampled_weights[i] =
            row_groups ? state->weights[i] * gsl_ran_poisson(state->random, 1)
                       : gsl_ran_poisson(state->random, state->rate * state->weights[i]);
    }
    const smx_source source = {
        state->row_count, state->model->inputs, false, true, read_resample, state};
    const smx_data resampled_data = {.x = state->data->x,
                                     .x_float = state->data->x_float,
                                     .weights = state->resampled_weights,
                                     .feature_names = state->data->feature_names,
                                     .source = state->data->source ? &source : nullptr,
                                     .group = state->data->group,
                                     .row_groups = row_groups,
                                     .levels = state->data->levels};
    SMX_TRY(smx_fit(&resampled_data, options, model, nullptr, error));
    return smx_profile_alloc(*model, &resampled_data,
                             &(smx_analysis_options){.threads = options->threads}, profile, error);
}

/* Returns the refit's cluster with the highest Jaccard index against `cluster`. */
static size_t find_best_match(const bootstrap_state *state, size_t cluster, size_t classes,
                              double *jaccard)
{
    const double *row = state->contingency + cluster * classes,
                 cluster_weight = smx_sum(row, classes);
    size_t best = 0;
    *jaccard = 0;
    for (size_t c = 0; c < classes; c++) {
        double union_weight = cluster_weight - row[c];
        for (size_t k = 0; k < state->model->classes; k++)
            union_weight += state->contingency[k * classes + c];
        if (row[c] > *jaccard * union_weight) {
            *jaccard = row[c] / union_weight;
            best = c;
        }
    }
    return best;
}

/* Returns class c's mixing proportion if `statistic` is 0, and otherwise its mean of input
 * `statistic` − 1. */
static double get_statistic(const smx_model *model, const smx_profile *profile, size_t c,
                            size_t statistic, size_t level)
{
    return statistic ? smx_profile_mean(profile, c, statistic - 1, level)
                     : smx_class_share(model, c);
}

static smx_status compare_refit(bootstrap_state *state, const smx_model *model,
                                const smx_profile *profile, size_t threads, smx_bootstrap *result,
                                smx_error *error)
{
    const smx_group *group = state->data->group;
    const size_t cells = smx_multiply_sizes(state->model->classes, model->classes),
                 width = model->inputs + 1;
    state->contingency = calloc(cells, sizeof *state->contingency);
    smx_status status = SMX_OK;
    if (state->contingency)
        status =
            smx_visit_predictions(model, state->data, threads, add_to_contingency, state, error);
    else
        status = SMX_OUT_OF_MEMORY(error, cells * sizeof *state->contingency);
    status = smx_group_agree(group, status, error);
    if (status == SMX_OK && group)
        group->sum(group->context, state->contingency, cells);
    for (size_t c = 0; state->contingency && status == SMX_OK && c < state->model->classes; c++) {
        double jaccard;
        const size_t match = find_best_match(state, c, model->classes, &jaccard);
        result->clusters[c].jaccard += jaccard;
        for (size_t index = c * width; index < (c + 1) * width; index++)
            state->squared_errors[index] +=
                pow(get_statistic(model, profile, match, index % width, state->modes[index]) -
                        state->estimates[index],
                    2);
    }
    free(state->contingency);
    return status;
}

/* Computes Student's t intervals. Errors are relative to the original estimate, not the refits'
 * mean, so a cluster that the refits partition differently gets a wide interval. */
static void compute_intervals(const bootstrap_state *state, smx_bootstrap *result)
{
    const size_t width = state->model->inputs + 1;
    const double refits = (double)result->refits, t = gsl_cdf_tdist_Pinv(0.975, refits);
    for (size_t c = 0; c < state->model->classes; c++) {
        smx_stability *cluster = &result->clusters[c];
        cluster->jaccard /= refits;
        for (size_t statistic = 0; statistic < width; statistic++) {
            const double estimate = state->estimates[c * width + statistic];
            const double margin = t * sqrt(state->squared_errors[c * width + statistic] / refits);
            smx_interval interval = {estimate - margin, estimate + margin};
            smx_interval bounds = {0, 1}; /* of a cluster's prior, or of a level's probability */
            if (statistic > 0 &&
                smx_input_kind_of(state->model, statistic - 1) != SMX_INPUT_CATEGORY)
                smx_input_get_bounds(state->model, statistic - 1, &bounds.lower, &bounds.upper);
            if (!isnan(margin))
                interval = (smx_interval){fmax(interval.lower, bounds.lower),
                                          fmin(interval.upper, bounds.upper)};
            *(statistic ? &cluster->means[statistic - 1] : &cluster->share) = interval;
        }
    }
}

static smx_status initialise_state(bootstrap_state *state, const smx_options *options,
                                   smx_pool *scratch, smx_bootstrap *result, smx_error *error)
{
    const smx_model *model = state->model;
    const smx_group *group = state->data->group;
    SMX_TRY(smx_reject_documents(model, "the bootstrap", error));
    SMX_TRY(smx_check_inputs(model, state->data, error));
    const size_t width = model->inputs + 1, cells = smx_multiply_sizes(model->classes, width);
    state->row_count = smx_get_row_count(state->data);
    state->clusters = SMX_ALLOCATE(scratch, int, state->row_count);
    state->weights = SMX_ALLOCATE(scratch, double, state->row_count);
    state->resampled_weights = SMX_ALLOCATE(scratch, double, state->row_count);
    state->random =
        smx_random_create(scratch, smx_mix_seed(options->seed, group ? group->rank : 0));
    state->estimates = SMX_ALLOCATE(scratch, double, cells);
    state->squared_errors = SMX_ALLOCATE(scratch, double, cells);
    state->modes = SMX_ALLOCATE(scratch, size_t, cells);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    smx_pool *pool = smx_result_pool(result);
    result->clusters = SMX_ALLOCATE(pool, smx_stability, model->classes);
    smx_interval *means = SMX_ALLOCATE(pool, smx_interval, cells);
    SMX_TRY(SMX_POOL_STATUS(pool, error));

    for (size_t c = 0; c < model->classes; c++)
        result->clusters[c].means = means + c * width;
    return smx_visit_predictions(model, state->data, options->threads, store_assignments, state,
                                 error);
}

static smx_status compute_estimates(const bootstrap_state *state, size_t threads, smx_error *error)
{
    smx_profile *profile;
    SMX_TRY(smx_profile_alloc(state->model, state->data,
                              &(smx_analysis_options){.threads = threads}, &profile, error));
    const size_t width = state->model->inputs + 1;
    for (size_t index = 0; index < state->model->classes * width; index++) {
        const size_t c = index / width, statistic = index % width;
        state->modes[index] = statistic ? smx_profile_mode(profile, c, statistic - 1) : 0;
        state->estimates[index] =
            get_statistic(state->model, profile, c, statistic, state->modes[index]);
    }
    smx_profile_free(profile);
    return SMX_OK;
}

static smx_status report_progress(const bootstrap_state *state, const smx_options *options,
                                  size_t completed_count, size_t total_count, smx_error *error)
{
    const smx_progress progress = {.searched = completed_count, .planned = total_count};
    smx_status status = SMX_OK;
    if (options->progress && !options->progress(&progress, options->progress_context))
        status =
            SMX_FAIL(error, SMX_CANCELLED, "the bootstrap was cancelled after %zu of %zu resamples",
                     completed_count, total_count);
    return smx_group_agree(state->data->group, status, error);
}

static smx_status run_resamples(bootstrap_state *state, const smx_options *options,
                                size_t resample_count, smx_bootstrap *result, smx_error *error)
{
    const smx_group *group = state->data->group;
    double total = smx_sum(state->weights, state->row_count);
    if (group)
        group->sum(group->context, &total, 1);
    state->rate = state->model->fit.evidence > 0 ? state->model->fit.evidence / total : 1;

    SMX_TRY(compute_estimates(state, options->threads, error));

    smx_options refit_options = *options;
    const size_t clusters = state->model->classes - (state->model->noise_weight > 0);
    if (!refit_options.init)
        refit_options.clusters = (smx_range){clusters, clusters};
    refit_options.progress = nullptr;
    refit_options.lrt_replicates = 0;
    smx_error cause = {};
    for (size_t i = 0; i < resample_count; i++) {
        SMX_TRY(report_progress(state, options, i, resample_count, error));
        refit_options.seed = smx_mix_seed(options->seed, i);
        smx_model *model;
        smx_profile *profile = nullptr;
        smx_status status = fit_resample(state, &refit_options, &model, &profile, &cause);
        if (status == SMX_OK)
            status = compare_refit(state, model, profile, refit_options.threads, result, &cause);
        smx_profile_free(profile);
        smx_model_free(model);
        result->refits += status == SMX_OK;
        if (status != SMX_OK && status != SMX_DEGENERATE && status != SMX_BAD_DATA)
            return smx_forward_error(error, status, &cause);
    }
    if (result->refits == 0)
        return SMX_FAIL(error, SMX_DEGENERATE, "0 of %zu resamples could be fitted: %s",
                        resample_count,
                        resample_count ? cause.message : "`resamples` must be at least 1");
    compute_intervals(state, result);
    return SMX_OK;
}

smx_status smx_bootstrap_clusters(const smx_model *model, const smx_data *data,
                                  const smx_options *options, size_t resample_count,
                                  smx_bootstrap **bootstrap, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, bootstrap);
    SMX_REQUIRE(error, model && data);
    const smx_options resolved_options = options ? *options : smx_default_options();
    bootstrap_state state = {.model = model, .data = data};
    smx_pool scratch = {};
    smx_bootstrap *result = smx_result_alloc(sizeof *result, error);
    const smx_status local_status =
        result ? initialise_state(&state, &resolved_options, &scratch, result, error)
               : SMX_NO_MEMORY;
    smx_status status = smx_group_agree(data->group, local_status, error);
    if (local_status == SMX_OK && status == SMX_OK)
        status = run_resamples(&state, &resolved_options, resample_count, result, error);
    smx_pool_free(&scratch);
    if (status != SMX_OK)
        smx_bootstrap_free(result);
    *bootstrap = status == SMX_OK ? result : nullptr;
    return status;
}

void smx_bootstrap_free(smx_bootstrap *bootstrap)
{
    smx_result_free(bootstrap);
}
