/* Missing cells, in fitting, prediction and imputation. */
#include "support/compare.h"
#include "support/reference.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static void blank_row(gsl_matrix *x, size_t i)
{
    gsl_vector row = gsl_matrix_row(x, i).vector;
    gsl_vector_set_all(&row, NAN);
}

START_TEST(one_and_twenty_steps_match_the_reference)
{
    problem p = problem_draw((problem_spec){CASE(_i), .features = 5, .missing = 0.25, .rows = 251});
    blank_row(p.x, 5);
    blank_row(p.x, 6);
    for (size_t i = 0; i < p.x->size1; i += 3)
        p.weights[i] = 2.5;
    p.data.weights = p.weights;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    p.options.max_iterations = 20;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

/* The rows' numbers of missing cells lie on both sides of the switch to blocked factorisations. */
START_TEST(rows_with_many_missing_cells_match_the_reference)
{
    problem p = problem_draw((problem_spec){CASE(_i), .features = 30, .missing = 0.5, .rows = 150});
    blank_row(p.x, 5);
    blank_row(p.x, 6);
    p.options.max_iterations = 2;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_prediction_error(p.true_model, p.x), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(objective_never_decreases)
{
    for (unsigned seed = 0; seed < 4; seed++) {
        problem p =
            problem_draw((problem_spec){CASE(_i), .missing = 0.1 * (seed + 1), .seed = seed});
        p.options.plain = seed % 2;
        ASSERT_SMALL(compute_em_invariant_error(&p, 30), DOUBLE_TOLERANCE);
        problem_free(&p);
    }
}
END_TEST

static smx_model *fit_one_gaussian(problem *p)
{
    p->options.init = nullptr;
    p->options.clusters = (smx_range){1, 1};
    p->options.max_iterations = 300;
    return problem_fit(p);
}

/* The likelihood factors into that of x, from all rows, and that of y given x, from complete ones.
 */
START_TEST(one_partly_missing_column_has_a_closed_form)
{
    const size_t rows = 300, complete = 200;
    problem p = problem_draw((problem_spec){.mode = UNSUPERVISED, .rows = rows, .features = 2});
    for (size_t i = complete; i < rows; i++)
        gsl_matrix_set(p.x, i, 1, NAN);
    const double *x = p.x->data, mean = gsl_stats_mean(x, 2, rows);
    const double variance = gsl_stats_variance_with_fixed_mean(x, 2, rows, mean);
    double intercept, slope, unused[3], squares;
    gsl_fit_linear(x, 2, x + 1, 2, complete, &intercept, &slope, unused, unused + 1, unused + 2,
                   &squares);
    const double means[] = {mean, intercept + slope * mean};
    const double covariance[] = {variance, slope * variance, slope * variance,
                                 squares / (double)complete + slope * slope * variance};

    smx_model *model = fit_one_gaussian(&p);
    ASSERT_SMALL(compute_max_relative_error(model->means, means, 2), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_max_relative_error(model->covariances, covariance, 4), DOUBLE_TOLERANCE);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(the_mean_is_recovered_where_deleting_rows_is_biased)
{
    problem p = problem_draw((problem_spec){.mode = UNSUPERVISED, .rows = 5000, .features = 2});
    double observed_sum = 0, observed_count = 0;
    for (size_t i = 0; i < p.x->size1; i++) {
        double *row = gsl_matrix_ptr(p.x, i, 0);
        row[0] = gsl_ran_ugaussian(p.rng);
        row[1] = row[0] > 0.3 ? NAN : 0.8 * row[0] + gsl_ran_gaussian(p.rng, 0.6);
        observed_sum += isnan(row[1]) ? 0 : row[1];
        observed_count += !isnan(row[1]);
    }
    smx_model *model = fit_one_gaussian(&p);
    ck_assert_double_lt(observed_sum / observed_count, -0.4);
    ck_assert_double_eq_tol(model->means[1], 0, 0.06);
    ck_assert_double_eq_tol(smx_model_covariance(model, 0, 0, 1), 0.8, 0.08);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(predictions_match_the_reference)
{
    problem p =
        problem_draw((problem_spec){.family = _i, .features = 7, .per_class = 2, .missing = 0.3});
    ASSERT_SMALL(compute_prediction_error(p.true_model, p.x), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(all_missing_row_gets_class_priors)
{
    problem p =
        problem_draw((problem_spec){.family = _i % CORE_FAMILY_COUNT, .rows = 1, .missing = 1});
    const double *requested_priors = _i < CORE_FAMILY_COUNT ? nullptr : (const double[]){5, 3, 2};
    const double *expected =
        requested_priors ? (const double[]){0.5, 0.3, 0.2} : p.true_model->weights;
    double posterior[3], log_density;
    gsl_matrix view = gsl_matrix_view_array(posterior, 1, 3).matrix;
    const smx_predictions out = {.posteriors = &view, .log_densities = &log_density};
    smx_error error;
    smx_predictor *predictor;
    ASSERT_OK(smx_predictor_alloc(p.true_model, requested_priors, 1, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, p.x, &out, &error));
    ASSERT_SMALL(compute_max_relative_error(posterior, expected, 3), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(log_density, 0), DOUBLE_TOLERANCE);
    smx_predictor_free(predictor);
    problem_free(&p);
}
END_TEST

START_TEST(imputation_matches_the_reference)
{
    problem p =
        problem_draw((problem_spec){CASE(_i), .features = 6, .per_class = 2, .missing = 0.2});
    blank_row(p.x, 5);
    blank_row(p.x, 6);
    const size_t cells = p.x->size1 * p.x->size2;
    const reference_predictions expected = reference_predict(p.true_model, &p.data);
    gsl_matrix *sds = gsl_matrix_alloc(p.x->size1, p.x->size2);
    smx_error error;
    smx_predictor *predictor;
    ASSERT_OK(smx_predictor_alloc(p.true_model, nullptr, 0, &predictor, &error));
    ASSERT_OK(smx_impute(predictor, p.x, p.data.labels, sds, &error));
    ASSERT_SMALL(compute_max_relative_error(p.x->data, expected.means->data, cells),
                 DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_max_relative_error(sds->data, expected.sds->data, cells),
                 DOUBLE_TOLERANCE);
    smx_predictor_free(predictor);
    gsl_matrix_free(sds);
    reference_predictions_free(expected);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("missing values");
    TCase *tests = tcase_create("missing values");
    tcase_add_loop_test(tests, one_and_twenty_steps_match_the_reference, 0, CASE_COUNT);
    tcase_add_loop_test(tests, rows_with_many_missing_cells_match_the_reference, 0, CASE_COUNT);
    tcase_add_loop_test(tests, objective_never_decreases, 0, CASE_COUNT);
    tcase_add_test(tests, one_partly_missing_column_has_a_closed_form);
    tcase_add_test(tests, the_mean_is_recovered_where_deleting_rows_is_biased);
    tcase_add_loop_test(tests, predictions_match_the_reference, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, all_missing_row_gets_class_priors, 0, 2 * CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, imputation_matches_the_reference, 0, CASE_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
