#include "model/logit.h"

#include <gsl/gsl_statistics_double.h>
#include <semimix/inputs.h>

bool smx_input_is_covariate(const smx_model *model, size_t input)
{
    for (size_t t = 0; t < model->logit.term_count; t++)
        if (model->logit.terms[t].input == input)
            return true;
    return false;
}

bool smx_has_all_covariates(const smx_logit *logit, const double *row)
{
    for (size_t t = 0; t < logit->term_count; t++)
        if (isnan(row[logit->terms[t].input]))
            return false;
    return true;
}

double smx_normalise_logits(double *logits, size_t count)
{
    const double largest = gsl_stats_max(logits, 1, count);
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += exp(logits[k] - largest);
    const double normaliser = largest + log(sum);
    for (size_t k = 0; k < count; k++)
        logits[k] -= normaliser;
    return normaliser;
}

void smx_compute_log_priors(const smx_logit *logit, size_t class_count, const double *row,
                            double *log_priors)
{
    for (size_t k = 0; k < class_count; k++) {
        const double *coefficients = logit->coefficients + k * (logit->term_count + 1);
        log_priors[k] = coefficients[0];
        for (size_t t = 0; t < logit->term_count; t++)
            log_priors[k] += coefficients[t + 1] * smx_get_term(logit, t, row);
    }
    smx_normalise_logits(log_priors, class_count);
}

void smx_compute_log_prior_ratios(const smx_logit *logit, const double *weights, size_t class_count,
                                  const smx_batch *rows, double *ratios)
{
    for (size_t i = 0; i < rows->count; i++, ratios += class_count) {
        const double *row = rows->x + i * rows->stride;
        const bool is_complete = smx_has_all_covariates(logit, row);
        smx_compute_log_priors(logit, class_count, row, ratios);
        for (size_t k = 0; k < class_count; k++)
            ratios[k] = is_complete ? ratios[k] - log(weights[k]) : 0;
    }
}

smx_logit smx_logit_clone(smx_pool *pool, const smx_logit *logit, size_t class_count)
{
    const size_t count = logit->term_count;
    if (count == 0)
        return (smx_logit){};
    return (smx_logit){
        count, smx_pool_copy(pool, logit->terms, count, sizeof *logit->terms),
        smx_pool_copy(pool, logit->coefficients, class_count * (count + 1), sizeof(double))};
}

smx_status smx_check_logit(const smx_model *model, smx_error *error)
{
    const smx_logit *logit = &model->logit;
    if (logit->term_count == 0)
        return SMX_OK;
    bool is_valid =
        model->components == model->classes && model->classifier.members == 0 && !model->terms;
    for (size_t k = 0; k < model->components; k++)
        is_valid &= model->component_class[k] == k && model->weights[k] > 0;
    for (size_t i = 0; i < model->classes * (logit->term_count + 1); i++)
        is_valid &= isfinite(logit->coefficients[i]) != 0;
    if (!is_valid)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "a logit needs finite coefficients, no classifier, and one component of "
                        "positive weight for each class, in order");
    for (size_t t = 0; t < logit->term_count; t++) {
        const smx_logit_term term = logit->terms[t];
        const size_t level_count =
            term.input < model->inputs ? model->input_levels[term.input].count : 0;
        if (term.input >= model->inputs ||
            (level_count > 0 ? term.level >= level_count : term.level != SMX_NO_LEVEL))
            return SMX_FAIL(
                error, SMX_BAD_DATA,
                "term %zu of the logit is not a numeric input or a level among the %zu inputs",
                t + 1, model->inputs);
    }
    return SMX_OK;
}
