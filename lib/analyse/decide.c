/* Decision rules on class probabilities. */
#include "analyse/blocks.h"
#include "model/mixture.h"

#include <math.h>
#include <semimix/decide.h>

static smx_status check_rule(const smx_model *model, const smx_decision_rule *rule,
                             smx_error *error)
{
    if (!(rule->coverage >= 0 && rule->coverage < 1 && rule->max_error >= 0 && rule->max_error < 1))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`coverage` is %g and `max_error` is %g; expected fractions below 1",
                        rule->coverage, rule->max_error);
    if (rule->costs && rule->max_error > 0)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "an error bound holds for the most probable class, so it cannot be "
                        "combined with costs");
    for (size_t i = 0; rule->costs && i < model->classes * model->classes; i++)
        if (!isfinite(rule->costs[i]))
            return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`costs` has %g; expected finite numbers",
                            rule->costs[i]);
    if ((rule->coverage > 0 || rule->max_error > 0) && model->classifier.set_risk.count == 0)
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "prediction sets and error bounds need a calibrated model with cross-validated "
            "scores, which takes 2 labels in a class, and its fitted priors");
    return SMX_OK;
}

/* Returns the first threshold whose risk is at most `max_risk`, or `fallback` if there is none. */
static double find_threshold(const smx_risk_curve *curve, double max_risk, double fallback)
{
    for (size_t i = 0; i < curve->count; i++)
        if (curve->risks[i] <= max_risk)
            return curve->thresholds[i];
    return fallback;
}

/* Ties go to `most_probable`. */
static size_t find_cheapest_class(const double *costs, const double *posteriors, size_t class_count,
                                  size_t most_probable)
{
    size_t best = most_probable;
    for (size_t c = 0; c < class_count; c++) {
        double extra_cost = 0;
        for (size_t actual = 0; actual < class_count; actual++)
            extra_cost += posteriors[actual] *
                          (costs[actual * class_count + c] - costs[actual * class_count + best]);
        best = extra_cost < 0 ? c : best;
    }
    return best;
}

smx_status smx_decide(const smx_model *model, const smx_decision_rule *rule,
                      const gsl_matrix *posteriors, int *classes, bool *sets, smx_error *error)
{
    SMX_REQUIRE(error, model && rule && posteriors && classes);
    const size_t class_count = model->classes;
    SMX_TRY(smx_check_shape("posteriors", posteriors, posteriors->size1, class_count, error));
    SMX_TRY(check_rule(model, rule, error));
    const double set_threshold =
        rule->coverage > 0 ? find_threshold(&model->classifier.set_risk, 1 - rule->coverage, 0)
                           : INFINITY;
    const double min_confidence =
        rule->max_error > 0
            ? find_threshold(&model->classifier.selective_risk, rule->max_error, INFINITY)
            : 0;
    for (size_t i = 0; i < posteriors->size1; i++) {
        const double *p = posteriors->data + i * posteriors->tda;
        const size_t best = smx_find_argmax(p, class_count);
        if (rule->costs)
            classes[i] = (int)find_cheapest_class(rule->costs, p, class_count, best);
        else
            classes[i] = p[best] >= min_confidence ? (int)best : SMX_UNLABELLED;
        for (size_t c = 0; sets && c < class_count; c++)
            sets[i * class_count + c] = c == best || p[c] >= set_threshold;
    }
    return SMX_OK;
}
