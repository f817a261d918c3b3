/* What the default search finds without labels. */
#include "support/blobs.h"
#include "support/reference.h"

#include <math.h>

#define SEEDS 3

static void assert_cluster_count(problem *p, size_t clusters, double max_error)
{
    smx_model *model = problem_fit(p);
    ck_assert_uint_eq(model->components, clusters);
    ASSERT_SMALL(compute_error_rate(model, p), max_error);
    smx_model_free(model);
    problem_free(p);
}

START_TEST(a_column_of_wide_noise_hides_nothing)
{
    const blob groups[] = {{200, 0, 0, 0, 1, 1000}, {200, 1, 8, 0, 1, 1000}};
    problem p = BLOBS(groups, 2, UNSUPERVISED, (unsigned)_i);
    assert_cluster_count(&p, 2, 0.005);
}
END_TEST

START_TEST(rounded_draws_are_one_cluster)
{
    const blob cloud[] = {{2000, 0, 0, 0, 1.5, 1.5}};
    problem p = BLOBS(cloud, 1 + (size_t)_i, UNSUPERVISED, (unsigned)_i);
    for (size_t cell = 0; cell < p.x->size1 * p.x->size2; cell++)
        p.x->data[cell] = rint(p.x->data[cell]);
    assert_cluster_count(&p, 1, 0);
}
END_TEST

START_TEST(separate_clusters_are_counted)
{
    const size_t count = (size_t[]){1, 5, 14}[_i % 3];
    blob blobs[14];
    for (int k = 0, row = 0; k < 14; k++, row = k / 4)
        blobs[k] = (blob){100, k, 12 * (k % 4), 12 * row, 1, 1};
    problem p = blobs_draw(blobs, count, 3, UNSUPERVISED, (unsigned)_i);
    assert_cluster_count(&p, count, 0);
}
END_TEST

START_TEST(repeated_points_are_their_own_means)
{
    const blob points[] = {{50, 0, 0, 0, 0, 0}, {50, 1, 2, 1, 0, 0}, {50, 2, 1, 2, 0, 0}};
    problem p = BLOBS(points, 2, UNSUPERVISED, 0);
    p.options.clusters = (smx_range){3, 3};
    smx_model *model = problem_fit(&p);
    for (size_t point = 0; point < 3; point++) {
        double nearest = INFINITY;
        for (size_t k = 0; k < 3; k++)
            nearest = fmin(nearest, hypot(model->means[2 * k] - points[point].x,
                                          model->means[2 * k + 1] - points[point].y));
        ASSERT_SMALL(nearest, 0.01);
    }
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(zeros_beside_draws_have_half_the_weight)
{
    const blob parts[] = {{100, 0, 0, 0, 0, 0}, {100, 1, 5, 0, 1, 1}};
    problem p = BLOBS(parts, 1, UNSUPERVISED, (unsigned)_i);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->components, 2);
    ck_assert_double_eq_tol(model->weights[0], 0.5, 0.005);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* A start from k-means often leaves two of these clusters under one component. */
START_TEST(one_candidate_finds_every_cluster)
{
    problem p = problem_draw((problem_spec){.mode = UNSUPERVISED,
                                            .rows = 6000,
                                            .features = 6,
                                            .per_class = 4,
                                            .separation = 6,
                                            .seed = (unsigned)_i});
    const double bayes_error = reference_compute_log_likelihood(p.true_model, &p.data, 1);
    p.options = smx_default_options();
    p.options.families = SMX_FAMILY(SMX_FULL);
    p.options.clusters = (smx_range){12, 12};
    smx_model *model = problem_fit(&p);
    ck_assert_double_gt(model->fit.log_likelihood, bayes_error);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_slow_fit_does_not_stop_early)
{
    const blob parts[] = {{15000, 0, 0, 0, 1, 1}, {5000, 1, 2, 0, 1, 1}};
    problem p = BLOBS(parts, 1, UNSUPERVISED, (unsigned)_i);
    p.options.clusters = (smx_range){2, 2};
    p.options.families = _i == 0 ? 0 : SMX_FAMILY(SMX_FULL);
    smx_model *stopped = problem_fit(&p);
    p.options.init = stopped;
    p.options.tolerance = 0;
    p.options.max_iterations = 10000;
    smx_model *finished = problem_fit(&p);
    ck_assert_double_eq_tol(stopped->weights[0], finished->weights[0], 0.005);
    smx_model_free(finished);
    smx_model_free(stopped);
    problem_free(&p);
}
END_TEST

START_TEST(a_dense_cluster_is_found_inside_a_wide_one)
{
    const blob parts[] = {{3000, 0, 0, 0, 1, 1}, {150, 1, 0.5, -0.3, 0.1, 0.1}};
    problem p = BLOBS(parts, 2, UNSUPERVISED, (unsigned)_i);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->components, 2);
    ck_assert_double_eq_tol(model->weights[1], 150.0 / 3150, 0.015);
    ASSERT_SMALL(compute_max_relative_error(model->means + 2, (double[]){0.5, -0.3}, 2), 0.05);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(tight_clusters_stay_apart_beside_a_wide_one)
{
    const double far = _i % 2 ? 1000 : 0;
    const blob parts[] = {
        {200, 0, 0, 0, 0.1, 0.1}, {200, 1, 1, 0, 0.1, 0.1}, {200, 2, far, 0, 100, 100}};
    problem p = BLOBS(parts, 2, UNSUPERVISED, (unsigned)_i);
    assert_cluster_count(&p, 3, 0.005);
}
END_TEST

START_TEST(a_column_that_is_the_sum_of_others_hides_nothing)
{
    const blob parts[] = {{600, 0, 0, 0, 1, 1}, {200, 1, 8, 0, 1, 1}, {50, 2, 0, 8, 1, 1}};
    problem p = BLOBS(parts, 3, UNSUPERVISED, (unsigned)_i);
    for (double *row = p.x->data; row < p.x->data + 3 * p.x->size1; row += 3)
        row[2] = row[0] + row[1];
    assert_cluster_count(&p, 3, 0.005);
}
END_TEST

/* Many pixels are blank in nearly every image, and one cluster could win by taking those images. */
START_TEST(columns_that_are_mostly_zero_make_no_giant_cluster)
{
    problem p = problem_read("digits", UNSUPERVISED);
    p.options.plain = false;
    p.options.clusters = (smx_range){10, 10};
    p.options.families = SMX_FAMILY(SMX_VVE);
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(model->weights[0], 0.4);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The criterion worsens from 5 or 10 clusters on, before it recovers. */
START_TEST(a_grid_is_found_beyond_a_local_optimum)
{
    const int side = 5 + _i % 2;
    blob blobs[36];
    for (int k = 0, row = 0; k < side * side; k++, row = k / side)
        blobs[k] = (blob){40, k, 8 * (k % side), 8 * row, 1, 1};
    problem p = blobs_draw(blobs, (size_t)side * (size_t)side, 2, UNSUPERVISED, (unsigned)_i);
    p.options.families = SMX_ALL_FAMILIES;
    assert_cluster_count(&p, (size_t)side * (size_t)side, 0.005);
}
END_TEST

/* So few rows in so many that the search's sample holds two or three of them. */
START_TEST(a_rare_group_is_found_beyond_the_sample)
{
    const blob parts[] = {{29970, 0, 0, 0, 1, 1}, {30, 1, 9, 9, 1, 1}};
    problem p = BLOBS(parts, 64, UNSUPERVISED, 0);
    p.options.families = _i ? 0 : SMX_FAMILY(SMX_EEI);
    assert_cluster_count(&p, 2, 0);
}
END_TEST

START_TEST(many_components_on_thin_lines_are_fitted)
{
    const blob lines[] = {{1000, 0, 0, 0, 1, 1e-3}, {1000, 1, 0, 0, 1, 1e-3}};
    problem p = BLOBS(lines, 2, UNSUPERVISED, 0);
    for (size_t i = 0; i < 2000; i++) {
        double *row = p.x->data + 2 * i;
        row[1] += i < 1000 ? row[0] : -row[0];
    }
    p.options.clusters = (smx_range){16, 16};
    p.options.families = SMX_FAMILY(SMX_FULL);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->components, 16);
    ck_assert_int_eq(smx_model_check(model, nullptr), SMX_OK);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The expected volumes are those of hypvol in mclust 6. */
START_TEST(the_noise_box_has_mclusts_volume)
{
    problem p = problem_read(_i ? "crabs" : "iris", UNSUPERVISED);
    p.options.noise = true;
    p.options.clusters = (smx_range){2, 2};
    smx_model *model = problem_fit(&p);
    double volume = 1;
    for (size_t j = 0; j < model->features; j++)
        volume *= model->noise_upper[j] - model->noise_lower[j];
    ASSERT_SMALL(compute_relative_error(volume, _i ? 4330.327036 : 27.24119962), 1e-8);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("criterion");
    TCase *tests = tcase_create("criterion");
    tcase_add_loop_test(tests, a_column_of_wide_noise_hides_nothing, 0, SEEDS);
    tcase_add_loop_test(tests, rounded_draws_are_one_cluster, 0, SEEDS);
    tcase_add_loop_test(tests, separate_clusters_are_counted, 0, 6);
    tcase_add_test(tests, repeated_points_are_their_own_means);
    tcase_add_loop_test(tests, zeros_beside_draws_have_half_the_weight, 0, SEEDS);
    tcase_add_loop_test(tests, one_candidate_finds_every_cluster, 0, 10);
    tcase_add_loop_test(tests, a_slow_fit_does_not_stop_early, 0, 2);
    tcase_add_loop_test(tests, a_dense_cluster_is_found_inside_a_wide_one, 0, SEEDS);
    tcase_add_loop_test(tests, tight_clusters_stay_apart_beside_a_wide_one, 0, 4);
    tcase_add_loop_test(tests, a_column_that_is_the_sum_of_others_hides_nothing, 0, SEEDS);
    tcase_add_test(tests, columns_that_are_mostly_zero_make_no_giant_cluster);
    tcase_add_loop_test(tests, a_grid_is_found_beyond_a_local_optimum, 0, 2);

    tcase_add_test(tests, many_components_on_thin_lines_are_fitted);
    tcase_add_loop_test(tests, the_noise_box_has_mclusts_volume, 0, 2);
    suite_add_tcase(suite, tests);

    TCase *large = tcase_create("large");
    tcase_set_tags(large, "heavy");
    tcase_add_loop_test(large, a_rare_group_is_found_beyond_the_sample, 0, 2);
    suite_add_tcase(suite, large);
    return suite;
}
