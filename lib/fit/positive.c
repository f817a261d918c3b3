#include "fit/positive.h"

#include "ensemble/risk.h"

#include <semimix/classes.h>
#include <stdlib.h>
#include <string.h>

enum {
    POSITIVE,
    REMAINDER
};

constexpr double BOUND_Z = 2;

bool smx_is_positive_unlabelled(const smx_config *config, const smx_dataset *dataset)
{
    const smx_options *options = &config->options;
    return dataset->class_count == 1 && dataset->labelled_row_count > 1 &&
           dataset->unlabelled_row_count > 1 && dataset->soft_row_count == 0 &&
           !config->uses_criterion && !options->uncalibrated && options->unlabelled_weight != 0;
}

static void relabel_rows(int *labels, size_t count)
{
    for (size_t i = 0; labels && i < count; i++)
        labels[i] = labels[i] == SMX_UNLABELLED ? REMAINDER : POSITIVE;
}

static smx_status read_relabelled(void *context, size_t first, size_t count, double *x, int *labels,
                                  double *weights, smx_error *error)
{
    const smx_source *source = context;
    SMX_TRY(source->read(source->context, first, count, x, labels, weights, error));
    relabel_rows(labels, count);
    return SMX_OK;
}

smx_status smx_label_remainder(smx_pool *pool, const smx_data *data, const smx_data **relabelled,
                               smx_error *error)
{
    const size_t label_count = data->labels && !data->source ? smx_get_row_count(data) : 0;
    smx_data *view = smx_pool_copy(pool, data, 1, sizeof *data);
    const char **names = SMX_ALLOCATE(pool, const char *, 2);
    smx_source *source = SMX_ALLOCATE(pool, smx_source, 1);
    int *labels =
        label_count ? smx_pool_copy(pool, data->labels, label_count, sizeof(int)) : nullptr;
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    names[POSITIVE] = data->class_names ? data->class_names[0] : "0";
    names[REMAINDER] = strcasecmp(names[POSITIVE], "other") == 0 ? "rest" : "other";
    relabel_rows(labels, label_count);
    view->labels = labels;
    view->classes = 2;
    view->class_names = names;
    view->soft_labels = nullptr;
    if (data->source) {
        *source = *data->source;
        source->read = read_relabelled;
        source->context = (void *)data->source;
        view->source = source;
    }
    *relabelled = view;
    return SMX_OK;
}

static double get_positive_probability(const smx_scored_case *scored)
{
    return scored->true_label == POSITIVE ? scored->true_probability : 1 - scored->true_probability;
}

static int compare_descending(const void *left, const void *right)
{
    const double a = get_positive_probability(left), b = get_positive_probability(right);
    return (a < b) - (a > b);
}

/* Best bin estimation (Garg and others 2021). Above any threshold, the fraction of the unlabelled
 * rows over that of the positives bounds the contamination from above. The threshold is the one
 * whose ratio is lowest with BOUND_Z standard errors added. */
static double estimate_contamination(smx_scored_case *cases, size_t count)
{
    double totals[2] = {}, above[2] = {}, min_bound = INFINITY, estimate = 1;
    qsort(cases, count, sizeof *cases, compare_descending);
    for (size_t i = 0; i < count; i++)
        totals[cases[i].true_label] += cases[i].weight;
    for (size_t i = 0; i < count; i++) {
        above[cases[i].true_label] += cases[i].weight;
        if (i + 1 < count && compare_descending(&cases[i], &cases[i + 1]) == 0)
            continue;
        const double positive = above[POSITIVE] / totals[POSITIVE],
                     unlabelled = (above[REMAINDER] + 1) / (totals[REMAINDER] + 2);
        const double variance = (1 - positive) / above[POSITIVE] + 1 / (above[REMAINDER] + 1);
        const double bound = log(unlabelled / positive) + BOUND_Z * sqrt(variance);
        if (bound < min_bound) {
            min_bound = bound;
            estimate = unlabelled / positive;
        }
    }
    return fmin(estimate, 1 - 1 / (totals[REMAINDER] + 2));
}

smx_status smx_estimate_contamination(const smx_context *context, const smx_dataset *,
                                      smx_solution *solution, smx_error *error)
{
    smx_ensemble_plan *plan = &solution->ensemble;
    if (plan->case_count == 0)
        return SMX_OK;
    smx_scored_case *cases =
        smx_pool_copy(context->pool, plan->cases, plan->case_count, sizeof *cases);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    plan->classifier.contamination = estimate_contamination(cases, plan->case_count);
    return SMX_OK;
}

void smx_restore_positive_prior(const smx_dataset *dataset, smx_model *model)
{
    const double negative_prior =
        smx_class_share(model, REMAINDER) * (1 - model->classifier.contamination);
    (void)smx_model_set_shares(model, (double[]){1 - negative_prior, negative_prior}, nullptr);
    model->fit.error = model->fit.error_interval[0] = model->fit.error_interval[1] = 0;
    model->fit.labelled_rows = dataset->profile.stratum_row_counts[POSITIVE];
}
