/* Calibrated probabilities, refined boundaries, and the error that a fit reports. */
#include "em/discriminative.h"
#include "model/quantise.h"
#include "support/blobs.h"

#include <math.h>
#include <stdlib.h>

static gsl_matrix *predict_posteriors(const smx_model *model, const double *priors,
                                      const gsl_matrix *x)
{
    gsl_matrix *posteriors = gsl_matrix_alloc(x->size1, model->classes);
    smx_predictor *predictor;
    smx_error error;
    ASSERT_OK(smx_predictor_alloc(model, priors, 1, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, x, &(smx_predictions){.posteriors = posteriors}, &error));
    smx_predictor_free(predictor);
    return posteriors;
}

/* Two unit Gaussians on a line in each member, so that every log ratio has a closed form. */
START_TEST(probabilities_follow_the_documented_formula)
{
    static const char file[] =
        "{\"format\": \"semimix-model\", \"version\": 2, \"inputs\": [{\"name\": \"x\"}],"
        " \"features\": [\"x\"], \"classes\": [\"a\", \"b\"], \"covariance\": \"VVI\", "
        "\"components\": ["
        "  {\"class\": \"a\", \"weight\": 0.5, \"mean\": [0], \"covariance\": [1]},"
        "  {\"class\": \"b\", \"weight\": 0.5, \"mean\": [2], \"covariance\": [1]}],"
        " \"classifier\": {\"shares\": [0.7, 0.3], \"members\": [{\"exponent\": 0.5},"
        "  {\"exponent\": 0.25, \"covariance\": \"VVI\", \"components\": ["
        "   {\"class\": \"a\", \"weight\": 0.9, \"mean\": [1], \"covariance\": [1]},"
        "   {\"class\": \"b\", \"weight\": 0.1, \"mean\": [5], \"covariance\": [1]}]}]}}";
    smx_model *parsed, *model;
    smx_error error;
    char *bytes;
    size_t size;
    ASSERT_OK(smx_model_from_bytes(file, sizeof file - 1, &parsed, &error));
    ASSERT_OK(smx_model_to_bytes(parsed, &bytes, &size, &error));
    ASSERT_OK(smx_model_from_bytes(bytes, size, &model, &error));
    double cells[] = {-3, 0.5, 2, 2.5, 9, NAN};
    const double priors[] = {0.2, 0.8}, first = _i ? 0.2 : 0.7;
    const gsl_matrix x = gsl_matrix_view_array(cells, 6, 1).matrix;
    gsl_matrix *actual = predict_posteriors(model, _i ? priors : nullptr, &x);
    for (size_t i = 0; i < 6; i++) {
        const double z =
            isnan(cells[i]) ? 0 : 0.5 * (2 * cells[i] - 2) + 0.25 * (4 * cells[i] - 12);
        const double odds = (1 - first) / first * pow(1 + fabs(z) / 8, copysign(8, z));
        ASSERT_SMALL(compute_relative_error(gsl_matrix_get(actual, i, 1), odds / (1 + odds)),
                     DOUBLE_TOLERANCE);
    }
    gsl_matrix_free(actual);
    free(bytes);
    smx_model_free(model);
    smx_model_free(parsed);
}
END_TEST

/* With many features and few labels, the mixture's own posteriors are nearly all 0 or 1. */
START_TEST(confidence_matches_accuracy)
{
    const double gap = _i ? 1.5 : 0;
    const blob few[] = {{30, 0, 0, 0, 1, 1}, {30, 1, gap, gap, 1, 1}};
    const blob many[] = {{500, 0, 0, 0, 1, 1}, {500, 1, gap, gap, 1, 1}};
    double excess = 0;
    for (unsigned seed = 0; seed < 5; seed++) {
        problem p = BLOBS(few, 30, SUPERVISED, seed), test = BLOBS(many, 30, SUPERVISED, 100);
        smx_model *model = problem_fit(&p);
        gsl_matrix *actual = predict_posteriors(model, nullptr, test.x);
        excess += (compute_error_rate(model, &test) - 1) / 5;
        for (size_t i = 0; i < 1000; i++)
            excess += fmax(gsl_matrix_get(actual, i, 0), gsl_matrix_get(actual, i, 1)) / 5000;
        gsl_matrix_free(actual);
        smx_model_free(model);
        problem_free(&test);
        problem_free(&p);
    }
    ASSERT_SMALL(fabs(excess), 0.12);
}
END_TEST

START_TEST(the_classifier_leaves_the_mixture_alone_and_can_be_left_out)
{
    problem p = problem_read("vehicle", SUPERVISED);
    p.options.plain = false;
    smx_model *calibrated = problem_fit(&p);
    p.options.uncalibrated = true;
    smx_model *bare = problem_fit(&p);
    ck_assert_uint_gt(calibrated->classifier.members, 0);
    ck_assert_uint_eq(bare->classifier.members, 0);
    ck_assert(are_models_identical(calibrated, bare));
    smx_model_free(bare);
    smx_model_free(calibrated);
    problem_free(&p);
}
END_TEST

/* A far part of one class drags its mean away, and the fitted boundary with it. The best boundary
 * lies at 2, where 2.3% of the near rows are wrong. */
START_TEST(refinement_moves_a_boundary_to_the_rows_near_it)
{
    const blob parts[] = {{2000, 0, 0, 0, 1, 1}, {1500, 1, 4, 0, 1, 1}, {500, 1, 14, 0, 1, 1}};
    problem p = BLOBS(parts, 1, SUPERVISED, 0);
    p.options.plain = true;
    p.options.families = SMX_FAMILY(SMX_TIED);
    smx_model *model = problem_fit(&p);
    ck_assert_double_gt(compute_error_rate(model, &p), 0.07);
    smx_pool pool = {};
    smx_rows rows;
    smx_error error;
    ASSERT_OK(smx_rows_view(&pool, &p.data, &rows, &error));
    smx_refiner *refiner = smx_refiner_create(&pool, &rows, model, 1, 1, false);
    for (size_t step = 0; step < 20; step++)
        ASSERT_OK(smx_refiner_step(refiner, &error));
    ASSERT_SMALL(compute_error_rate(model, &p), 0.03);
    smx_pool_free(&pool);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(the_reported_error_is_unbiased_and_its_interval_covers)
{
    const blob few[] = {{25, 0, 0, 0, 1, 1}, {25, 1, 1, 1, 1, 1.3}};
    const blob many[] = {{1000, 0, 0, 0, 1, 1}, {1000, 1, 1, 1, 1, 1.3}};
    problem test = BLOBS(many, 8, SUPERVISED, 100);
    double bias = 0;
    size_t covered_count = 0;
    for (unsigned seed = 0; seed < 40; seed++) {
        problem p = BLOBS(few, 8, SUPERVISED, seed);
        smx_model *model = problem_fit(&p);
        const double actual = compute_error_rate(model, &test),
                     *interval = model->fit.error_interval;
        bias += (model->fit.error - actual) / 40;
        covered_count += interval[0] <= actual && actual <= interval[1];
        smx_model_free(model);
        problem_free(&p);
    }
    ASSERT_SMALL(fabs(bias), 0.04);
    ck_assert_uint_ge(covered_count, 34);
    problem_free(&test);
}
END_TEST

/* The second covariance is so nearly singular that four decimals would make it so. */
START_TEST(quantisation_keeps_covariances_positive_definite)
{
    const double given[] = {2.123456789, 0.00123456789, 0.00123456789, 3e-4,
                            1,           0.9999999,     0.9999999,     1};
    const double expected[] = {2.1235, 0.001235, 0.001235, 3e-4, 1, 0.9999999, 0.9999999, 1};
    smx_model *model;
    smx_error error;
    ASSERT_OK(smx_model_alloc(2, 2, 2, SMX_FULL, &model, &error));
    smx_scale(model->covariances, given, 1, 8);
    ASSERT_OK(smx_quantise_covariances(model, &error));
    ASSERT_SMALL(compute_max_relative_error(model->covariances, expected, 8), 0);
    smx_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("classifier");
    TCase *tests = tcase_create("classifier");
    tcase_add_loop_test(tests, probabilities_follow_the_documented_formula, 0, 2);
    tcase_add_loop_test(tests, confidence_matches_accuracy, 0, 2);
    tcase_add_test(tests, the_classifier_leaves_the_mixture_alone_and_can_be_left_out);
    tcase_add_test(tests, refinement_moves_a_boundary_to_the_rows_near_it);
    tcase_add_test(tests, the_reported_error_is_unbiased_and_its_interval_covers);
    tcase_add_test(tests, quantisation_keeps_covariances_positive_definite);
    suite_add_tcase(suite, tests);
    return suite;
}
