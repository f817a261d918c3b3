/* Tied cells do not form clusters, and do not hide real ones. */
#include "support/blobs.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static void assert_cluster_count(problem *p, size_t expected)
{
    smx_model *model = problem_fit(p);
    ck_assert_uint_eq(model->classes, expected);
    if (expected > 1)
        ASSERT_SMALL(compute_error_rate(model, p), 0.01);
    smx_model_free(model);
    problem_free(p);
}

/* Maps a standard normal draw to a recorded value. */
typedef double recorder(gsl_rng *rng, double z);

static double record_heaped(gsl_rng *rng, double z)
{
    const double step = gsl_rng_uniform(rng) < 0.3 ? 5 : 1;
    return step * rint((45 + 12 * z) / step);
}

static double record_converted(gsl_rng *, double z)
{
    return rint(1.8 * rint(20 + 4 * z) + 32);
}

static double record_count(gsl_rng *rng, double)
{
    return gsl_ran_poisson(rng, 2);
}

static double record_rating(gsl_rng *, double z)
{
    return fmax(fmin(rint(4 + z), 5), 1);
}

static recorder *const recorders[] = {record_heaped, record_converted, record_count, record_rating};

START_TEST(coarse_scale_does_not_split_a_population)
{
    const size_t d = 1 + 2 * ((size_t)_i / 4);
    problem p = blobs_draw(&(blob){1000, 0, 0, 0, 1, 1}, 1, d, UNSUPERVISED, (unsigned)_i);
    for (size_t cell = 0; cell < 1000 * d; cell++)
        p.x->data[cell] = recorders[_i % 4](p.rng, p.x->data[cell]);
    assert_cluster_count(&p, 1);
}
END_TEST

START_TEST(identical_rows_are_a_cluster_and_widen_no_other)
{
    const blob states[] = {{200, 0, 5, 5, 0, 0}, {200, 1, 20, 5, 1, 1}, {200, 2, 60, 40, 1, 1}};
    problem p = BLOBS(states, 1 + (size_t)_i, UNSUPERVISED, 0);
    smx_model *model = problem_fit(&p);
    for (size_t k = 0; k < model->components; k++)
        ck_assert_double_lt(smx_model_covariance(model, k, 0, 0), 1.4);
    smx_model_free(model);
    assert_cluster_count(&p, 3);
}
END_TEST

START_TEST(unrelated_binary_column_does_not_disable_merging)
{
    const blob halves[] = {{500, 0, 0, 0, 1, 1}, {500, 1, 0, 0, 1, 1}};
    problem p = BLOBS(halves, 3, UNSUPERVISED, 0);
    for (size_t i = 0; i < 1000; i++) {
        double *row = gsl_matrix_ptr(p.x, i, 0);
        const double angle = gsl_ran_flat(p.rng, 0, 2 * M_PI),
                     radius = 1 + p.true_labels[i] + 0.07 * row[0];
        row[0] = radius * cos(angle);
        row[1] = radius * sin(angle);
        row[2] = row[2] > 0;
    }
    assert_cluster_count(&p, 2);
}
END_TEST

/* Three profiles on ratings from 1 to 5. */
static problem draw_ratings(size_t feature_count)
{
    problem p = blobs_draw(&(blob){600, 0, 0, 0, 0.7, 0.7}, 1, feature_count, UNSUPERVISED, 0);
    for (size_t cell = 0; cell < 600 * feature_count; cell++)
        p.x->data[cell] =
            record_rating(p.rng, p.x->data[cell] + 1.2 * (double)(cell / feature_count % 3) - 2.2);
    return p;
}

START_TEST(first_candidate_has_the_figures_of_the_model)
{
    problem p = draw_ratings(6);
    p.options.clusters = (smx_range){1, 4};
    p.options.families = SMX_FAMILY(SMX_EEI);
    smx_error error;
    smx_model *model;
    smx_report *report;
    ASSERT_OK(smx_fit(&p.data, &p.options, &model, &report, &error));
    ck_assert_double_eq_tol(report->candidates->log_likelihood, model->fit.log_likelihood, 1e-6);
    ck_assert_double_eq_tol(report->candidates->criteria[SMX_BIC], model->fit.bic, 1e-6);
    for (const smx_candidate *c = report->candidates; c < report->candidates + 4; c++)
        ck_assert_double_eq_tol(c->criteria[SMX_BIC],
                                -2 * c->log_likelihood + (double)c->parameters * log(600), 1e-4);
    smx_report_free(report);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(every_requested_cluster_has_rows)
{
    problem p = draw_ratings(2 + 4 * ((size_t)_i % 2));
    p.options.clusters = (smx_range){8, 8};
    p.options.families = _i < 2 ? 0 : SMX_FAMILY(SMX_DIAG);
    smx_model *model = problem_fit(&p);
    int *classes = predict_classes(model, p.x);
    unsigned occupied = 0;
    for (size_t i = 0; i < p.x->size1; i++)
        occupied |= 1U << classes[i];
    ck_assert_uint_eq(occupied, 0xff);
    free(classes);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The optimal two-point quantiser of a Gaussian splits it at the mean, across its principal axis.
 */
START_TEST(unsupported_clusters_are_split_by_position)
{
    problem p = blobs_draw(&(blob){200, 0, 0, 0, 0.5, 0.5}, 1, 4, UNSUPERVISED, (unsigned)_i);
    for (size_t i = 0; i < 200; i++) {
        gsl_vector row = gsl_matrix_row(p.x, i).vector;
        gsl_vector_add_constant(&row, gsl_ran_ugaussian(p.rng));
        p.true_labels[i] = gsl_vector_sum(&row) > 0;
    }
    p.options.clusters = (smx_range){2, 2};
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(compute_error_rate(model, &p), 0.2);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ties");
    TCase *tests = tcase_create("ties");
    tcase_add_loop_test(tests, coarse_scale_does_not_split_a_population, 0, 8);
    tcase_add_loop_test(tests, identical_rows_are_a_cluster_and_widen_no_other, 0, 3);
    tcase_add_test(tests, unrelated_binary_column_does_not_disable_merging);
    tcase_add_test(tests, first_candidate_has_the_figures_of_the_model);
    tcase_add_loop_test(tests, every_requested_cluster_has_rows, 0, 4);
    tcase_add_loop_test(tests, unsupported_clusters_are_split_by_position, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
