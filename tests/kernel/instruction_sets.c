/* Each instruction set that the processor has agrees with the reference, in both precisions. */
#include "support/compare.h"

#include <stdlib.h>
#include <string.h>

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};

/* Selects instruction_sets[index]. False if there is none or the processor lacks it. */
static bool use_instruction_set(size_t index)
{
    if (index == sizeof instruction_sets / sizeof *instruction_sets)
        return false;
    setenv("SEMIMIX_ISA", instruction_sets[index], 1);
    return strcmp(smx_instruction_set(), instruction_sets[index]) == 0;
}

static void assert_steps_agree(problem_spec r)
{
    /* Distant means magnify a float's rounding, up to 2¹⁴ times before a pass turns to double. */
    const double single_limit = r.separation > 0 ? 0x1p-24 * 0x1p14 : SINGLE_TOLERANCE;
    problem p = problem_draw(r);
    smx_model *expected = reference_fit(&p);
    for (size_t set = 0; use_instruction_set(set); set++)
        for (int single = 0; single < 2; single++) {
            p.options.precision = single ? SMX_PRECISION_SINGLE : SMX_PRECISION_DOUBLE;
            const double relative_error = compute_fit_error(&p, expected);
            ck_assert_msg(relative_error <= (single ? single_limit : DOUBLE_TOLERANCE),
                          "%s in %s has relative error %g on %zu rows of %zu features",
                          instruction_sets[set], single ? "single" : "double", relative_error,
                          r.rows, r.features);
        }
    smx_model_free(expected);
    problem_free(&p);
}

START_TEST(the_baseline_can_always_be_chosen)
{
    ck_assert(use_instruction_set(0));
}
END_TEST

START_TEST(steps_agree_for_every_width)
{
    /* 5d + 33 meets every remainder on division by 64. */
    for (size_t d = 1; d <= 70; d++)
        assert_steps_agree((problem_spec){.mode = d % 4 ? MIXED : UNSUPERVISED,
                                          .family = _i,
                                          .rows = 5 * d + 33,
                                          .features = d,
                                          .seed = (unsigned)d});
}
END_TEST

START_TEST(steps_agree_near_power_of_two_row_counts)
{
    for (size_t power = 64; power <= 8192; power *= 2)
        for (size_t rows = power - 1; rows <= power + 1; rows++)
            assert_steps_agree((problem_spec){CASE(_i), .rows = rows, .features = 2 + rows % 9});
}
END_TEST

START_TEST(steps_agree_for_many_components)
{
    for (size_t per_class = 2; per_class <= 11; per_class += 3)
        assert_steps_agree(
            (problem_spec){CASE(_i), .rows = 1001, .features = 9, .per_class = per_class});
}
END_TEST

/* Most responsibilities underflow here, so the kernels skip rows. */
START_TEST(steps_agree_for_distant_clusters)
{
    for (size_t d = 1; d <= 27; d *= 3)
        for (int separation = 8; separation <= 128; separation *= 4)
            assert_steps_agree(
                (problem_spec){CASE(_i), .rows = 777, .features = d, .separation = separation});
}
END_TEST

START_TEST(predictions_agree_for_every_width)
{
    for (size_t d = 1; d <= 70; d++) {
        problem p = problem_draw(
            (problem_spec){.family = _i, .rows = 38, .features = d, .per_class = 1 + d % 2});
        const gsl_matrix some_rows = gsl_matrix_submatrix(p.x, 0, 0, 1 + d % 37, d).matrix;
        const gsl_matrix single_row = gsl_matrix_submatrix(p.x, 37, 0, 1, d).matrix;
        for (size_t set = 0; use_instruction_set(set); set++) {
            ASSERT_SMALL(compute_prediction_error(p.true_model, &some_rows), DOUBLE_TOLERANCE);
            ASSERT_SMALL(compute_prediction_error(p.true_model, &single_row), DOUBLE_TOLERANCE);
        }
        problem_free(&p);
    }
}
END_TEST

START_TEST(missing_cells_agree)
{
    for (size_t d = 1; d <= 19; d += 3)
        assert_steps_agree(
            (problem_spec){CASE(_i), .rows = 5 * d + 70, .features = d, .missing = 0.1});
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("instruction sets");
    TCase *tests = tcase_create("instruction sets");
    tcase_add_test(tests, the_baseline_can_always_be_chosen);
    tcase_add_loop_test(tests, steps_agree_for_every_width, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, steps_agree_near_power_of_two_row_counts, 0, CASE_COUNT);
    tcase_add_loop_test(tests, steps_agree_for_many_components, 0, CASE_COUNT);
    tcase_add_loop_test(tests, steps_agree_for_distant_clusters, 0, CASE_COUNT);
    tcase_add_loop_test(tests, predictions_agree_for_every_width, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, missing_cells_agree, 0, CASE_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
