/* Standard errors against their closed forms, for classes too far apart to be confused. */
#include "support/suite.h"

#include <math.h>

static smx_model *create_separated_model(smx_family family)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(2, 2, 2, family, &model, &error));
    model->weights[0] = 0.75;
    model->weights[1] = 0.25;
    model->means[2] = model->means[3] = 30;
    model->fit.rows = 400;
    return model;
}

/* The parameters are two proportions, and then two means and two deviations for each input. */
START_TEST(a_model_alone_gives_the_expected_information)
{
    static const struct {
        smx_family family;
        double deviation_cell_count; /* cells that estimate the first class's first deviation */
    } cases[] = {{SMX_EII, 800}, {SMX_VII, 600}, {SMX_EEI, 400},
                 {SMX_VVI, 300}, {SMX_EEE, 400}, {SMX_VVV, 300}};
    smx_error error;
    smx_model *model = create_separated_model(cases[_i].family);
    smx_inference *inference;
    ASSERT_OK(smx_infer_parameters(model, nullptr, nullptr, &inference, &error));
    const smx_parameter *p = inference->parameters;
    ck_assert_uint_eq(inference->count, 10);
    ck_assert_double_eq_tol(p[0].standard_error / sqrt(0.75 * 0.25 / 400), 1, 0.05);
    ck_assert_double_eq_tol(p[3].standard_error * sqrt(100), 1, 0.05);
    ck_assert_double_eq_tol(p[4].standard_error * sqrt(2 * cases[_i].deviation_cell_count), 1,
                            0.05);
    ck_assert_double_eq_tol(inference->covariance[1] / inference->covariance[0], -1, 1e-6);
    smx_inference_free(inference);
    smx_model_free(model);
}
END_TEST

START_TEST(outcomes_of_separated_classes_are_their_sample_means)
{
    smx_error error;
    smx_model *model = create_separated_model(SMX_EII);
    const gsl_matrix x = {5, 2, 2, .data = (double[]){0, 0, 0, 1, 1, 0, 30, 30, 30, 31}};
    const gsl_matrix y = {5, 1, 1, .data = (double[]){1, 3, NAN, 4, 8}};
    smx_inference *comparison;
    ASSERT_OK(smx_compare_outcomes(model, &(smx_data){.x = &x}, &(smx_data){.x = &y}, &comparison,
                                   &error));
    ck_assert_double_eq_tol(comparison->parameters[0].value, 2, 1e-9);
    ck_assert_double_eq_tol(comparison->parameters[1].value, 6, 1e-9);
    ck_assert_double_eq_tol(comparison->parameters[1].standard_error, sqrt(8) / 2, 1e-9);
    ck_assert_double_eq_tol(comparison->tests[0].statistic, 16 / (0.5 + 2), 1e-9);
    ck_assert_uint_eq(comparison->tests[0].degrees_of_freedom, 1);
    smx_inference_free(comparison);
    smx_model_free(model);
}
END_TEST

/* The first class has the rows (0, 0), (0, 1) and (2, 0). */
START_TEST(fixed_parts_keep_their_values_and_the_rest_are_estimated)
{
    const unsigned fixed = (unsigned)_i;
    smx_error error;
    smx_model *initial = create_separated_model(SMX_VVI), *model;
    const gsl_matrix x = {5, 2, 2, .data = (double[]){0, 0, 0, 1, 2, 0, 29, 30, 30, 31}};
    smx_options options = smx_default_options();
    options.init = initial;
    options.fixed = fixed;
    ASSERT_OK(smx_fit(&(smx_data){.x = &x}, &options, &model, nullptr, &error));
    const double mean = fixed & SMX_FIX_MEANS ? 0 : 2.0 / 3;
    ck_assert_double_eq_tol(model->weights[0], fixed & SMX_FIX_WEIGHTS ? 0.75 : 0.6, 1e-12);
    ck_assert_double_eq_tol(model->means[0], mean, 1e-12);
    ck_assert_double_eq_tol(model->covariances[0],
                            fixed & SMX_FIX_COVARIANCES ? 1 : 4.0 / 3 - mean * mean, 1e-12);
    ck_assert_int_eq((int)model->fit.parameters, (fixed & SMX_FIX_WEIGHTS ? 0 : 1) +
                                                     (fixed & SMX_FIX_MEANS ? 0 : 4) +
                                                     (fixed & SMX_FIX_COVARIANCES ? 0 : 4));
    smx_model_free(model);
    smx_model_free(initial);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("errors");
    TCase *tests = tcase_create("errors");
    tcase_add_loop_test(tests, a_model_alone_gives_the_expected_information, 0, 6);
    tcase_add_test(tests, outcomes_of_separated_classes_are_their_sample_means);
    tcase_add_loop_test(tests, fixed_parts_keep_their_values_and_the_rest_are_estimated, 1, 8);
    suite_add_tcase(suite, tests);
    return suite;
}
