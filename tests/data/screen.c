/* Detection of outlier cells, as distinct from distant clusters, and of duplicate columns. */
#include "support/blobs.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static size_t count_outlier_cells(problem *p, smx_model **model)
{
    smx_report *report;
    smx_error error;
    ASSERT_OK(smx_fit(&p->data, &p->options, model, &report, &error));
    const size_t count = report->wild_cells;
    smx_report_free(report);
    return count;
}

START_TEST(a_distant_cluster_is_not_screened)
{
    const blob blobs[] = {{993, 0, 0, 0, 1, 1}, {7, 1, 100, _i % 2 ? 100 : 0, 1, 1}};
    problem p = BLOBS(blobs, 2, UNSUPERVISED, (unsigned)_i);
    smx_model *model;
    if (_i > 1) /* an outlier beyond the distant cluster */
        gsl_matrix_set(p.x, 0, 0, 99999);
    ck_assert_uint_eq(count_outlier_cells(&p, &model), _i > 1);
    ASSERT_SMALL(compute_error_rate(model, &p), _i > 1 ? 1.01 / 1000 : 0);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_distant_part_of_a_small_class_is_not_screened)
{
    const blob blobs[] = {{980, 0, 0, 0, 1, 1}, {12, 1, 0, 8, 1, 1}, {8, 1, 200, 0, 1, 1}};
    problem p = BLOBS(blobs, 2, SUPERVISED, (unsigned)_i);
    smx_model *model;
    ck_assert_uint_eq(count_outlier_cells(&p, &model), 0);
    ASSERT_SMALL(compute_error_rate(model, &p), 2.01 / 1000);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(codes_and_scattered_outliers_are_screened)
{
    const blob blobs[] = {{500, 0, 0, 0, 1, 1}, {500, 1, 8, 0, 1, 1}};
    problem p = BLOBS(blobs, 2, UNSUPERVISED, 0);
    smx_model *model;
    for (size_t i = 0; i < 6; i++)
        gsl_matrix_set(p.x, i, 1, _i ? -999 : 1000.0 * (double)(i + 3));
    ck_assert_uint_eq(count_outlier_cells(&p, &model), 6);
    ck_assert_uint_eq(model->classes, 2);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* A column of 200 cells uniform on [minimum, maximum], of which `count` are replaced in turn by the
 * `values`. */
static const struct {
    double minimum, maximum;
    size_t count;
    double values[3];
    bool is_integer;
    bool are_codes;
} repeated_values[] = {
    {4, 8, 3, {-999, -999, -999}, false, true},
    {7, 18, 10, {-99, -99, -99}, false, true},
    {18, 80, 120, {-99, -99, -99}, true, true},
    {1, 7, 30, {98, 99, 99}, true, true},
    {1, 7, 30, {97, 98, 99}, true, true},
    {0, 10, 30, {77, 88, 99}, true, true},
    {0, 1, 20, {9999, 9999, 9999}, true, true},
    {1, 2, 30, {-999, 999, 999}, true, true},
    {50, 60, 40, {-1, -1, -1}, false, true},
    {500, 510, 80, {0, 0, 0}, false, false}, /* zero-inflated */
    {500, 510, 80, {5, 5, 5}, false, false}, /* a floor */
    {-510, -500, 80, {0, 0, 0}, false, false},
    {1, 7, 30, {101, 102, 103}, true, false}, /* a rounded cluster */
    {1, 2, 90, {5, 10, 50}, true, false},     /* doses */
};

START_TEST(a_repeated_distant_value_is_a_code_unless_it_is_a_measurement)
{
    auto const column = &repeated_values[_i];
    problem p = blobs_draw(&(blob){200, 0, 0, 0, 1, 1}, 1, 2, UNSUPERVISED, 0);
    for (size_t i = 0; i < 200; i++) {
        const double cell =
            gsl_ran_flat(p.rng, column->minimum, column->maximum + column->is_integer);
        gsl_matrix_set(p.x, i, 1,
                       i < column->count    ? column->values[i % 3]
                       : column->is_integer ? floor(cell)
                                            : cell);
    }
    p.options.clusters = (smx_range){1, 1};
    smx_model *model;
    ck_assert_uint_eq(count_outlier_cells(&p, &model), column->are_codes ? column->count : 0);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_long_tail_does_not_mask_an_outlier_at_the_other_end)
{
    problem p = blobs_draw(&(blob){500, 0, 0, 0, 1, 1}, 1, 2, UNSUPERVISED, 0);
    gsl_matrix_set(p.x, 0, 1, -25);
    gsl_matrix_set(p.x, 1, 1, 150);
    p.options.clusters = (smx_range){1, 1};
    smx_model *model;
    ck_assert_uint_eq(count_outlier_cells(&p, &model), 1);
    ck_assert(smx_input_is_missing(model, 1, 150) && !smx_input_is_missing(model, 1, -25));
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Identical rows are a cluster, and a value that is constant in a class is that class's. */
START_TEST(a_distant_constant_cluster_or_class_is_not_a_code)
{
    const blob blobs[] = {{200, 0, 0, 0, 1, 1}, {50, 1, 255, 255, 0, _i}};
    problem p = BLOBS(blobs, 2, _i ? SUPERVISED : UNSUPERVISED, 0);
    smx_model *model;
    ck_assert_uint_eq(count_outlier_cells(&p, &model), 0);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* In the last case no row differs, so the column is a duplicate. */
START_TEST(one_differing_row_distinguishes_duplicate_columns)
{
    const size_t differing_rows[] = {0, 63, 64, 5000, 19999, 20000, 39999, 40000};
    problem p = problem_draw((problem_spec){.mode = SUPERVISED, .rows = 40000, .features = 8});
    for (size_t i = 0; i < p.x->size1; i++)
        gsl_matrix_set(p.x, i, 5, gsl_matrix_get(p.x, i, 2) + (i == differing_rows[_i]));
    p.options = smx_default_options();
    p.options.families = SMX_FAMILY(SMX_VVI);
    p.options.per_class = 1;
    smx_model *model;
    smx_report *report;
    smx_error error;
    ASSERT_OK(smx_fit(&p.data, &p.options, &model, &report, &error));
    ck_assert_int_eq(report->columns[5],
                     differing_rows[_i] < 40000 ? SMX_COLUMN_USED : SMX_COLUMN_COPY);
    smx_report_free(report);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("screen");
    TCase *tests = tcase_create("screen");
    tcase_add_loop_test(tests, a_distant_cluster_is_not_screened, 0, 4);
    tcase_add_loop_test(tests, a_distant_part_of_a_small_class_is_not_screened, 0, 2);
    tcase_add_loop_test(tests, codes_and_scattered_outliers_are_screened, 0, 2);
    tcase_add_loop_test(tests, one_differing_row_distinguishes_duplicate_columns, 0, 8);
    tcase_add_loop_test(tests, a_repeated_distant_value_is_a_code_unless_it_is_a_measurement, 0,
                        sizeof repeated_values / sizeof *repeated_values);
    tcase_add_loop_test(tests, a_distant_constant_cluster_or_class_is_not_a_code, 0, 2);
    tcase_add_test(tests, a_long_tail_does_not_mask_an_outlier_at_the_other_end);
    suite_add_tcase(suite, tests);
    return suite;
}
