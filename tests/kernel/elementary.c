/* The inline exp and log, against the C library's. */
#define REAL_BYTES 8
#define VECTOR_BYTES 16
#include "kernel/simd/elementary.h"

#include "support/compare.h"

#define POINTS 1000000

static double compute_inline_exp(double x)
{
    vector lanes = splat(x);
    exp_of_negatives(&lanes, 1);
    return lanes[1];
}

/* The error grows with |x|, as it would from rounding x itself. */
START_TEST(exp_is_within_a_few_ulps)
{
    double max_error = 0;
    for (size_t i = 0; i < POINTS; i++) {
        const double x = -459.0 * pow((double)i / POINTS, 3);
        max_error =
            fmax(max_error, compute_relative_error(compute_inline_exp(x) / exp(x), 1) / (4 - x));
    }
    ASSERT_SMALL(max_error, 0x1p-52);
    ck_assert_double_eq(compute_inline_exp(0), 1);
}
END_TEST

START_TEST(exp_is_zero_below_min_exponent)
{
    const double arguments[] = {-461, -708.5, -745, -1e6, -1e18, -1e300, -INFINITY, NAN};
    for (size_t i = 0; i < sizeof arguments / sizeof *arguments; i++)
        ck_assert_double_eq(compute_inline_exp(arguments[i]), 0);
}
END_TEST

START_TEST(log_is_within_a_few_ulps)
{
    double max_error = 0;
    for (size_t i = 0; i < POINTS; i++) {
        const double x = exp(700 * pow(2.0 * (double)i / POINTS - 1, 5));
        max_error = fmax(max_error, compute_relative_error(log_of_positive(splat(x))[0], log(x)));
    }
    ASSERT_SMALL(max_error, 0x1p-51);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("exp and log");
    TCase *tests = tcase_create("exp and log");
    tcase_add_test(tests, exp_is_within_a_few_ulps);
    tcase_add_test(tests, exp_is_zero_below_min_exponent);
    tcase_add_test(tests, log_is_within_a_few_ulps);
    suite_add_tcase(suite, tests);
    return suite;
}
