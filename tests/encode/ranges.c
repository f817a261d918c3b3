/* A model's input ranges: screening in prediction, and clamping of sampled and imputed cells. */
#include "encode/shared.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Two classes at (2, 2) and (8, 8), each with unit variances and a correlation of 0.9. */
static const char model_format[] =
    "{'format': 'semimix-model', 'version': %d, 'inputs': [{'name': 'a', %s},"
    "  {'name': 'b', 'range': [0, 10], 'bounds': [0, 10]}],"
    " 'features': ['a', 'b'], 'classes': ['low', 'high'], 'covariance': 'VVV', 'components': ["
    "  {'class': 'low', 'weight': 0.5, 'mean': [2, 2], 'covariance': [[1, 0.9], [0.9, 1]]},"
    "  {'class': 'high', 'weight': 0.5, 'mean': [8, 8], 'covariance': [[1, 0.9], [0.9, 1]]}]}";
static const char valid_keys[] = "'range': [0, 10], 'bounds': [0, 15], 'missing_codes': [-99]";

static smx_status load_model(int version, const char *keys, smx_model **model, smx_error *error)
{
    char text[1000];
    snprintf(text, sizeof text, model_format, version, keys);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return smx_model_from_bytes(text, strlen(text), model, error);
}

START_TEST(codes_and_outliers_are_marginalised_and_outliers_stay_anomalous)
{
    smx_error error;
    smx_model *loaded, *model;
    ASSERT_OK(load_model(3, valid_keys, &loaded, &error));
    char *bytes = serialise_model(loaded);
    ASSERT_OK(_i ? smx_model_clone(loaded, &model, &error)
                 : smx_model_from_bytes(bytes, strlen(bytes), &model, &error));
    double cells[] = {NAN, 2, -99, 2, -995, 2, -1e300, 2, -90, 2};
    const gsl_matrix x = gsl_matrix_view_array(cells, 5, 2).matrix;
    double *densities = compute_log_densities(model, &x);
    int *classes = predict_classes(model, &x);
    ck_assert_double_eq_tol(densities[0], log(0.5) - 0.5 * log(2 * M_PI), 1e-7);
    ck_assert_double_eq(densities[1], densities[0]);
    ck_assert_double_eq_tol(densities[2], densities[0] - 0.5 * 200 * 200, 1e-7);
    ck_assert(isfinite(densities[3]) && densities[3] < densities[2]);
    ck_assert(!smx_input_is_missing(model, 0, -90) && densities[4] < -1000);
    ck_assert_mem_eq(classes, ((int[4]){}), 4 * sizeof *classes);
    free(bytes);
    free(densities);
    free(classes);
    smx_model_free(loaded);
    smx_model_free(model);
}
END_TEST

START_TEST(format_2_ignores_the_keys)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(load_model(2, valid_keys, &model, &error));
    ck_assert(!smx_input_is_missing(model, 0, -99));
    smx_model_free(model);
}
END_TEST

START_TEST(imputed_and_sampled_cells_are_within_the_bounds)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(load_model(3, valid_keys, &model, &error));
    double cells[] = {-99, 2, 13, NAN, NAN, 13};
    gsl_matrix x = gsl_matrix_view_array(cells, 3, 2).matrix, *sd = impute_cells(model, &x);
    ck_assert_double_eq_tol(cells[0], 2, 1e-6);
    ck_assert(cells[2] == 13 && cells[3] == 10 && cells[5] == 13);
    ck_assert_double_eq_tol(cells[4], 8 + 0.9 * 5, 1e-6);
    gsl_matrix *samples = draw_rows(model, SMX_ANY_CLASS, 2000);
    ck_assert(gsl_matrix_min(samples) == 0 && gsl_stats_max(samples->data + 1, 2, 2000) == 10);
    gsl_matrix_free(samples);
    gsl_matrix_free(sd);
    smx_model_free(model);
}
END_TEST

static const char *const invalid_keys[][2] = {
    {"'range': [0, 10]", "inputs[0].bounds is missing"},
    {"'range': [3, 1], 'bounds': [0, 5]", "has range [3, 1]"},
    {"'range': [0, 9], 'bounds': [0, 9], 'missing_codes': [4]", "missing_codes[0] is 4"},
    {"'range': [0, 9], 'bounds': [0, 9], 'missing_codes': 99", "missing_codes is 99"},
};

START_TEST(invalid_ranges_are_rejected)
{
    smx_error error;
    smx_model *model;
    ck_assert_int_eq(load_model(3, invalid_keys[_i][0], &model, &error), SMX_BAD_DATA);
    ck_assert_ptr_nonnull(strstr(error.message, invalid_keys[_i][1]));
}
END_TEST

static const blob two_classes[] = {{200, 0, 10, 10, 1, 1}, {200, 1, 18, 18, 1, 1}};

START_TEST(a_fit_and_a_warm_start_keep_the_codes)
{
    problem p = BLOBS(two_classes, 2, _i % MODE_COUNT, 0);
    for (size_t i = 0; i < 400; i += 9)
        gsl_matrix_set(p.x, i, 1, -99);
    p.options.transform = _i < MODE_COUNT ? SMX_TRANSFORM_NONE : SMX_TRANSFORM_ASINH;
    p.options.clusters = p.data.classes ? (smx_range){} : (smx_range){2, 2};
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(compute_error_rate(model, &p), 0);

    /* On its own, this batch has too few such cells to show a code. */
    problem batch = BLOBS(two_classes, 2, _i % MODE_COUNT, 1);
    gsl_matrix_set(batch.x, 0, 1, -99);
    batch.options.init = model;
    smx_model *updated = problem_fit(&batch);
    ASSERT_SMALL(compute_error_rate(updated, &p), 0);
    for (size_t k = 0; k < updated->components; k++) {
        double mean, deviation;
        smx_input_moments(updated, k, 1, &mean, &deviation);
        ASSERT_SMALL(deviation, 1.3);
    }
    smx_model_free(model);
    smx_model_free(updated);
    problem_free(&p);
    problem_free(&batch);
}
END_TEST

START_TEST(a_distant_value_in_a_binary_column_is_missing)
{
    problem p = BLOBS(two_classes, 3, _i, 0);
    for (size_t i = 0; i < 400; i++)
        gsl_matrix_set(p.x, i, 2, (i % 10 == 0) != p.true_labels[i]);
    smx_model *model = problem_fit(&p);
    double cells[] = {10, 10, 9999, 10, 10, NAN};
    gsl_matrix x = gsl_matrix_view_array(cells, 2, 3).matrix;
    gsl_matrix_free(impute_cells(model, &x));
    ck_assert(cells[2] == cells[5] && cells[2] < 0.5);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(clamped_samples_keep_the_moments_of_a_binary_column)
{
    problem p = BLOBS(two_classes, 3, SUPERVISED, 0);
    for (size_t i = 0; i < 400; i++)
        gsl_matrix_set(p.x, i, 2, i % 10 == 0);
    smx_model *model = problem_fit(&p);
    gsl_matrix *samples = draw_rows(model, SMX_ANY_CLASS, 20000);
    const double *column = samples->data + 2;
    ck_assert(gsl_stats_min(column, 3, 20000) == 0 && gsl_stats_max(column, 3, 20000) == 1);
    ck_assert_double_eq_tol(gsl_stats_mean(column, 3, 20000), 0.1, 0.01);
    ck_assert_double_eq_tol(gsl_stats_sd(column, 3, 20000), 0.3, 0.03);
    gsl_matrix_free(samples);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The classes differ only in how often the first cell is missing, if they differ at all. */
START_TEST(a_classifier_uses_missingness_only_if_it_depends_on_the_class)
{
    const blob classes[] = {{200, 0, 0, 0, 1, 1}, {200, 1, 0, 0, 1, 1}};
    problem p = BLOBS(classes, 3, SUPERVISED, 0);
    for (size_t i = 0; i < 400; i++)
        if ((i % 10 == 0) != (_i && p.true_labels[i]))
            gsl_matrix_set(p.x, i, 0, NAN);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->features, 3 + (size_t)_i);
    if (_i) {
        ck_assert_str_eq(model->feature_names[3], "missing(x1)");
        ASSERT_SMALL(compute_error_rate(model, &p), 0.11);
        assert_reproducible(&p, model);
    }
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ranges");
    TCase *tests = tcase_create("ranges");
    tcase_add_loop_test(tests, codes_and_outliers_are_marginalised_and_outliers_stay_anomalous, 0,
                        2);
    tcase_add_test(tests, format_2_ignores_the_keys);
    tcase_add_test(tests, imputed_and_sampled_cells_are_within_the_bounds);
    tcase_add_loop_test(tests, invalid_ranges_are_rejected, 0, 4);
    tcase_add_loop_test(tests, a_fit_and_a_warm_start_keep_the_codes, 0, 2 * MODE_COUNT);
    tcase_add_loop_test(tests, a_distant_value_in_a_binary_column_is_missing, 0, 2);
    tcase_add_loop_test(tests, a_classifier_uses_missingness_only_if_it_depends_on_the_class, 0, 2);
    tcase_add_test(tests, clamped_samples_keep_the_moments_of_a_binary_column);
    suite_add_tcase(suite, tests);
    return suite;
}
