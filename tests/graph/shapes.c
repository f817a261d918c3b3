/* Clusters and labels that follow shapes, and the tables on which they must not. */
#include "support/blobs.h"

#include <gsl/gsl_randist.h>
#include <math.h>

/* Draws one row of the group `k`, which is 0 or 1. */
typedef void shape(gsl_rng *rng, int k, double *x);

static void draw_arc_row(gsl_rng *rng, int k, double *x)
{
    const double angle = gsl_ran_flat(rng, 0, M_PI);
    x[0] = k + cos(angle) + gsl_ran_gaussian(rng, 0.06);
    x[1] = (k ? 0.5 - sin(angle) : sin(angle)) + gsl_ran_gaussian(rng, 0.06);
}

static void draw_ring_row(gsl_rng *rng, int k, double *x)
{
    const double angle = gsl_ran_flat(rng, 0, 2 * M_PI), radius = gsl_ran_flat(rng, 1, 1.3) + k;
    x[0] = 1000 * radius * cos(angle);
    x[1] = radius * sin(angle);
}

static void draw_spiral_row(gsl_rng *rng, int k, double *x)
{
    const double turn = sqrt(gsl_ran_flat(rng, 4, 64));
    x[0] = turn * cos(turn + k * M_PI) + gsl_ran_gaussian(rng, 0.25);
    x[1] = turn * sin(turn + k * M_PI) + gsl_ran_gaussian(rng, 0.25);
}

static void draw_square_row(gsl_rng *rng, int k, double *x)
{
    x[0] = gsl_rng_uniform(rng) + 1.4 * k;
    x[1] = gsl_rng_uniform(rng);
}

static void draw_heavy_tailed_row(gsl_rng *rng, int k, double *x)
{
    const double scale = sqrt(3 / gsl_ran_chisq(rng, 3));
    x[0] = 16 * k + gsl_ran_gaussian(rng, scale);
    x[1] = 16 * k + gsl_ran_gaussian(rng, scale);
}

/* One ring lies within another, and a spoke as dense as they are joins them. */
static void draw_wheel_row(gsl_rng *rng, int k, double *x)
{
    const bool spoke = gsl_rng_uniform(rng) < 0.03;
    const double radius =
        spoke ? gsl_ran_flat(rng, 1.3, 1.65) + 0.35 * k : gsl_ran_flat(rng, 1, 1.3) + k;
    const double angle = spoke ? gsl_ran_flat(rng, 0, 0.1) : gsl_ran_flat(rng, 0, 2 * M_PI);
    x[0] = radius * cos(angle);
    x[1] = radius * sin(angle);
}

static shape *const shapes[] = {draw_arc_row, draw_ring_row, draw_spiral_row, draw_square_row};
constexpr int SHAPES = sizeof shapes / sizeof *shapes;

/* Features past the second are standard normal. */
static problem draw_shapes(shape *draw_row, size_t features, int mode, unsigned seed)
{
    const blob halves[] = {{750, 0, 0, 0, 1, 1}, {750, 1, 0, 0, 1, 1}};
    problem p = BLOBS(halves, features, mode, seed);
    for (size_t i = 0; i < p.x->size1; i++)
        draw_row(p.rng, p.true_labels[i], gsl_matrix_ptr(p.x, i, 0));
    return p;
}

/* Returns the number of components, and frees the problem. */
static size_t assert_class_count(problem *p, size_t classes, double max_error)
{
    smx_model *model = problem_fit(p);
    const size_t components = model->components;
    ck_assert_uint_eq(model->classes, classes);
    ASSERT_SMALL(compute_error_rate(model, p), max_error);
    smx_model_free(model);
    problem_free(p);
    return components;
}

START_TEST(shapes_are_counted)
{
    problem p = draw_shapes(shapes[_i], 2, UNSUPERVISED, 1);
    assert_class_count(&p, 2, 0.002);
}
END_TEST

START_TEST(a_given_number_counts_shapes)
{
    problem p = draw_shapes(shapes[_i], 2, UNSUPERVISED, 2);
    p.options.clusters = (smx_range){2, 2};
    assert_class_count(&p, 2, 0.002);
}
END_TEST

START_TEST(a_given_number_parts_shapes_at_a_neck)
{
    problem p = draw_shapes(draw_wheel_row, 2, UNSUPERVISED, (unsigned)_i);
    p.options.clusters = (smx_range){2, 2};
    assert_class_count(&p, 2, 0.05);
}
END_TEST

START_TEST(one_label_spreads_over_its_shape)
{
    problem p = draw_shapes(shapes[_i], 2, SUPERVISED, 3);
    keep_labels(&p, 1);
    assert_class_count(&p, 2, 0.002);
}
END_TEST

START_TEST(spreading_reports_its_own_error)
{
    problem p = draw_shapes(draw_ring_row, 2, SUPERVISED, 4);
    keep_labels(&p, 10);
    smx_model *model;
    smx_report *report;
    ck_assert_int_eq(smx_fit(&p.data, &p.options, &model, &report, nullptr), SMX_OK);
    ck_assert(report->merged);
    ck_assert_double_eq(report->error_with_unlabelled, 0);
    ASSERT_SMALL(compute_error_rate(model, &p), 0);
    smx_report_free(report);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The classes cut across both squares, so the clusters say nothing about them. */
START_TEST(labels_overrule_shapes)
{
    problem p = draw_shapes(draw_square_row, 2, SUPERVISED, 5);
    for (size_t i = 0; i < p.x->size1; i++)
        p.labels[i] = p.true_labels[i] = gsl_matrix_get(p.x, i, 1) > 0.5;
    for (size_t i = 0; i < p.x->size1; i++)
        p.labels[i] = i % 15 ? SMX_UNLABELLED : p.labels[i];
    assert_class_count(&p, 2, 0.08);
}
END_TEST

START_TEST(noise_columns_and_missing_cells_hide_no_shape)
{
    problem p = draw_shapes(draw_arc_row, 4, UNSUPERVISED, 6);
    for (size_t i = 0; i < p.x->size1; i += 5)
        gsl_matrix_set(p.x, i, 2 + i % 2, NAN);
    assert_class_count(&p, 2, 0.002);
}
END_TEST

START_TEST(heavy_tails_are_no_clusters)
{
    problem p = draw_shapes(draw_heavy_tailed_row, 2, UNSUPERVISED, (unsigned)_i);
    assert_class_count(&p, 2, 0.02);
}
END_TEST

/* The third column is clipped at a limit, or is zero in a third of the rows and far from it in the
 * rest. */
START_TEST(point_masses_are_not_clusters)
{
    const blob groups[] = {{500, 0, 0, 0, 1, 1}, {500, 1, 9, 0, 1, 1}};
    problem p =
        _i / 2 ? draw_shapes(draw_arc_row, 3, UNSUPERVISED, 7) : BLOBS(groups, 3, UNSUPERVISED, 7);
    for (size_t i = 0; i < p.x->size1; i++) {
        double *cell = gsl_matrix_ptr(p.x, i, 2);
        *cell = _i % 2 ? fmin(*cell, 0.8) : i % 3 ? 10 + *cell : 0;
    }
    assert_class_count(&p, 2, 0.005);
}
END_TEST

START_TEST(a_point_mass_that_differs_elsewhere_is_a_cluster)
{
    const blob groups[] = {{300, 0, 0, 0, 1, 0}, {300, 1, 8, 6, 1, 1}};
    problem p = BLOBS(groups, 2, UNSUPERVISED, 8);
    assert_class_count(&p, 2, 0);
}
END_TEST

/* The best possible errors are Φ(−1.5) = 6.7% and (2/π) arctan(1/8) = 7.9%. */
START_TEST(overlapping_and_crossing_gaussians_stay_apart)
{
    const blob pairs[][2] = {{{1000, 0, 0, 0, 1, 1}, {1000, 1, 3, 0, 1, 1}},
                             {{1000, 0, 0, 0, 8, 1}, {1000, 1, 0, 0, 1, 8}}};
    problem p = blobs_draw(pairs[_i], 2, 2, UNSUPERVISED, 9);
    ck_assert_uint_eq(assert_class_count(&p, 2, 0.1), 2);
}
END_TEST

START_TEST(a_named_family_keeps_one_gaussian_in_a_cluster)
{
    problem p = draw_shapes(draw_arc_row, 2, UNSUPERVISED, 1);
    p.options.clusters = (smx_range){2, 2};
    p.options.plain = _i == 0;
    p.options.families = _i == 0 ? 0 : SMX_ALL_FAMILIES;
    ck_assert_uint_eq(assert_class_count(&p, 2, 1), 2);
}
END_TEST

START_TEST(components_can_be_fixed)
{
    problem p = draw_shapes(draw_arc_row, 2, UNSUPERVISED, 1);
    p.options.components = (smx_range){12, 12};
    p.options.clusters = (smx_range){2 * (size_t)_i, 2 * (size_t)_i};
    ck_assert_uint_eq(assert_class_count(&p, 2, 0.002), 12);
}
END_TEST

START_TEST(components_must_suit_the_clusters)
{
    problem p = draw_shapes(draw_arc_row, 2, UNSUPERVISED, 1);
    p.options.clusters = (smx_range){3, 3};
    p.options.components = _i ? (smx_range){4, 6} : (smx_range){1, 2};
    p.options.plain = _i;
    smx_model *model;
    ck_assert_int_eq(smx_fit(&p.data, &p.options, &model, nullptr, nullptr), SMX_BAD_ARGUMENT);
    problem_free(&p);
}
END_TEST

START_TEST(noise_stays_a_separate_class)
{
    problem p = draw_shapes(draw_arc_row, 2, UNSUPERVISED, 10);
    for (size_t i = 0; i < p.x->size1; i += 20) {
        gsl_matrix_set(p.x, i, 0, gsl_ran_flat(p.rng, -3, 4));
        gsl_matrix_set(p.x, i, 1, gsl_ran_flat(p.rng, -3, 3));
    }
    p.options.noise = true;
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classes, 3);
    ck_assert_double_eq_tol(model->noise_weight, 0.05, 0.015);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(threads_change_no_bit)
{
    problem p = draw_shapes(draw_spiral_row, 2, _i ? MIXED : UNSUPERVISED, 11);
    smx_model *models[2];
    for (size_t i = 0; i < 2; i++) {
        p.options.threads = 1 + 2 * i;
        models[i] = problem_fit(&p);
    }
    const size_t count = models[0]->components;
    ck_assert_uint_eq(models[1]->components, count);
    ck_assert_mem_eq(models[0]->means, models[1]->means, 2 * count * sizeof(double));
    ck_assert_mem_eq(models[0]->component_class, models[1]->component_class,
                     count * sizeof(size_t));
    smx_model_free(models[0]);
    smx_model_free(models[1]);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shapes");
    TCase *tests = tcase_create("shapes");

    tcase_add_loop_test(tests, shapes_are_counted, 0, SHAPES);
    tcase_add_loop_test(tests, a_given_number_counts_shapes, 0, SHAPES);
    tcase_add_loop_test(tests, a_given_number_parts_shapes_at_a_neck, 0, 3);
    tcase_add_loop_test(tests, one_label_spreads_over_its_shape, 0, SHAPES);
    tcase_add_test(tests, spreading_reports_its_own_error);
    tcase_add_test(tests, labels_overrule_shapes);
    tcase_add_test(tests, noise_columns_and_missing_cells_hide_no_shape);
    tcase_add_loop_test(tests, heavy_tails_are_no_clusters, 0, 3);
    tcase_add_loop_test(tests, point_masses_are_not_clusters, 0, 4);
    tcase_add_test(tests, a_point_mass_that_differs_elsewhere_is_a_cluster);
    tcase_add_loop_test(tests, overlapping_and_crossing_gaussians_stay_apart, 0, 2);
    tcase_add_loop_test(tests, a_named_family_keeps_one_gaussian_in_a_cluster, 0, 2);
    tcase_add_loop_test(tests, components_can_be_fixed, 0, 2);
    tcase_add_loop_test(tests, components_must_suit_the_clusters, 0, 2);
    tcase_add_test(tests, noise_stays_a_separate_class);
    tcase_add_loop_test(tests, threads_change_no_bit, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
