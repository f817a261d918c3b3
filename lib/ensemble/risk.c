#include "ensemble/risk.h"

#include "model/classifier.h"

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

/* With few labels, the final model is more confident than those of the folds, so a smaller
 * difference in mean confidence is no evidence of selection. */
constexpr double MIN_SELECTION_Z = 3;

static double get_error_weight(const smx_scored_case *scored)
{
    return scored->true_probability < scored->confidence ? scored->weight : 0;
}

static int compare_true_probabilities(const void *left, const void *right)
{
    const smx_scored_case *a = left, *b = right;
    return (a->true_probability < b->true_probability) -
           (a->true_probability > b->true_probability);
}

static int compare_confidences(const void *left, const void *right)
{
    const smx_scored_case *a = left, *b = right;
    return (a->confidence > b->confidence) - (a->confidence < b->confidence);
}

/* Risks lie between 1 / (size + 1) and 1, so a curve never fills if each point is lower than the
 * last by a fixed ratio. The added 1 is the new row, which could be one more error. */
static void add_point(smx_risk_curve *curve, double size, double threshold, double error_weight,
                      double weight)
{
    const double risk = (fmax(error_weight, 0) + 1) / (weight + 1);
    const double ratio = pow(size + 1, 1.0 / (SMX_MAX_RISK_POINTS - 1));
    if (curve->count == 0 ||
        (curve->count < SMX_MAX_RISK_POINTS && risk * ratio <= curve->risks[curve->count - 1])) {
        curve->thresholds[curve->count] = threshold;
        curve->risks[curve->count++] = risk;
    }
}

/* Cross-conformal prediction (Vovk 2015): a set misses a case that is misclassified and whose true
 * class is below the threshold. */
static void trace_set_risk(smx_scored_case *cases, size_t count, double size, double error_weight,
                           smx_risk_curve *curve)
{
    qsort(cases, count, sizeof *cases, compare_true_probabilities);
    add_point(curve, size, 1, error_weight, size);
    for (size_t i = 0; i < count; i++) {
        error_weight -= get_error_weight(&cases[i]);
        if (get_error_weight(&cases[i]) > 0)
            add_point(curve, size, cases[i].true_probability, error_weight, size);
    }
}

/* Conformal selection (Jin and Candès 2023): the error among the cases whose confidence reaches the
 * threshold. */
static void trace_selective_risk(smx_scored_case *cases, size_t count, double size,
                                 double error_weight, smx_risk_curve *curve)
{
    qsort(cases, count, sizeof *cases, compare_confidences);
    double weight = size;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || cases[i].confidence > cases[i - 1].confidence)
            add_point(curve, size, i == 0 ? 0 : cases[i].confidence, error_weight, weight);
        error_weight -= get_error_weight(&cases[i]);
        weight -= cases[i].weight;
    }
}

smx_status smx_measure_risks(smx_pool *pool, const smx_folds *folds,
                             const smx_out_of_fold *const *predictions, smx_ensemble_plan *plan,
                             smx_error *error)
{
    smx_classifier *classifier = &plan->classifier;
    const size_t count = folds->cases.count;
    if (classifier->members == 0)
        return SMX_OK;
    smx_scored_case *cases = SMX_ALLOCATE(pool, smx_scored_case, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_compute_fold_probabilities(folds, count, predictions, classifier->exponents,
                                   classifier->members);
    double error_weight = 0;
    for (size_t i = 0; i < count; i++) {
        cases[i] = (smx_scored_case){
            gsl_stats_max(folds->probabilities + i, count, folds->class_count),
            smx_get_true_probability(folds, i), folds->cases.weights[i], folds->true_labels[i]};
        error_weight += get_error_weight(&cases[i]);
    }
    trace_set_risk(cases, count, folds->effective_size, error_weight, &classifier->set_risk);
    trace_selective_risk(cases, count, folds->effective_size, error_weight,
                         &classifier->selective_risk);
    plan->cases = cases;
    plan->case_count = count;
    return SMX_OK;
}

/* Reweights the cases to the distribution of `confidences`, within the steps of the isotonic
 * regression of their errors on their confidence. Each step is the run of the remaining cases that
 * has the highest error rate. Most rows may fall in a step with few cases, so each step gets one
 * more case at the overall rate, and the sample size is that of the new weights. */
static void reweight_error(const double *confidences, size_t row_count, double unlabelled_fraction,
                           smx_solution *solution)
{
    const smx_ensemble_plan *plan = &solution->ensemble;
    double estimate = 0, inverse_size = 0, lower = 0;
    for (size_t first = 0, end = 0; first < plan->case_count; first = end) {
        double step_errors = 0, step_weight = 0, error_weight = 0, weight = 0;
        for (size_t i = first; i < plan->case_count; i++) {
            error_weight += get_error_weight(&plan->cases[i]);
            weight += plan->cases[i].weight;
            if (error_weight * step_weight >= step_errors * weight) {
                step_errors = error_weight;
                step_weight = weight;
                end = i + 1;
            }
        }
        const double upper = end < plan->case_count ? plan->cases[end].confidence : INFINITY;
        double fraction = (1 - unlabelled_fraction) * step_weight / solution->error_sample_size;
        for (size_t i = 0; i < row_count; i++)
            if (confidences[i] >= lower && confidences[i] < upper)
                fraction += unlabelled_fraction / (double)row_count;
        estimate += fraction * (step_errors + solution->error) / (step_weight + 1);
        inverse_size += fraction * fraction / (step_weight + 1);
        lower = upper;
    }
    solution->error = estimate;
    solution->error_sample_size = fmin(1 / inverse_size, solution->error_sample_size);
}

/* `confidences` are those of the unlabelled rows. Selection that depends only on the cells does not
 * bias the error at a given confidence. */
static void correct_error(const smx_dataset *dataset, const double *confidences, size_t row_count,
                          smx_solution *solution)
{
    const smx_ensemble_plan *plan = &solution->ensemble;
    const double size = solution->error_sample_size;
    double mean = 0, mean_square = 0;
    for (const smx_scored_case *scored = plan->cases; scored < plan->cases + plan->case_count;
         scored++) {
        mean += scored->weight * scored->confidence / size;
        mean_square += scored->weight * scored->confidence * scored->confidence / size;
    }
    const double row_mean = gsl_stats_mean(confidences, 1, row_count);
    const double variance = (mean_square - mean * mean) * (1 / size + 1 / (double)row_count);
    if (row_mean - mean > MIN_SELECTION_Z * sqrt(variance))
        reweight_error(confidences, row_count,
                       dataset->unlabelled_weight / smx_get_total_weight(dataset), solution);
}

smx_status smx_correct_error_for_selection(const smx_context *context, const smx_dataset *dataset,
                                           smx_solution *solution, smx_error *error)
{
    const smx_subset *sample = &dataset->sample;
    const size_t row_count = sample->rows.local.count - sample->labelled_row_count;
    if (solution->ensemble.case_count == 0 || row_count == 0)
        return SMX_OK;
    smx_model model = *solution->model;
    model.classifier = smx_reduce_to_primary_member(&solution->ensemble.classifier);
    model.classifier.shares = SMX_ALLOCATE(context->pool, double, model.classes);
    double *confidences = SMX_ALLOCATE(context->pool, double, row_count);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    smx_add_class_weights(model.classifier.shares, &model);
    const smx_status status =
        smx_predict_rows(&model, &sample->rows, sample->labelled_row_count,
                         &(smx_predictions){.probabilities = confidences}, error);
    if (status == SMX_OK)
        correct_error(dataset, confidences, row_count, solution);
    return smx_ignore_degeneracy(status);
}
