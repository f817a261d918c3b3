/* Quick versions of the benchmark's simulations. The limits are about three standard errors. */
#include "infer/simulations.h"
#include "support/suite.h"

START_TEST(intervals_cover_the_true_values)
{
    const coverage rates = measure_coverage((simulated_design)_i, 50);
    ck_assert_double_eq_tol(rates.parameters, 0.95, 0.04);
    ck_assert_double_ge(rates.outcome_means, 0.87);
    ck_assert_double_le(rates.outcome_size, 0.15);
}
END_TEST

START_TEST(the_likelihood_ratio_test_rejects_only_too_few_classes)
{
    ck_assert_double_eq(measure_rejection_rate((simulated_design)_i, 2, 3), 1);
    ck_assert_double_le(measure_rejection_rate((simulated_design)_i, 3, 20), 0.2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("calibration");
    TCase *tests = tcase_create("calibration");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, intervals_cover_the_true_values, 0, SAMPLING_WEIGHTS + 1);
    tcase_add_loop_test(tests, the_likelihood_ratio_test_rejects_only_too_few_classes, 0,
                        NORMAL_PROFILES + 1);
    suite_add_tcase(suite, tests);
    return suite;
}
