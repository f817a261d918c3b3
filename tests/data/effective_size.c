/* Duplicates, replicates and survey weights are not independent rows; ties and histogram counts
 * are. */
#include "support/blobs.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static const blob three_blobs[] = {
    {100, 0, 0, 0, 1, 1}, {100, 1, 8, 0, 1, 1}, {100, 2, 0, 8, 1, 1}};

/* Overwrites rows, so that each of those from `from` on that is left occurs `copies` times. */
static void repeat_rows(problem *p, size_t from, size_t copies)
{
    for (size_t i = from; i < p->x->size1; i++) {
        const size_t original = i - (i - from) % copies;
        for (size_t j = 0; j < p->x->size2; j++)
            gsl_matrix_set(p->x, i, j, gsl_matrix_get(p->x, original, j));
    }
}

START_TEST(duplicates_add_no_clusters)
{
    const blob large_blobs[] = {{500, 0, 0, 0, 1, 1}, {500, 1, 8, 0, 1, 1}, {500, 2, 0, 8, 1, 1}};
    problem p = BLOBS(large_blobs, 2, UNSUPERVISED, (unsigned)_i);
    p.options.families = SMX_ALL_FAMILIES;
    repeat_rows(&p, 0, 5);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->components, 3);
    ck_assert_double_eq_tol(model->fit.evidence, 300, 1e-9);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The labels have nothing to do with the rows, so half of all predictions are wrong. */
START_TEST(oversampling_does_not_bias_the_error)
{
    const blob identical_blobs[] = {{500, 0, 0, 0, 1, 1}, {500, 1, 0, 0, 1, 1}};
    problem p = BLOBS(identical_blobs, 6, SUPERVISED, (unsigned)_i);
    repeat_rows(&p, _i % 2 ? 500 : 0, _i % 2 ? 10 : 5);
    smx_model *model = problem_fit(&p);
    ck_assert_double_eq_tol(model->fit.error, 0.5, 0.12);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(weights_give_kish_effective_size_at_any_scale)
{
    const double scale = (double[]){1, 1e-6, 0.37}[_i];
    problem p = BLOBS(three_blobs, 2, UNSUPERVISED, 0);
    double sum = 0, squares = 0;
    for (size_t i = 0; i < 300; i++) {
        p.weights[i] = scale * (double)(500 + gsl_rng_uniform_int(p.rng, 2500));
        sum += p.weights[i];
        squares += p.weights[i] * p.weights[i];
    }
    p.data.weights = p.weights;
    p.options.families = SMX_ALL_FAMILIES;
    smx_model *model = problem_fit(&p);
    const double n = sum * sum / squares;
    ck_assert_uint_eq(model->components, 3);
    ASSERT_SMALL(compute_relative_error(model->fit.evidence, n), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(model->fit.bic, -2 * model->fit.log_likelihood * n / sum +
                                                            (double)model->fit.parameters * log(n)),
                 DOUBLE_TOLERANCE);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Bins along a line or over a plane, each with its expected count of 50,000 draws. */
START_TEST(a_histogram_counts_in_full)
{
    const size_t d = 1 + (size_t)_i, bins = d == 1 ? 15 : 225;
    problem p = blobs_draw(&(blob){bins, 0, 0, 0, 1, 1}, 1, d, UNSUPERVISED, 0);
    double total = 0;
    for (size_t i = 0; i < bins; i++) {
        double densities[2] = {25000, 25000};
        for (size_t j = 0; j < d; j++) {
            const double middle = (double)(j == 0 ? i % 15 : i / 15) - 5;
            gsl_matrix_set(p.x, i, j, middle);
            densities[0] *= gsl_ran_ugaussian_pdf(middle);
            densities[1] *= gsl_ran_ugaussian_pdf(middle - 5);
        }
        total += p.weights[i] = rint(densities[0] + densities[1]);
    }
    p.data.weights = p.weights;
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classes, 2);
    ck_assert_double_eq(model->fit.evidence, total);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(ties_on_a_coarse_scale_count_in_full)
{
    problem p = blobs_draw(&(blob){3000, 0, 0, 0, 1, 1}, 1, 3, UNSUPERVISED, (unsigned)_i);
    for (size_t cell = 0; cell < 9000; cell++)
        p.x->data[cell] = fmin(fmax(rint(p.x->data[cell]), -2), 2);
    p.options.clusters = (smx_range){1, 1};
    smx_model *model = problem_fit(&p);
    ck_assert_double_eq(model->fit.evidence, 3000);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Rounding to a tenth makes a few of these rows equal. */
START_TEST(chance_ties_among_sparse_rows_count_in_full)
{
    problem p = blobs_draw(&(blob){300, 0, 0, 0, 10, 10}, 1, 2, UNSUPERVISED, (unsigned)_i);
    for (size_t cell = 0; cell < 600; cell++)
        p.x->data[cell] = rint(p.x->data[cell]) / 10;
    p.options.clusters = (smx_range){1, 1};
    smx_model *model = problem_fit(&p);
    ck_assert_double_eq(model->fit.evidence, 300);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Readings heap on multiples of 2 and 10, on a linear or a log scale, in one or two columns. */
START_TEST(heaped_readings_count_in_full)
{
    const size_t d = 1 + (size_t)_i % 2;
    problem p = blobs_draw(&(blob){500, 0, 0, 0, 15, 15}, 1, d, UNSUPERVISED, (unsigned)_i);
    for (size_t cell = 0; cell < 500 * d; cell++) {
        const double step = cell % 53 == 0 ? 1 : cell % 3 == 0 ? 10 : 2;
        const double reading = 120 + step * rint(p.x->data[cell] / step);
        p.x->data[cell] = _i < 2 ? reading : log(reading);
    }
    p.options.clusters = (smx_range){1, 1};
    smx_model *model = problem_fit(&p);
    ck_assert_double_eq(model->fit.evidence, 500);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Groups of 5 with intraclass correlation ρ have the design effect 1 + 4ρ. */
START_TEST(row_groups_count_by_their_design_effect)
{
    constexpr size_t ROWS = 1000;
    const double correlation = (double[]){0, 0.5, 0.99}[_i];
    problem p = blobs_draw(&(blob){ROWS, 0, 0, 0, 1, 1}, 1, 4, UNSUPERVISED, 0);
    uint64_t keys[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        keys[i] = i % 200;
    gsl_matrix_scale(p.x, sqrt(1 - correlation));
    for (size_t cell = 0; cell < 800; cell++) {
        const double effect = gsl_ran_gaussian(p.rng, sqrt(correlation));
        for (size_t replicate = 0; replicate < 5; replicate++)
            p.x->data[800 * replicate + cell] += effect;
    }
    p.data.row_groups = keys;
    p.options.clusters = (smx_range){1, 1};
    smx_model *model = problem_fit(&p);
    ck_assert_double_eq_tol(ROWS / model->fit.evidence / (1 + 4 * correlation), 1, 0.12);

    /* The mean of unit-variance rows has the standard error √(design effect / n). */
    smx_error error;
    smx_bootstrap *bootstrap;
    ASSERT_OK(smx_bootstrap_clusters(model, &p.data, &p.options, 40, &bootstrap, &error));
    const smx_interval interval = bootstrap->clusters[0].means[0];
    ck_assert_double_eq_tol(
        (interval.upper - interval.lower) / (4 * sqrt((1 + 4 * correlation) / ROWS)), 1, 0.3);
    smx_bootstrap_free(bootstrap);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("effective size");
    TCase *tests = tcase_create("effective size");
    tcase_add_loop_test(tests, duplicates_add_no_clusters, 0, 2);
    tcase_add_loop_test(tests, oversampling_does_not_bias_the_error, 0, 4);
    tcase_add_loop_test(tests, weights_give_kish_effective_size_at_any_scale, 0, 3);
    tcase_add_loop_test(tests, a_histogram_counts_in_full, 0, 2);
    tcase_add_loop_test(tests, ties_on_a_coarse_scale_count_in_full, 0, 2);
    tcase_add_loop_test(tests, chance_ties_among_sparse_rows_count_in_full, 0, 2);
    tcase_add_loop_test(tests, heaped_readings_count_in_full, 0, 4);
    tcase_add_loop_test(tests, row_groups_count_by_their_design_effect, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
