/* Default fits in every mode do not depend on units, extra columns or mistyped cells. */
#include "support/blobs.h"

#include <math.h>
#include <stdlib.h>

static problem read_table(int index)
{
    problem p = problem_read(index / MODE_COUNT % 2 ? "wine" : "iris", index % MODE_COUNT);
    p.options.plain = false;
    return p;
}

#define TABLES (2 * MODE_COUNT)

static int *fit_and_predict(problem *p, const gsl_matrix *x)
{
    p->data.x = x;
    smx_model *model = problem_fit(p);
    int *classes = predict_classes(model, x);
    smx_model_free(model);
    return classes;
}

/* Frees `changed`. */
static void assert_same_classes(problem *p, const int *expected, gsl_matrix *changed)
{
    int *actual = fit_and_predict(p, changed);
    ck_assert_mem_eq(actual, expected, changed->size1 * sizeof *actual);
    free(actual);
    gsl_matrix_free(changed);
}

/* With `extra_count` more columns, of zeros. */
static gsl_matrix *copy_matrix(const gsl_matrix *x, size_t extra_count)
{
    gsl_matrix *copy = gsl_matrix_calloc(x->size1, x->size2 + extra_count);
    gsl_matrix part = gsl_matrix_submatrix(copy, 0, 0, x->size1, x->size2).matrix;
    gsl_matrix_memcpy(&part, x);
    return copy;
}

START_TEST(units_do_not_matter)
{
    static const double changes[][2] = {{1e-9, 0}, {1e9, 0}, {1, 1e9}};
    problem p = read_table(_i);
    int *expected = fit_and_predict(&p, p.x);
    for (size_t change = 0; change < 3; change++) {
        gsl_matrix *changed = copy_matrix(p.x, 0);
        gsl_vector column = gsl_matrix_column(changed, change).vector;
        gsl_vector_scale(&column, changes[change][0]);
        gsl_vector_add_constant(&column, changes[change][1]);
        assert_same_classes(&p, expected, changed);
    }
    free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(the_order_of_columns_does_not_matter)
{
    problem p = read_table(_i);
    int *expected = fit_and_predict(&p, p.x);
    gsl_matrix *reversed = copy_matrix(p.x, 0);
    for (size_t j = 0; j < p.x->size2 / 2; j++)
        gsl_matrix_swap_columns(reversed, j, p.x->size2 - 1 - j);
    assert_same_classes(&p, expected, reversed);
    free(expected);
    problem_free(&p);
}
END_TEST

/* Reverses the rows, and the numbering of the classes. The second table is too large to be searched
 * whole. */
START_TEST(the_order_of_rows_and_of_classes_does_not_matter)
{
    const blob parts[] = {{3000, 0, 0, 0, 1, 2}, {2000, 1, 2, 1, 2, 1}, {1000, 2, 0, 3, 1, 1}};
    problem p = _i < MODE_COUNT ? problem_read("glass", _i) : BLOBS(parts, 2, UNSUPERVISED, 0);
    p.options.plain = false;
    p.options.clusters = (smx_range){_i < MODE_COUNT ? 0 : 9, _i < MODE_COUNT ? 0 : 9};
    p.options.families = _i < MODE_COUNT ? 0 : SMX_FAMILY(SMX_FULL);
    p.options.max_iterations =
        _i < MODE_COUNT ? 1000 : 10; /* too few for rounding errors to grow */
    const size_t n = p.x->size1;
    gsl_matrix *x = copy_matrix(p.x, 0);
    int *expected = fit_and_predict(&p, p.x);
    const int last = (int)p.data.classes - 1;
    for (size_t i = 0; i < n / 2; i++) {
        const int label = p.labels[i];
        p.labels[i] = p.labels[n - 1 - i];
        p.labels[n - 1 - i] = label;
        gsl_matrix_swap_rows(p.x, i, n - 1 - i);
    }
    for (size_t i = 0; last > 0 && i < n; i++) {
        p.labels[i] = p.labels[i] == SMX_UNLABELLED ? SMX_UNLABELLED : last - p.labels[i];
        expected[i] = last - expected[i];
    }
    smx_model *model = problem_fit(&p);
    int *actual = predict_classes(model, x);
    ck_assert_mem_eq(actual, expected, n * sizeof *actual);
    free(actual);
    free(expected);
    gsl_matrix_free(x);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(constant_and_copied_columns_do_not_matter)
{
    problem p = read_table(_i);
    int *expected = fit_and_predict(&p, p.x);
    gsl_matrix *wider = copy_matrix(p.x, 2);
    for (size_t i = 0; i < p.x->size1; i++) {
        gsl_matrix_set(wider, i, p.x->size2, 7.3);
        gsl_matrix_set(wider, i, p.x->size2 + 1, gsl_matrix_get(p.x, i, 1));
    }
    assert_same_classes(&p, expected, wider);
    free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(a_mistyped_cell_spoils_no_other_row)
{
    const blob classes[] = {{100, 0, 0, 0, 1, 1}, {100, 1, 12, 0, 1, 1}, {100, 2, 0, 12, 1, 1}};
    problem p = BLOBS(classes, 3, _i % MODE_COUNT, (unsigned)_i);
    gsl_matrix_set(p.x, _i < MODE_COUNT ? 0 : 101, 0, 99999);
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(compute_error_rate(model, &p), 1.01 / 300);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_thousand_features_have_a_finite_likelihood)
{
    const blob classes[] = {{30, 0, 0, 0, 1, 1e-3}, {30, 1, 30, 0, 1, 1e-3}};
    problem p = BLOBS(classes, 1000, _i, 0);
    p.options.clusters = (smx_range){2, 2};
    smx_model *model = problem_fit(&p);
    ck_assert_double_finite(model->fit.log_likelihood);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_distant_row_has_valid_posteriors)
{
    problem p = read_table(_i);
    smx_model *model = problem_fit(&p);
    gsl_matrix row = gsl_matrix_submatrix(p.x, 0, 0, 1, p.x->size2).matrix;
    gsl_matrix *posteriors = gsl_matrix_alloc(1, model->classes);
    const gsl_vector all = gsl_matrix_row(posteriors, 0).vector;
    double log_density;
    const smx_predictions out = {.posteriors = posteriors, .log_densities = &log_density};
    smx_error error;
    smx_predictor *predictor;
    row.data[0] += 1e6;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, &row, &out, &error));
    ck_assert_double_finite(log_density);
    ck_assert_double_ge(gsl_vector_min(&all), 0);
    ck_assert_double_eq_tol(gsl_vector_sum(&all), 1, 1e-12);
    smx_predictor_free(predictor);
    gsl_matrix_free(posteriors);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The reference, asked for no step, scores the model as it stands. */
START_TEST(the_reported_likelihood_is_the_models_own)
{
    problem p = read_table(_i);
    p.options.uncalibrated = true; /* the reference knows only the mixture's own posteriors */
    p.options.transform = SMX_TRANSFORM_NONE; /* which the reference knows nothing of */
    smx_model *model = problem_fit(&p);
    p.options.init = model;
    p.options.unlabelled_weight = 1;
    p.options.max_iterations = 0;
    smx_model *scored = reference_fit(&p);
    ASSERT_SMALL(compute_relative_error(model->fit.log_likelihood, scored->fit.log_likelihood),
                 DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_prediction_error(model, p.x), DOUBLE_TOLERANCE);
    smx_model_free(scored);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("messy data");
    TCase *tests = tcase_create("messy data");
    tcase_add_loop_test(tests, units_do_not_matter, 0, TABLES);
    tcase_add_loop_test(tests, the_order_of_columns_does_not_matter, 0, TABLES);
    tcase_add_loop_test(tests, the_order_of_rows_and_of_classes_does_not_matter, 0, MODE_COUNT + 1);
    tcase_add_loop_test(tests, constant_and_copied_columns_do_not_matter, 0, TABLES);
    tcase_add_loop_test(tests, a_mistyped_cell_spoils_no_other_row, 0, 2 * MODE_COUNT);

    tcase_add_loop_test(tests, a_distant_row_has_valid_posteriors, 0, MODE_COUNT);
    tcase_add_loop_test(tests, the_reported_likelihood_is_the_models_own, 0, TABLES);
    suite_add_tcase(suite, tests);

    TCase *wide = tcase_create("wide");
    tcase_set_tags(wide, "heavy");
    tcase_add_loop_test(wide, a_thousand_features_have_a_finite_likelihood, 0, MODE_COUNT);
    suite_add_tcase(suite, wide);
    return suite;
}
