/* Projection of wide tables onto their principal components. */
#include "encode/shared.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

constexpr size_t COLUMNS = 250;
constexpr double NOISE_DEVIATION = 0.5;

/* The noiseless value of a column: a linear function of two latent factors. */
static double compute_signal(const double *factors, size_t column)
{
    return 10 + factors[0] * cos((double)column) + factors[1] * sin((double)column);
}

static problem draw_wide_table(size_t rows, int mode, problem *factors)
{
    const blob groups[] = {{rows / 2, 0, -4, 0, 1, 2}, {rows / 2, 1, 4, 0, 1, 2}};
    *factors = BLOBS(groups, 2, mode, 0);
    problem p = BLOBS(groups, COLUMNS, mode, 1);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < COLUMNS; j++)
            gsl_matrix_set(p.x, i, j,
                           compute_signal(factors->x->data + 2 * i, j) +
                               gsl_ran_gaussian(p.rng, NOISE_DEVIATION));
    return p;
}

START_TEST(a_wide_table_is_projected_in_every_mode)
{
    problem factors, p = draw_wide_table(200, _i, &factors);
    smx_model *model = problem_fit(&p);
    ck_assert(smx_model_is_projected(model) && model->inputs == COLUMNS && model->classes == 2);
    ck_assert_uint_le(model->features, _i == UNSUPERVISED ? 16 : 101);
    ck_assert_str_eq(model->feature_names[0], "pc1");
    ASSERT_SMALL(compute_error_rate(model, &p), 0.005);
    assert_reproducible(&p, model);
    smx_model_free(model);
    problem_free(&p);
    problem_free(&factors);
}
END_TEST

START_TEST(dimensions_can_be_set)
{
    problem p = problem_read("wine", SUPERVISED);
    p.options.plain = _i % 2;
    p.options.transform = SMX_TRANSFORM_NONE;
    p.options.dimensions = (size_t[]){5, 13, SMX_ALL_DIMENSIONS}[_i / 2];
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->features, _i < 2 ? 5 : 13);
    ck_assert_int_eq(smx_model_is_projected(model), _i < 2);
    ASSERT_SMALL(compute_error_rate(model, &p), 0.03);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* With one residual direction the residual variance is exact, and principal axes are uncorrelated,
 * so the projected model equals the unprojected Gaussian. */
START_TEST(one_gaussian_has_the_likelihood_that_it_has_unprojected)
{
    problem p = problem_read("iris", UNSUPERVISED);
    p.options.clusters = (smx_range){1, 1};
    smx_model *unprojected = problem_fit(&p);
    p.options.dimensions = 3;
    smx_model *projected = problem_fit(&p);
    double *expected = compute_log_densities(unprojected, p.x),
           *actual = compute_log_densities(projected, p.x);
    ASSERT_SMALL(compute_max_relative_error(actual, expected, 150), 1e-8);
    ASSERT_SMALL(
        compute_relative_error(projected->fit.log_likelihood, unprojected->fit.log_likelihood),
        1e-8);

    double mean, deviation, cells[2][4] = {{NAN, 3, 4, NAN}, {NAN, 3, 4, NAN}};
    smx_input_moments(projected, 0, 2, &mean, &deviation);
    ASSERT_SMALL(compute_relative_error(mean, unprojected->means[2]), 1e-8);
    ASSERT_SMALL(
        compute_relative_error(deviation * deviation, smx_model_covariance(unprojected, 0, 2, 2)),
        1e-8);
    gsl_matrix one = gsl_matrix_view_array(cells[0], 1, 4).matrix;
    gsl_matrix other = gsl_matrix_view_array(cells[1], 1, 4).matrix;
    gsl_matrix_free(impute_cells(unprojected, &one));
    gsl_matrix_free(impute_cells(projected, &other));
    ASSERT_SMALL(compute_max_relative_error(cells[1], cells[0], 4), 1e-5);
    free(expected);
    free(actual);
    smx_model_free(unprojected);
    smx_model_free(projected);
    problem_free(&p);
}
END_TEST

START_TEST(missing_cells_are_imputed_from_the_factors)
{
    problem factors, p = draw_wide_table(400, _i, &factors);
    for (size_t cell = 0; cell < 400 * COLUMNS; cell += 7)
        p.x->data[cell] = NAN;
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(compute_error_rate(model, &p), 0.005);
    gsl_matrix *sd = impute_cells(model, p.x);
    double squares = 0, deviations = 0, count = 0;
    for (size_t cell = 0; cell < 400 * COLUMNS; cell += 7, count++) {
        squares += pow(p.x->data[cell] -
                           compute_signal(factors.x->data + cell / COLUMNS * 2, cell % COLUMNS),
                       2);
        deviations += sd->data[cell];
    }
    ASSERT_SMALL(sqrt(squares / count), NOISE_DEVIATION);
    ck_assert_double_eq_tol(deviations / count, NOISE_DEVIATION, 0.3 * NOISE_DEVIATION);
    gsl_matrix_free(sd);
    smx_model_free(model);
    problem_free(&p);
    problem_free(&factors);
}
END_TEST

START_TEST(samples_match_the_column_moments)
{
    problem factors, p = draw_wide_table(1000, UNSUPERVISED, &factors);
    smx_model *model = problem_fit(&p);
    gsl_matrix *draws = draw_rows(model, SMX_ANY_CLASS, 5000);
    for (size_t j = 0; j < COLUMNS; j += 50) {
        const double deviation = gsl_stats_sd(p.x->data + j, COLUMNS, 1000);
        ck_assert_double_eq_tol(gsl_stats_mean(draws->data + j, COLUMNS, 5000),
                                gsl_stats_mean(p.x->data + j, COLUMNS, 1000), 0.06 * deviation);
        ck_assert_double_eq_tol(gsl_stats_sd(draws->data + j, COLUMNS, 5000), deviation,
                                0.06 * deviation);
    }
    gsl_matrix_free(draws);
    smx_model_free(model);
    problem_free(&p);
    problem_free(&factors);
}
END_TEST

/* 120 factors, each in four columns, have more variance than the one discriminative column. */
START_TEST(a_low_variance_discriminative_column_is_kept)
{
    const blob groups[] = {{1500, 0, 0, 0, 1, 1}, {1500, 1, 4, 0, 1, 1}};
    problem p = BLOBS(groups, 481, SUPERVISED, 0);
    for (size_t i = 0; i < 3000; i++)
        for (size_t j = 121; j < 481; j++)
            p.x->data[i * 481 + j] =
                0.1 * p.x->data[i * 481 + j] + p.x->data[i * 481 + 1 + j % 120];
    p.options.per_class = 1;
    smx_model *model = problem_fit(&p);
    ck_assert(smx_model_is_projected(model));
    ASSERT_SMALL(compute_error_rate(model, &p), 0.04); /* Φ(−2) is 0.023 */
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Draws two classes of standard normal noise. */
static problem draw_noise(size_t row_count, size_t column_count, int mode, unsigned seed)
{
    const blob classes[] = {{row_count / 2, 0, 0, 0, 1, 1}, {row_count / 2, 1, 0, 0, 1, 1}};
    return BLOBS(classes, column_count, mode, seed);
}

/* The last three columns differ by 2.5 standard deviations. */
static problem draw_sparse_signal(size_t row_count, size_t column_count, unsigned seed)
{
    problem p = draw_noise(row_count, column_count, SUPERVISED, seed);
    for (size_t i = row_count / 2; i < row_count; i++)
        for (size_t j = column_count - 3; j < column_count; j++)
            *gsl_matrix_ptr(p.x, i, j) += 2.5;
    return p;
}

START_TEST(a_sparse_signal_is_found_at_any_width)
{
    const size_t column_count = (size_t[]){170, 200, 201, 2049}[_i];
    problem p = draw_sparse_signal(100, column_count, 0),
            test = draw_sparse_signal(400, column_count, 1);
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(compute_error_rate(model, &test), 0.06); /* Φ(−2.5 √3 / 2) is 0.015 */
    ck_assert(!smx_family_is_diagonal(model->family));
    if (_i == 2)
        assert_reproducible(&p, model);
    smx_model_free(model);
    problem_free(&p);
    problem_free(&test);
}
END_TEST

START_TEST(no_noise_column_is_selected)
{
    problem p = draw_noise(100, 1000, SUPERVISED, (unsigned)_i);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(smx_model_count_principal_components(model), model->features);
    ck_assert_double_ge(model->fit.error_interval[1], 0.5);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_bimodal_column_bypasses_the_projection)
{
    const size_t column_count = (size_t[]){44, 49, 120}[_i];
    problem p = draw_noise(600, column_count, UNSUPERVISED, 0);
    for (size_t i = 0; i < 600; i++) {
        double *row = gsl_matrix_ptr(p.x, i, 0);
        row[0] += 8 * p.true_labels[i];
        for (size_t j = 21; j < column_count; j++)
            row[j] = 0.3 * row[j] + row[1 + j % 20];
    }
    p.options.clusters = (smx_range){2, 2};
    smx_model *model = problem_fit(&p);
    ck_assert_str_eq(model->feature_names[smx_model_count_principal_components(model)], "x1");
    ASSERT_SMALL(compute_error_rate(model, &p), 0.005);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Unprojected, one copy of these covariances would take 5 GB. */
START_TEST(memory_is_checked_after_projection)
{
    problem p = draw_noise(320, 2000, SUPERVISED, 0);
    for (size_t i = 0; i < 320; i++)
        p.labels[i] = (int)i / 2;
    p.data.classes = 160;
    p.options.dimensions = 4;
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->features, 4);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("projection");
    TCase *tests = tcase_create("projection");
    tcase_add_loop_test(tests, dimensions_can_be_set, 0, 6);
    tcase_add_test(tests, one_gaussian_has_the_likelihood_that_it_has_unprojected);
    tcase_add_loop_test(tests, missing_cells_are_imputed_from_the_factors, 0, 2);
    tcase_add_test(tests, samples_match_the_column_moments);
    suite_add_tcase(suite, tests);

    TCase *heavy = tcase_create("wide");
    tcase_set_tags(heavy, "heavy");
    tcase_add_loop_test(heavy, a_wide_table_is_projected_in_every_mode, 0, MODE_COUNT);
    tcase_add_test(heavy, a_low_variance_discriminative_column_is_kept);
    tcase_add_loop_test(heavy, a_sparse_signal_is_found_at_any_width, 0, 4);
    tcase_add_loop_test(heavy, no_noise_column_is_selected, 0, 2);
    tcase_add_loop_test(heavy, a_bimodal_column_bypasses_the_projection, 0, 3);
    tcase_add_test(heavy, memory_is_checked_after_projection);
    suite_add_tcase(suite, heavy);
    return suite;
}
