/* Single precision matches the reference to float accuracy, or falls back to double precision. */
#include "support/compare.h"

#include <math.h>

static problem draw_single_precision_problem(problem_spec r)
{
    problem p = problem_draw(r);
    p.options.precision = SMX_PRECISION_SINGLE;
    p.options.max_iterations = 3;
    return p;
}

/* Applies x → scale × x + offset to the model's parameters. */
static void transform_model(smx_model *model, double scale, double offset)
{
    const size_t d = model->features, size = smx_family_is_diagonal(model->family) ? d : d * d;
    for (size_t i = 0; i < model->components * d; i++)
        model->means[i] = scale * model->means[i] + offset;
    for (size_t i = 0; i < model->components * size; i++)
        model->covariances[i] *= scale * scale;
}

START_TEST(plain_fit_uses_single_precision_only_on_request)
{
    problem p = draw_single_precision_problem((problem_spec){.mode = MIXED, .family = _i});
    const double relative_error = compute_error_vs_reference(&p);
    ck_assert_double_gt(relative_error, 10 * DOUBLE_TOLERANCE);
    ASSERT_SMALL(relative_error, SINGLE_TOLERANCE);
    p.options.precision = SMX_PRECISION_AUTO;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(offset_and_scale_preserve_accuracy)
{
    const double scales[] = {1, 1e-60, 1e60, 1e-3}, offsets[] = {1e9, 0, 0, -1e5};
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        problem p = draw_single_precision_problem((problem_spec){CASE(_i), .features = 5});
        smx_model *expected = reference_fit(&p);
        gsl_matrix_scale(p.x, scales[i]);
        gsl_matrix_add_constant(p.x, offsets[i]);
        transform_model(p.true_model, scales[i], offsets[i]);
        smx_model *actual = problem_fit(&p);
        transform_model(actual, 1 / scales[i], -offsets[i] / scales[i]);
        ASSERT_SMALL(compute_model_error(actual, expected), SINGLE_TOLERANCE);
        smx_model_free(actual);
        smx_model_free(expected);
        problem_free(&p);
    }
}
END_TEST

/* The last column nearly duplicates the first, so floats would lose its conditional variance. */
START_TEST(a_nearly_singular_covariance_keeps_its_likelihood)
{
    problem p = draw_single_precision_problem((problem_spec){.mode = _i});
    for (size_t i = 0; i < p.x->size1; i++)
        *gsl_matrix_ptr(p.x, i, 2) = gsl_matrix_get(p.x, i, 0) + 1e-4 * gsl_matrix_get(p.x, i, 2);
    smx_model *expected = reference_fit(&p);
    ASSERT_SMALL(compute_fit_error(&p, expected), 10 * SINGLE_TOLERANCE);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(distant_clusters_keep_their_covariances)
{
    problem p = draw_single_precision_problem((problem_spec){CASE(_i), .separation = 1e5});
    ASSERT_SMALL(compute_error_vs_reference(&p), SINGLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(weights_may_exceed_float_range)
{
    problem p = draw_single_precision_problem((problem_spec){.mode = MIXED});
    smx_model *expected = reference_fit(&p);
    p.data.weights = p.weights;
    for (size_t i = 0; i < p.x->size1; i++)
        p.weights[i] = _i ? 1e60 : 1e-60;
    smx_model *actual = problem_fit(&p);
    ASSERT_SMALL(compute_model_error(actual, expected), SINGLE_TOLERANCE);
    smx_model_free(actual);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(result_is_independent_of_thread_count)
{
    problem p =
        draw_single_precision_problem((problem_spec){CASE(_i), .rows = 30011, .features = 12});
    p.options.threads = 1;
    smx_model *first = problem_fit(&p);
    p.options.threads = 5;
    smx_model *second = problem_fit(&p);
    ck_assert(are_models_identical(first, second));
    smx_model_free(first);
    smx_model_free(second);
    problem_free(&p);
}
END_TEST

START_TEST(a_default_fit_matches_one_in_double)
{
    problem p = problem_read("iris", _i);
    p.options = smx_default_options();
    smx_model *actual = problem_fit(&p);
    p.options.precision = SMX_PRECISION_DOUBLE;
    smx_model *expected = problem_fit(&p);
    ASSERT_SMALL(compute_model_error(actual, expected), 10 * SINGLE_TOLERANCE);
    smx_model_free(actual);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("precision");
    TCase *tests = tcase_create("precision");
    tcase_add_loop_test(tests, plain_fit_uses_single_precision_only_on_request, 0,
                        CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, offset_and_scale_preserve_accuracy, 0, CASE_COUNT);
    tcase_add_loop_test(tests, a_nearly_singular_covariance_keeps_its_likelihood, 0, MODE_COUNT);
    tcase_add_loop_test(tests, distant_clusters_keep_their_covariances, 0, CASE_COUNT);
    tcase_add_loop_test(tests, weights_may_exceed_float_range, 0, 2);
    tcase_add_loop_test(tests, result_is_independent_of_thread_count, 0, CASE_COUNT);
    tcase_add_loop_test(tests, a_default_fit_matches_one_in_double, 0, MODE_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
