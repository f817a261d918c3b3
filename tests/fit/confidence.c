/* A classifier's probabilities and stated error, where the labels do not represent the rows. */
#include "support/blobs.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

/* The mean probability of the predicted class, over the rows from `first` on. */
static double compute_mean_confidence(const smx_model *model, const gsl_matrix *x, size_t first)
{
    double *probabilities = calloc(x->size1, sizeof *probabilities), sum = 0;
    smx_predictor *predictor;
    smx_error error;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(
        smx_predict(predictor, x, &(smx_predictions){.probabilities = probabilities}, &error));
    for (size_t i = first; i < x->size1; i++)
        sum += probabilities[i];
    smx_predictor_free(predictor);
    free(probabilities);
    return sum / (double)(x->size1 - first);
}

START_TEST(a_distant_unlabelled_group_is_uncertain)
{
    const blob groups[] = {
        {200, 0, 0, 0, 1, 1}, {200, 1, 8, 0, 1, 1}, {_i % 2 ? 200 : 40, 0, 2, 30, 1, 1}};
    problem p = BLOBS(groups, _i < 2 ? 2 : 6, SUPERVISED, (unsigned)_i);
    keep_labels(&p, 10);
    smx_model *model = problem_fit(&p);
    ck_assert_double_lt(compute_mean_confidence(model, p.x, 400), 0.9);
    const gsl_matrix known = gsl_matrix_submatrix(p.x, 0, 0, 400, p.x->size2).matrix;
    ck_assert_double_gt(compute_mean_confidence(model, &known, 0), 0.9);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* Unit Gaussians at 0 and 2 with an exponent of 1/2. The second feature is the same in both. */
START_TEST(probabilities_beyond_the_support_follow_the_documented_formula)
{
    static const char file[] =
        "{\"format\": \"semimix-model\", \"version\": 3,"
        " \"inputs\": [{\"name\": \"x\"}, {\"name\": \"y\"}], \"features\": [\"x\", \"y\"],"
        " \"classes\": [\"a\", \"b\"], \"covariance\": \"VVI\", \"components\": ["
        "  {\"class\": \"a\", \"weight\": 0.5, \"mean\": [0, 0], \"covariance\": [1, 1]},"
        "  {\"class\": \"b\", \"weight\": 0.5, \"mean\": [2, 0], \"covariance\": [1, 1]}],"
        " \"classifier\": {\"shares\": [0.5, 0.5], \"min_log_density\": -5,"
        "  \"members\": [{\"exponent\": 0.5}]}}";
    smx_model *parsed, *model;
    smx_error error;
    char *bytes;
    size_t size;
    ASSERT_OK(smx_model_from_bytes(file, sizeof file - 1, &parsed, &error));
    ASSERT_OK(smx_model_to_bytes(parsed, &bytes, &size, &error));
    ASSERT_OK(smx_model_from_bytes(bytes, size, &model, &error));
    double row[] = {(double[]){3, 6, 20}[_i], 40};
    const double x = row[0], z = 0.5 * (2 * x - 2);
    const double density = (gsl_ran_ugaussian_pdf(x) + gsl_ran_ugaussian_pdf(x - 2)) / 2;
    const double odds = pow(1 + z / 8, 8 / (1 + fmax(-5 - log(density), 0) * 0.5 / 8));
    const gsl_matrix matrix = gsl_matrix_view_array(row, 1, 2).matrix;
    ck_assert_double_eq_tol(compute_mean_confidence(model, &matrix, 0), odds / (1 + odds), 1e-9);
    free(bytes);
    smx_model_free(model);
    smx_model_free(parsed);
}
END_TEST

/* The labels are half and half. The unlabelled rows are 80% of the second class, or also half. */
START_TEST(priors_follow_the_unlabelled_rows_only_if_those_differ)
{
    const bool is_shifted = _i % 2;
    const blob classes[] = {{200 + (is_shifted ? 200 : 500), 0, 0, 0, 1, 1},
                            {200 + (is_shifted ? 800 : 500), 1, 1.5, 0, 1, 1}};
    problem p = BLOBS(classes, 3, SUPERVISED, (unsigned)_i);
    keep_labels(&p, 200);
    smx_model *model = problem_fit(&p);
    ck_assert_double_eq_tol(model->classifier.shares[1], is_shifted ? 0.8 : 0.5, 0.1);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The labels are random, so the error on a new specimen is 50%. */
START_TEST(replicates_stay_in_one_fold)
{
    constexpr size_t ROW_COUNT = 200;
    const blob noise[] = {{ROW_COUNT / 2, 0, 0, 0, 1, 1}, {ROW_COUNT / 2, 1, 0, 0, 1, 1}};
    problem p = BLOBS(noise, 10, SUPERVISED, (unsigned)_i);
    uint64_t specimens[ROW_COUNT];
    for (size_t i = 0; i < ROW_COUNT; i++) {
        specimens[i] = i / 5;
        for (size_t j = 0; i % 5 > 0 && j < 10; j++)
            gsl_matrix_set(p.x, i, j,
                           gsl_matrix_get(p.x, i - i % 5, j) + gsl_ran_gaussian(p.rng, 0.1));
    }
    p.data.row_groups = specimens;
    smx_model *model = problem_fit(&p);
    ck_assert_double_lt(model->fit.error_interval[0], 0.5);
    ck_assert_double_gt(model->fit.error_interval[1], 0.5);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(classes_that_are_not_gaussian_give_no_new_class)
{
    problem p = problem_read(_i ? "vehicle" : "wdbc", SUPERVISED);
    keep_labels(&p, 20);
    p.options = smx_default_options();
    p.options.new_classes = (smx_range){0, 2};
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classes, p.data.classes);
    ck_assert_uint_gt(model->classifier.members, 0);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The classes overlap, so the fit often parts the rows along a direction that is only noise. */
START_TEST(one_label_per_class_does_not_give_certainty)
{
    const blob classes[] = {{300, 0, 0, 0, 1, 1}, {300, 1, 1, 1, 1, 1}};
    double excess = 0;
    for (unsigned seed = 0; seed < 8; seed++) {
        problem p = BLOBS(classes, 8, SUPERVISED, seed);
        keep_labels(&p, 1);
        smx_model *model = problem_fit(&p);
        excess += (compute_mean_confidence(model, p.x, 0) - 1 + compute_error_rate(model, &p)) / 8;
        smx_model_free(model);
        problem_free(&p);
    }
    ASSERT_SMALL(excess, 0.25);
}
END_TEST

/* 120 fits, with 3 to 20 labels per class, half of them semi-supervised. */
START_TEST(the_error_interval_covers_with_few_labels)
{
    size_t covered_count = 0;
    for (unsigned seed = 0; seed < 120; seed++) {
        const double gap = 0.8 + 0.4 * (seed % 5);
        const blob classes[] = {{150, 0, 0, 0, 1, 1}, {150, 1, gap, gap, 1, 1.3}};
        const blob many[] = {{1000, 0, 0, 0, 1, 1}, {1000, 1, gap, gap, 1, 1.3}};
        problem p = BLOBS(classes, 4, SUPERVISED, seed), test = BLOBS(many, 4, SUPERVISED, 1000);
        keep_labels(&p, (size_t[]){3, 5, 10, 20}[seed / 2 % 4]);
        p.options.labelled_only = seed % 2;
        smx_model *model = problem_fit(&p);
        const double actual = compute_error_rate(model, &test);
        covered_count +=
            model->fit.error_interval[0] <= actual && actual <= model->fit.error_interval[1];
        smx_model_free(model);
        problem_free(&test);
        problem_free(&p);
    }
    ck_assert_uint_ge(covered_count, 112); /* 93% */
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("confidence");
    TCase *tests = tcase_create("confidence");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, a_distant_unlabelled_group_is_uncertain, 0, 4);
    tcase_add_loop_test(tests, probabilities_beyond_the_support_follow_the_documented_formula, 0,
                        3);
    tcase_add_loop_test(tests, priors_follow_the_unlabelled_rows_only_if_those_differ, 0, 4);
    tcase_add_loop_test(tests, replicates_stay_in_one_fold, 0, 2);
    suite_add_tcase(suite, tests);
    TCase *heavy = tcase_create("heavy");
    tcase_set_tags(heavy, "heavy");
    tcase_set_timeout(heavy, 120);
    tcase_add_loop_test(heavy, classes_that_are_not_gaussian_give_no_new_class, 0, 2);
    tcase_add_test(heavy, one_label_per_class_does_not_give_certainty);
    tcase_add_test(heavy, the_error_interval_covers_with_few_labels);
    suite_add_tcase(suite, heavy);
    return suite;
}
