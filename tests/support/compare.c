#include "support/compare.h"

#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double compute_relative_error(double actual, double expected)
{
    const double relative_error = fabs(actual - expected) / fmax(1, fabs(expected));
    return isnan(relative_error) ? INFINITY : relative_error;
}

double compute_max_relative_error(const double *actual, const double *expected, size_t count)
{
    double max_error = 0;
    for (size_t i = 0; i < count; i++)
        max_error = fmax(max_error, compute_relative_error(actual[i], expected[i]));
    return max_error;
}

static size_t get_covariance_size(const smx_model *model)
{
    return model->features * (smx_family_is_diagonal(model->family) ? 1 : model->features);
}

double compute_model_error(const smx_model *actual, const smx_model *expected)
{
    const size_t d = expected->features, size = get_covariance_size(expected);
    if (actual->features != d || actual->components != expected->components ||
        actual->family != expected->family)
        return INFINITY;
    double max_error = 0;
    for (size_t k = 0; k < expected->components; k++) {
        double nearest = INFINITY;
        for (size_t j = 0; j < actual->components; j++) {
            const double weight = compute_relative_error(actual->weights[j], expected->weights[k]);
            const double mean =
                compute_max_relative_error(actual->means + j * d, expected->means + k * d, d);
            const double covariance = compute_max_relative_error(
                actual->covariances + j * size, expected->covariances + k * size, size);
            nearest = fmin(nearest, fmax(weight, fmax(mean, covariance)));
        }
        max_error = fmax(max_error, nearest);
    }
    return max_error;
}

static bool are_bits_equal(const void *a, const void *b, size_t count)
{
    return memcmp(a, b, count * sizeof(double)) == 0;
}

bool are_models_identical(const smx_model *a, const smx_model *b)
{
    return a->components == b->components && a->features == b->features && a->family == b->family &&
           are_bits_equal(a->weights, b->weights, a->components) &&
           are_bits_equal(a->means, b->means, a->components * a->features) &&
           are_bits_equal(a->covariances, b->covariances, a->components * get_covariance_size(a)) &&
           are_bits_equal(&a->fit.log_likelihood, &b->fit.log_likelihood, 1);
}

smx_model *reference_fit(const problem *p)
{
    const double requested_weight = p->options.unlabelled_weight;
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_clone(p->options.init, &model, &error));
    reference_iterate(model, &p->data, requested_weight < 0 ? 1 : requested_weight,
                      p->options.max_iterations);
    model->fit.log_likelihood = reference_compute_log_likelihood(model, &p->data, 1);
    return model;
}

double compute_fit_error(const problem *p, const smx_model *expected)
{
    smx_model *actual = problem_fit(p);
    const double relative_error =
        fmax(compute_model_error(actual, expected),
             compute_relative_error(actual->fit.log_likelihood, expected->fit.log_likelihood));
    smx_model_free(actual);
    return relative_error;
}

double compute_error_vs_reference(const problem *p)
{
    smx_model *expected = reference_fit(p);
    const double relative_error = compute_fit_error(p, expected);
    smx_model_free(expected);
    return relative_error;
}

double compute_prediction_error(const smx_model *model, const gsl_matrix *x)
{
    const size_t rows = x->size1;
    const reference_predictions expected = reference_predict(model, &(smx_data){.x = x});
    const reference_predictions actual = reference_predictions_alloc(model, rows);
    const smx_predictions out = {calloc(rows, sizeof(int)), calloc(rows, sizeof(double)),
                                 actual.log_densities->data, actual.posteriors};
    smx_error error;
    smx_predictor *predictor;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 0, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, x, &out, &error));

    double max_error =
        fmax(compute_max_relative_error(out.log_densities, expected.log_densities->data, rows),
             compute_max_relative_error(out.posteriors->data, expected.posteriors->data,
                                        rows * model->classes));
    for (size_t i = 0; i < rows; i++) {
        const gsl_vector posterior = gsl_matrix_row(expected.posteriors, i).vector;
        const double best = gsl_vector_max(&posterior);
        max_error = fmax(max_error, compute_relative_error(out.probabilities[i], best));
        max_error =
            fmax(max_error,
                 compute_relative_error(gsl_vector_get(&posterior, (size_t)out.classes[i]), best));
    }
    smx_predictor_free(predictor);
    free(out.classes);
    free(out.probabilities);
    reference_predictions_free(actual);
    reference_predictions_free(expected);
    return max_error;
}

double compute_em_invariant_error(const problem *p, size_t steps)
{
    smx_error error;
    smx_em *em;
    double max_error = 0, previous_objective = -INFINITY;
    ASSERT_OK(smx_em_alloc(&p->data, &p->options, &em, &error));
    while (steps--) {
        smx_step step;
        ASSERT_OK(smx_em_iterate(em, &step, &error));
        max_error =
            fmax(max_error,
                 compute_relative_error(step.objective, fmax(step.objective, previous_objective)));
        max_error = fmax(max_error,
                         compute_relative_error(step.bound + fabs(step.kl), step.log_likelihood));
        max_error = fmax(max_error, compute_relative_error(step.q + step.entropy, step.bound));
        previous_objective = step.objective;
    }
    smx_em_free(em);
    return max_error;
}
