/* Outlier thresholds flag the stated fraction of rows that the model has not seen. */
#include "support/blobs.h"

#include <math.h>
#include <stdlib.h>

static double compute_flagged_fraction(const smx_model *model, const gsl_matrix *x, double fraction)
{
    smx_error error;
    smx_predictor *predictor;
    smx_outlier_test *test;
    double *log_densities = calloc(x->size1, sizeof *log_densities);
    bool *is_outlier = calloc(x->size1, sizeof *is_outlier);
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(
        smx_predict(predictor, x, &(smx_predictions){.log_densities = log_densities}, &error));
    ASSERT_OK(smx_outlier_test_alloc(model, fraction, 1, 1, &test, &error));
    ASSERT_OK(smx_find_outliers(test, x, log_densities, is_outlier, &error));
    size_t flagged_count = 0;
    for (size_t i = 0; i < x->size1; i++)
        flagged_count += is_outlier[i];
    smx_outlier_test_free(test);
    smx_predictor_free(predictor);
    free(is_outlier);
    free(log_densities);
    return (double)flagged_count / (double)x->size1;
}

/* Each class has rows of two scales in 20 features, so a Gaussian has both too light a tail and
 * too close a fit. */
static problem draw_heavy_tails(size_t scale, int mode, double missing_fraction, unsigned seed)
{
    const blob blobs[] = {{9 * scale, 0, 0, 0, 1, 1},
                          {scale, 0, 0, 0, 1.6, 1.6},
                          {9 * scale, 1, 12, 0, 1, 1},
                          {scale, 1, 12, 0, 1.6, 1.6}};
    problem p = BLOBS(blobs, 20, mode, seed);
    for (size_t i = 0; i < p.x->size1 * p.x->size2; i++)
        p.x->data[i] = gsl_rng_uniform(p.rng) < missing_fraction ? NAN : p.x->data[i];
    return p;
}

/* The 5% quantile of 400 rows has a standard error of 1.1%. The model is read back from JSON. */
START_TEST(the_stated_fraction_of_new_rows_is_flagged)
{
    const double missing_fraction = _i < MODE_COUNT ? 0 : 0.2;
    problem fitted = draw_heavy_tails(20, _i % MODE_COUNT, missing_fraction, 1);
    problem unseen = draw_heavy_tails(100, SUPERVISED, missing_fraction, 2);
    fitted.options.clusters = (smx_range){2, 2};
    fitted.options.families = SMX_FAMILY(SMX_FULL);
    fitted.options.per_class = 1;
    smx_model *model = problem_fit(&fitted), *loaded;
    smx_error error;
    char *bytes;
    size_t size;
    ASSERT_OK(smx_model_to_bytes(model, &bytes, &size, &error));
    ASSERT_OK(smx_model_from_bytes(bytes, size, &loaded, &error));
    ck_assert_double_eq_tol(compute_flagged_fraction(loaded, unseen.x, 0.05), 0.05, 0.03);
    loaded->has_density_quantiles = false;
    ck_assert_double_gt(compute_flagged_fraction(loaded, unseen.x, 0.05), 0.08);
    free(bytes);
    smx_model_free(loaded);
    smx_model_free(model);
    problem_free(&unseen);
    problem_free(&fitted);
}
END_TEST

START_TEST(quantiles_do_not_depend_on_row_order_or_threads)
{
    problem p = draw_heavy_tails(150, UNSUPERVISED, 0, 1);
    p.options.clusters = (smx_range){2, 2};
    p.options.families = SMX_FAMILY(SMX_DIAG);
    p.options.threads = 1;
    smx_model *expected = problem_fit(&p);
    for (size_t i = 0; i < p.x->size1 / 2; i++)
        gsl_matrix_swap_rows(p.x, i, p.x->size1 - 1 - i);
    p.options.threads = 3;
    smx_model *actual = problem_fit(&p);
    ck_assert(actual->has_density_quantiles);
    ASSERT_SMALL(compute_max_relative_error(actual->density_quantiles, expected->density_quantiles,
                                            SMX_DENSITY_QUANTILE_COUNT),
                 1e-6);
    smx_model_free(actual);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("held-out densities");
    TCase *tests = tcase_create("held-out densities");
    tcase_add_loop_test(tests, the_stated_fraction_of_new_rows_is_flagged, 0, 2 * MODE_COUNT);
    tcase_add_test(tests, quantiles_do_not_depend_on_row_order_or_threads);
    suite_add_tcase(suite, tests);
    return suite;
}
