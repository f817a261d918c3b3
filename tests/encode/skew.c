/* Skewed columns are fitted after an asinh transform, and reported in their input units. */
#include "encode/shared.h"
#include "kernel/kernel.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

static problem draw_log_normal(const blob *blobs, size_t count, size_t features, int mode,
                               unsigned seed)
{
    problem p = blobs_draw(blobs, count, features, mode, seed);
    for (size_t cell = 0; cell < p.x->size1 * p.x->size2; cell++)
        p.x->data[cell] = exp(p.x->data[cell]);
    return p;
}

static const blob one_blob[] = {{2000, 0, 0, 0, 1, 1}};
static const blob two_blobs[] = {{400, 0, 0, 0, 1, 1}, {400, 1, 5, 5, 1, 1}};

START_TEST(the_kernel_agrees_with_libm)
{
    const double cells[] = {0, -0.3, 1e-9, 1, -7, 1e10, -1e160, 1.7e308, INFINITY, NAN};
    alignas(64) double values[16] = {}, log_slopes[16];
    for (size_t i = 0; i < 10; i++)
        values[i] = cells[i];
    (_i ? smx_choose_kernels() : &smx_baseline_kernels)->inverse_sinh(values, log_slopes, 10);
    for (size_t i = 0; i < 8; i++) {
        ASSERT_SMALL(compute_relative_error(values[i], asinh(cells[i])), 1e-14);
        ASSERT_SMALL(compute_relative_error(log_slopes[i], -log(hypot(1, cells[i]))), 1e-14);
    }
    ck_assert(isinf(values[8]) && isnan(values[9]));
}
END_TEST

START_TEST(a_log_normal_sample_is_one_cluster)
{
    const double sigma = _i % 2 ? 0.5 : 1.5, sign = _i < 2 ? 1 : -1;
    problem p =
        draw_log_normal(&(blob){2000, 0, 0, 0, sigma, sigma}, 1, 3, UNSUPERVISED, (unsigned)_i);
    gsl_matrix_scale(p.x, sign);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->components, 1);
    ck_assert_str_eq(model->input_names[1], "x2");
    ck_assert_str_eq(model->feature_names[1], "asinh(x2)");
    /* The entropy of a log-normal variable is μ + ½ ln 2πeσ². */
    ck_assert_double_eq_tol(model->fit.log_likelihood / 6000,
                            -0.5 * log(2 * M_PI * M_E * sigma * sigma), 0.07);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(separated_clusters_are_not_transformed)
{
    const blob groups[] = {{900, 0, 0, 0, 1, 1}, {100, 1, 8, 8, 1, 1}};
    problem p = BLOBS(groups, 2, _i % MODE_COUNT, (unsigned)_i);
    smx_model *model = problem_fit(&p);
    ck_assert_ptr_null(model->encoding);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(skewed_groups_are_found_in_every_mode)
{
    problem p = draw_log_normal(two_blobs, 2, 3, _i, 0);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classes, 2);
    ck_assert_int_eq(smx_input_kind_of(model, 0), SMX_INPUT_SKEWED);
    ASSERT_SMALL(compute_error_rate(model, &p), 0.005);
    assert_reproducible(&p, model);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(transforms_apply_only_when_automatic_or_requested)
{
    problem p = draw_log_normal(two_blobs, 2, 2, SUPERVISED, 0);
    p.options.plain = _i % 3 == 0;
    p.options.families = _i % 3 == 1 ? SMX_FAMILY(SMX_FULL) : 0;
    p.options.transform = _i >= 3   ? SMX_TRANSFORM_ASINH
                          : _i == 2 ? SMX_TRANSFORM_NONE
                                    : SMX_TRANSFORM_AUTO;
    smx_model *model = problem_fit(&p);
    ck_assert_int_eq(smx_input_kind_of(model, 1), _i >= 3 ? SMX_INPUT_SKEWED : SMX_INPUT_NUMBER);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(the_density_integrates_to_one_and_sums_to_the_likelihood)
{
    problem p = draw_log_normal(one_blob, 1, 1, UNSUPERVISED, 0);
    smx_model *model = problem_fit(&p);
    ck_assert_ptr_nonnull(model->encoding);
    double *row_densities = compute_log_densities(model, p.x), total = 0;
    ASSERT_SMALL(compute_relative_error(2000 * gsl_stats_mean(row_densities, 1, 2000),
                                        model->fit.log_likelihood),
                 DOUBLE_TOLERANCE);

    gsl_matrix *grid = gsl_matrix_alloc(200000, 1);
    for (size_t i = 0; i < grid->size1; i++)
        grid->data[i] = -1 + 0.001 * (double)i;
    double *densities = compute_log_densities(model, grid);
    for (size_t i = 0; i < grid->size1; i++)
        total += 0.001 * exp(densities[i]);
    ck_assert_double_eq_tol(total, 1, 1e-4);
    free(row_densities);
    free(densities);
    gsl_matrix_free(grid);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(any_finite_cell_can_be_predicted)
{
    problem p = draw_log_normal(two_blobs, 2, 2, SUPERVISED, 0);
    smx_model *model = problem_fit(&p);
    double cells[] = {-1e300, 0, 1e300, -5, NAN, 1e-300};
    const gsl_matrix x = gsl_matrix_view_array(cells, 3, 2).matrix;
    double *densities = compute_log_densities(model, &x);
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_finite(densities[i]);
    smx_error error;
    smx_predictor *predictor;
    cells[3] = INFINITY;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ck_assert_int_eq(smx_predict(predictor, &x, &(smx_predictions){}, &error), SMX_BAD_DATA);
    smx_predictor_free(predictor);
    free(densities);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* With σ = ½, the mean is e^(σ²/2) = 1.133 and the deviation 1.133 √(e^σ² − 1) = 0.604. */
START_TEST(moments_samples_and_imputations_are_in_input_units)
{
    problem p = draw_log_normal(&(blob){5000, 0, 0, 0, 0.5, 0.5}, 1, 2, UNSUPERVISED, 0);
    smx_model *model = problem_fit(&p);
    ck_assert_int_eq(smx_input_kind_of(model, 0), SMX_INPUT_SKEWED);
    double mean, deviation, cells[] = {NAN, 1};
    smx_input_moments(model, 0, 0, &mean, &deviation);
    ck_assert_double_eq_tol(mean, 1.133, 0.03);
    ck_assert_double_eq_tol(deviation, 0.604, 0.03);
    ck_assert_double_eq_tol(smx_input_restore(model, 0, smx_input_transform(model, 0, 3)), 3,
                            1e-12);

    gsl_matrix *draws = draw_rows(model, SMX_ANY_CLASS, 50000);
    ck_assert_double_eq_tol(gsl_stats_mean(draws->data, 2, 50000), mean, 0.01);
    ck_assert_double_eq_tol(gsl_stats_sd(draws->data, 2, 50000), deviation, 0.015);
    gsl_matrix x = gsl_matrix_view_array(cells, 1, 2).matrix, *sd = impute_cells(model, &x);
    ck_assert_double_eq_tol(cells[0], mean, 0.02);
    ck_assert_double_eq_tol(sd->data[0], deviation, 0.02);
    ck_assert(cells[1] == 1 && sd->data[1] == 0);
    gsl_matrix_free(sd);
    gsl_matrix_free(draws);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(skewed_counts_are_not_clustered_by_value)
{
    problem p = draw_log_normal(&(blob){2000, 0, 1.5, 1.5, 1, 1}, 1, 2, UNSUPERVISED, (unsigned)_i);
    for (size_t cell = 0; cell < 4000; cell++)
        p.x->data[cell] = floor(p.x->data[cell]);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_le(model->classes, 2);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The table is too large to cache, so each pass encodes it again. */
START_TEST(a_long_table_is_encoded_as_it_is_read)
{
    const blob large_blobs[] = {{150000, 0, 0, 0, 1, 1}, {150000, 1, 5, 5, 1, 1}};
    problem p = draw_log_normal(large_blobs, 2, 4, SUPERVISED, 0);
    p.options.per_class = 1;
    smx_model *model = problem_fit(&p);
    double *row_densities = compute_log_densities(model, p.x), mean, deviation;
    ck_assert_double_eq_tol(
        gsl_stats_mean(row_densities, 1, 300000) * 300000 / model->fit.log_likelihood, 1, 1e-3);
    smx_input_moments(model, 0, 3, &mean, &deviation);
    ck_assert_double_eq_tol(mean, exp(0.5), 0.08);
    free(row_densities);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* In the second case the near class is log-normal, so a transform does gain likelihood. */
START_TEST(a_distant_tight_class_keeps_its_deviation)
{
    const blob classes[] = {{350, 0, 0, 0, 1, 1}, {350, 1, 1e7, 1e7, 1, 1}};
    problem p = BLOBS(classes, 2, SUPERVISED, 0);
    for (size_t cell = 0; _i && cell < 700; cell++)
        p.x->data[cell] = exp(p.x->data[cell]);
    smx_model *model = problem_fit(&p);
    gsl_matrix *samples = draw_rows(model, 1, 1000);
    ck_assert_double_eq_tol(gsl_stats_sd(samples->data, 2, 1000), 1, 0.5);
    gsl_matrix_free(samples);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("skew");
    TCase *tests = tcase_create("skew");
    tcase_add_loop_test(tests, the_kernel_agrees_with_libm, 0, 2);
    tcase_add_loop_test(tests, skewed_groups_are_found_in_every_mode, 0, MODE_COUNT);
    tcase_add_loop_test(tests, transforms_apply_only_when_automatic_or_requested, 0, 5);
    tcase_add_test(tests, the_density_integrates_to_one_and_sums_to_the_likelihood);
    tcase_add_test(tests, any_finite_cell_can_be_predicted);
    tcase_add_loop_test(tests, a_distant_tight_class_keeps_its_deviation, 0, 2);
    suite_add_tcase(suite, tests);

    TCase *heavy = tcase_create("long");
    tcase_set_tags(heavy, "heavy");
    tcase_add_loop_test(heavy, a_log_normal_sample_is_one_cluster, 0, 4);
    tcase_add_loop_test(heavy, separated_clusters_are_not_transformed, 0, 2 * MODE_COUNT);
    tcase_add_test(heavy, moments_samples_and_imputations_are_in_input_units);
    tcase_add_loop_test(heavy, skewed_counts_are_not_clustered_by_value, 0, 2);
    tcase_add_test(heavy, a_long_table_is_encoded_as_it_is_read);
    suite_add_tcase(suite, heavy);
    return suite;
}
