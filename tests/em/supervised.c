/* Every row is labelled. */
#include "support/compare.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

START_TEST(one_step_gives_class_priors_means_and_covariances)
{
    problem p = problem_read("iris", SUPERVISED);
    gsl_matrix unbalanced = gsl_matrix_submatrix(p.x, 0, 0, 130, 4).matrix;
    p.data.x = &unbalanced;
    p.options.max_iterations = 1;
    smx_model *model = problem_fit(&p);

    double max_error = 0;
    for (size_t k = 0; k < 3; k++) {
        const size_t n = k < 2 ? 50 : 30;
        const double *rows = gsl_matrix_ptr(p.x, 50 * k, 0);
        max_error = fmax(max_error, compute_relative_error(model->weights[k], (double)n / 130));
        for (size_t a = 0; a < 4; a++) {
            max_error = fmax(max_error, compute_relative_error(model->means[k * 4 + a],
                                                               gsl_stats_mean(rows + a, 4, n)));
            for (size_t b = 0; b < 4; b++) {
                const double unbiased = gsl_stats_covariance(rows + a, 4, rows + b, 4, n);
                max_error =
                    fmax(max_error, compute_relative_error(smx_model_covariance(model, k, a, b),
                                                           unbiased * (double)(n - 1) / (double)n));
            }
        }
    }
    ASSERT_SMALL(max_error, 1e-12);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(closed_form_needs_no_initial_model_or_iteration)
{
    problem p = problem_draw((problem_spec){.mode = SUPERVISED, .family = _i});
    smx_model *one_step = reference_fit(&p);
    p.options.init = nullptr;
    p.options.families = SMX_FAMILY(core_families[_i]);
    p.options.max_iterations = 20;
    ASSERT_SMALL(compute_fit_error(&p, one_step), DOUBLE_TOLERANCE);
    smx_model_free(one_step);
    problem_free(&p);
}
END_TEST

START_TEST(singular_class_is_rejected)
{
    problem p = problem_draw((problem_spec){.mode = SUPERVISED, .rows = 12, .features = 5});
    smx_model *model;
    ck_assert_int_eq(smx_fit(&p.data, &p.options, &model, nullptr, nullptr), SMX_DEGENERATE);
    ck_assert_ptr_null(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("supervised");
    TCase *tests = tcase_create("supervised");
    tcase_add_test(tests, one_step_gives_class_priors_means_and_covariances);
    tcase_add_loop_test(tests, closed_form_needs_no_initial_model_or_iteration, 0,
                        CORE_FAMILY_COUNT);
    tcase_add_test(tests, singular_class_is_rejected);
    suite_add_tcase(suite, tests);
    return suite;
}
