/* Cluster profiles, separation and bootstrap stability. */
#include "analyse/two_class_model.h"
#include "support/blobs.h"

/* The first class is half at -1 and half at 5 in the second feature: mean 2, variance 1 + 9. */
START_TEST(markers_aggregate_the_components_of_a_class)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(2, 2, 3, SMX_DIAG, &model, &error));
    model->means[1] = -1;
    model->means[5] = 5;
    model->means[2] = 0.1;
    smx_marker markers[2];
    smx_profile *profile;
    ASSERT_OK(smx_profile_alloc(model, nullptr, nullptr, &profile, &error));
    smx_profile_markers(profile, 0, markers);
    smx_profile_free(profile);
    ck_assert_uint_eq(markers[0].input, 1);
    ck_assert_double_eq_tol(markers[0].mean, 2, DOUBLE_TOLERANCE);
    ck_assert_double_eq_tol(markers[0].effect, 2 / sqrt(5.5), DOUBLE_TOLERANCE);
    ck_assert_double_eq_tol(markers[1].elsewhere, 0.1, DOUBLE_TOLERANCE);
    ck_assert_double_eq_tol(markers[1].effect, -0.1, DOUBLE_TOLERANCE);
    smx_model_free(model);
}
END_TEST

START_TEST(profile_weights_rows_by_posterior_and_skips_outlier_cells)
{
    smx_error error;
    smx_model *model = create_two_class_model(2);
    const gsl_matrix x = view_matrix((double[]){0.5, 3, 2, 1, 1, -999, 1, NAN}, 4, 2);
    smx_profile *profile;
    ASSERT_OK(smx_profile_alloc(model, &(smx_data){.x = &x, .weights = (double[]){1, 2, 1, 1}},
                                nullptr, &profile, &error));
    const double first = compute_right_posterior(0.5), second = 2 * compute_right_posterior(2);
    ck_assert_double_eq_tol(smx_profile_mean(profile, 1, 1, 0),
                            (3 * first + second) / (first + second), DOUBLE_TOLERANCE);
    smx_profile_free(profile);
    smx_model_free(model);
}
END_TEST

START_TEST(separation_is_the_mean_posterior_of_a_clusters_rows)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    const gsl_matrix x = view_matrix((double[]){0.5, 2}, 2, 1);
    smx_separation clusters[2];
    ASSERT_OK(smx_measure_separation(model, &(smx_data){.x = &x}, nullptr, clusters, &error));
    const double mean = (compute_right_posterior(0.5) + compute_right_posterior(2)) / 2;
    ck_assert(clusters[1].rows == 2 && clusters[1].uncertain_rows == 1 && clusters[1].nearest == 0);
    ck_assert_double_eq_tol(clusters[1].certainty, mean, DOUBLE_TOLERANCE);
    ck_assert_double_eq_tol(clusters[1].overlap, 1 - mean, DOUBLE_TOLERANCE);
    ck_assert_double_nan(clusters[0].certainty);
    smx_model_free(model);
}
END_TEST

static smx_options make_spherical_options(size_t clusters)
{
    smx_options options = smx_default_options();
    options.clusters = (smx_range){clusters, clusters};
    options.families = SMX_FAMILY(SMX_EII);
    options.starts = 2;
    options.threads = 1;
    return options;
}

static bool interval_contains(smx_interval interval, double value)
{
    return interval.lower <= value && value <= interval.upper;
}

/* Of 200 intervals with 95% coverage, fewer than 180 or more than 198 cover with probability
 * 0.002. */
START_TEST(bootstrap_intervals_have_95_percent_coverage)
{
    constexpr size_t tables = 200;
    constexpr size_t rows = 200;
    smx_error error;
    smx_model *truth = create_two_class_model(1);
    truth->means[0] = -3;
    ASSERT_OK(smx_model_set_shares(truth, (double[]){0.7, 0.3}, &error));
    smx_sampler *sampler;
    ASSERT_OK(smx_sampler_alloc(truth, SMX_ANY_CLASS, 1, &sampler, &error));
    gsl_matrix x = view_matrix((double[rows]){}, rows, 1);
    const smx_data data = {.x = &x};
    smx_options options = make_spherical_options(2);
    size_t covered[3] = {};
    for (options.seed = 0; options.seed < tables; options.seed++) {
        smx_model *model;
        smx_bootstrap *bootstrap;
        ASSERT_OK(smx_sample(sampler, &x, nullptr, &error));
        ASSERT_OK(smx_fit(&data, &options, &model, nullptr, &error));
        ASSERT_OK(smx_bootstrap_clusters(model, &data, &options, 12, &bootstrap, &error));
        covered[0] += interval_contains(bootstrap->clusters[0].share, 0.7);
        covered[1] += interval_contains(bootstrap->clusters[0].means[0], -3);
        covered[2] += interval_contains(bootstrap->clusters[1].means[0], 1);
        smx_bootstrap_free(bootstrap);
        smx_model_free(model);
    }
    for (size_t i = 0; i < 3; i++)
        ck_assert_msg(covered[i] >= 180 && covered[i] <= 198, "%zu: %zu covered", i, covered[i]);
    smx_sampler_free(sampler);
    smx_model_free(truth);
}
END_TEST

/* A spherical Gaussian can be split in any direction, so its halves are unstable. */
START_TEST(separated_cluster_is_stable_and_split_gaussian_is_not)
{
    static const blob blobs[] = {{100, 0, 40, 0, 1, 1}, {600, 1, 0, 0, 1, 1}};
    smx_error error;
    problem p = BLOBS(blobs, 6, UNSUPERVISED, 1);
    p.options = make_spherical_options(3);
    p.options.plain = true;
    smx_model *model = problem_fit(&p);
    smx_bootstrap *bootstrap;
    ASSERT_OK(smx_bootstrap_clusters(model, &p.data, &p.options, 20, &bootstrap, &error));
    double separated_jaccard = 0, min_jaccard = 1;
    for (size_t c = 0; c < 3; c++) {
        if (smx_class_mean(model, c, 0, 0) > 20)
            separated_jaccard = fmax(separated_jaccard, bootstrap->clusters[c].jaccard);
        min_jaccard = fmin(min_jaccard, bootstrap->clusters[c].jaccard);
    }
    ck_assert_double_gt(separated_jaccard, 0.85);
    ck_assert_double_lt(min_jaccard, 0.75);
    smx_bootstrap_free(bootstrap);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("clusters");
    TCase *tests = tcase_create("clusters");
    tcase_set_timeout(tests, 240);
    tcase_add_test(tests, markers_aggregate_the_components_of_a_class);
    tcase_add_test(tests, profile_weights_rows_by_posterior_and_skips_outlier_cells);
    tcase_add_test(tests, separation_is_the_mean_posterior_of_a_clusters_rows);
    tcase_add_test(tests, bootstrap_intervals_have_95_percent_coverage);
    tcase_add_test(tests, separated_cluster_is_stable_and_split_gaussian_is_not);
    suite_add_tcase(suite, tests);
    return suite;
}
