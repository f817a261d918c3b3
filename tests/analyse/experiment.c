/* Experiments on rows in memory. */
#include "support/blobs.h"

#include <math.h>

static const blob overlapping_blobs[] = {{100, 0, -1, 0, 1, 1}, {100, 1, 1, 0, 1, 1}};

/* Student's t on 2 degrees of freedom has the 97.5% point 4.302653. */
START_TEST(a_mean_has_students_interval)
{
    const smx_estimate estimate = smx_estimate_mean((double[]){1, NAN, 2, 6}, 1, 4);
    ck_assert_uint_eq(estimate.count, 3);
    ck_assert_double_eq_tol(estimate.mean, 3, DOUBLE_TOLERANCE);
    ck_assert_double_eq_tol(estimate.margin, 4.302653 * sqrt(7.0 / 3), 1e-5);
    ck_assert_double_nan(smx_estimate_mean((double[]){1}, 1, 1).margin);
}
END_TEST

/* Unit Gaussians 2 apart have a Bayes error of Φ(-1) = 15.9%. */
START_TEST(fully_labelled_baseline_is_near_bayes_error)
{
    smx_error error;
    problem p = BLOBS(overlapping_blobs, 2, SUPERVISED, 1);
    smx_design design = smx_default_design();
    design.budgets = (double[]){1};
    design.budget_count = 1;
    design.repeats = 4;
    smx_experiment *result;
    ASSERT_OK(smx_run_experiment(&p.data, &design, nullptr, &result, &error));
    ck_assert_uint_eq(result->trial_count, design.repeats * SMX_METHOD_COUNT);
    const smx_method_result *ceiling = &result->methods[SMX_METHOD_CEILING];
    ck_assert_double_eq_tol(ceiling->error.mean, 0.159, 0.07);
    ck_assert_double_eq_tol(ceiling->change.mean,
                            ceiling->error.mean - result->methods[0].error.mean, DOUBLE_TOLERANCE);
    for (size_t i = 0; i < result->trial_count; i++)
        ck_assert(!result->trials[i].failure == !isnan(result->trials[i].error));
    smx_experiment_free(result);
    problem_free(&p);
}
END_TEST

static bool cancel_trial(size_t, smx_method, void *)
{
    return false;
}

START_TEST(an_experiment_can_be_cancelled)
{
    problem p = BLOBS(overlapping_blobs, 2, SUPERVISED, 1);
    smx_design design = smx_default_design();
    design.progress = cancel_trial;
    smx_experiment *result;
    ck_assert_int_eq(smx_run_experiment(&p.data, &design, nullptr, &result, nullptr),
                     SMX_CANCELLED);
    ck_assert_ptr_null(result);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("experiment");
    TCase *tests = tcase_create("experiment");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, a_mean_has_students_interval);
    tcase_add_test(tests, fully_labelled_baseline_is_near_bayes_error);
    tcase_add_test(tests, an_experiment_can_be_cancelled);
    suite_add_tcase(suite, tests);
    return suite;
}
