/* Rows to label, decision rules, explanations and estimated priors. */
#include "analyse/two_class_model.h"
#include "support/blobs.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

/* Predicting "left" for a "right" row costs 9, so the threshold on P(right) is 1 / (1 + 9). */
START_TEST(costs_move_the_threshold)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    double cells[] = {0.91, 0.09, 0.89, 0.11, 0.2, 0.8};
    const gsl_matrix posteriors = view_matrix(cells, 3, 2);
    int classes[3];
    smx_decision_rule rule = {.costs = (double[]){0, 1, 9, 0}};
    ASSERT_OK(smx_decide(model, &rule, &posteriors, classes, nullptr, &error));
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(classes[i], i > 0);
    rule.coverage = 0.9;
    ck_assert_int_eq(smx_decide(model, &rule, &posteriors, classes, nullptr, &error), SMX_BAD_DATA);
    smx_model_free(model);
}
END_TEST

/* With means at ±(1, 0.5, 0), input j adds 2 × mean × x to the log odds. */
START_TEST(attributions_are_the_terms_of_the_log_odds)
{
    smx_error error;
    smx_model *model = create_two_class_model(3);
    model->means[1] = -0.5;
    model->means[4] = 0.5;
    double cells[] = {0.25, 2, 7, -1, 0.5, NAN};
    const gsl_matrix x = view_matrix(cells, 2, 3);
    smx_predictor *predictor;
    smx_attribution actual[4];
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(smx_explain(model, predictor, &x, (int[]){1, SMX_UNLABELLED}, 2, actual, &error));
    const smx_attribution expected[] = {{1, 2}, {0, 0.5}, {0, 2}, {0, 0}};
    for (size_t i = 0; i < 4; i++) {
        ck_assert_uint_eq(actual[i].input, expected[i].input);
        ck_assert_double_eq_tol(actual[i].log_odds, expected[i].log_odds, 1e-9);
    }
    smx_predictor_free(predictor);
    smx_model_free(model);
}
END_TEST

/* Row i has class i modulo `period`, capped at 1, and the distribution of the two-class model. */
static problem draw_rows(size_t row_count, size_t period, unsigned seed)
{
    problem p = problem_alloc(row_count, 2);
    gsl_rng_set(p.rng, seed);
    for (size_t i = 0; i < row_count; i++) {
        p.labels[i] = i % period > 0;
        gsl_matrix_set(p.x, i, 0, 2 * p.labels[i] - 1 + gsl_ran_ugaussian(p.rng));
        gsl_matrix_set(p.x, i, 1, gsl_ran_ugaussian(p.rng));
    }
    p.data.labels = p.labels;
    p.data.classes = 2;
    p.options = smx_default_options();
    p.options.threads = 1;
    return p;
}

START_TEST(shifted_priors_are_recovered)
{
    smx_error error;
    smx_model *model = create_two_class_model(2);
    problem p = draw_rows(5000, 10, 1);
    double priors[2];
    ASSERT_OK(smx_estimate_class_priors(model, &p.data, nullptr, priors, &error));
    ck_assert_double_eq_tol(priors[0], 0.1, 0.015);
    ck_assert_double_eq_tol(priors[1], 0.9, 0.015);
    problem_free(&p);
    smx_model_free(model);
}
END_TEST

constexpr size_t TEST_ROWS = 2000;

typedef struct decision_rates {
    double coverage, set_size, answered, error;
} decision_rates;

/* Averages over fits to `label_count` rows, each of which is saved and loaded again. */
static decision_rates simulate_rule(smx_decision_rule rule, size_t label_count, unsigned fit_count)
{
    static int classes[TEST_ROWS];
    static bool sets[2 * TEST_ROWS];
    static double cells[2 * TEST_ROWS];
    gsl_matrix posteriors = view_matrix(cells, TEST_ROWS, 2);
    decision_rates rates = {};
    for (unsigned seed = 1; seed <= fit_count; seed++) {
        smx_error error;
        problem train = draw_rows(label_count, 2, seed), test = draw_rows(TEST_ROWS, 2, ~seed);
        smx_model *fitted = problem_fit(&train), *model;
        smx_predictor *predictor;
        char *bytes;
        size_t size;
        ASSERT_OK(smx_model_to_bytes(fitted, &bytes, &size, &error));
        ASSERT_OK(smx_model_from_bytes(bytes, size, &model, &error));
        ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
        ASSERT_OK(
            smx_predict(predictor, test.x, &(smx_predictions){.posteriors = &posteriors}, &error));
        ASSERT_OK(smx_decide(model, &rule, &posteriors, classes, sets, &error));
        double answered_count = 0, error_count = 0;
        for (size_t i = 0; i < TEST_ROWS; i++) {
            rates.coverage +=
                sets[2 * i + (size_t)test.labels[i]] / (double)(TEST_ROWS * fit_count);
            rates.set_size += (sets[2 * i] + sets[2 * i + 1]) / (double)(TEST_ROWS * fit_count);
            answered_count += classes[i] != SMX_UNLABELLED;
            error_count += classes[i] == !test.labels[i];
        }
        rates.answered += answered_count / (double)(TEST_ROWS * fit_count);
        rates.error += error_count / fmax(answered_count, 1) / fit_count;
        free(bytes);
        smx_predictor_free(predictor);
        smx_model_free(model);
        smx_model_free(fitted);
        problem_free(&train);
        problem_free(&test);
    }
    return rates;
}

/* Under the true model, 95% coverage takes sets of 1.31 classes, and an error of 5% allows answers
 * for 60% of the rows. The margins of 0.01 are about three standard errors. */
START_TEST(coverage_and_error_bounds_hold_in_simulation)
{
    const decision_rates rates =
        simulate_rule((smx_decision_rule){.coverage = 0.95, .max_error = 0.05}, 200, 30);
    ck_assert_double_ge(rates.coverage, 0.95 - 0.01);
    ck_assert_double_le(rates.set_size, 1.45);
    ck_assert_double_le(rates.error, 0.05 + 0.01);
    ck_assert_double_ge(rates.answered, 0.45);
}
END_TEST

/* No bound from n labels is below 1 / (n + 1). */
START_TEST(too_few_labels_give_full_sets_and_no_answers)
{
    const decision_rates rates =
        simulate_rule((smx_decision_rule){.coverage = 0.95, .max_error = 0.05}, 12, 3);
    ck_assert_double_eq_tol(rates.set_size, 2, 1e-9);
    ck_assert_double_eq(rates.answered, 0);
}
END_TEST

/* Five rows at random would reach all five blobs in 1% of draws. */
START_TEST(selected_rows_reach_every_blob)
{
    static const blob blobs[] = {{400, 0, 0, 0, 1, 1},
                                 {200, 1, 12, 0, 1, 1},
                                 {100, 2, 0, 12, 1, 1},
                                 {60, 3, 12, 12, 1, 1},
                                 {40, 4, 24, 24, 1, 1}};
    smx_error error;
    problem p = BLOBS(blobs, 2, UNSUPERVISED, (unsigned)_i);
    size_t rows[5];
    ASSERT_OK(smx_select_rows(&p.data, 5, nullptr, rows, &error));
    unsigned reached = 0;
    for (size_t i = 0; i < 5; i++) {
        const blob *source = &blobs[p.true_labels[rows[i]]];
        reached |= 1U << source->true_label;
        ck_assert_double_lt(hypot(gsl_matrix_get(p.x, rows[i], 0) - source->x,
                                  gsl_matrix_get(p.x, rows[i], 1) - source->y),
                            1);
    }
    ck_assert_uint_eq(reached, 0b11111);
    ck_assert_int_eq(smx_select_rows(&p.data, 801, nullptr, rows, &error), SMX_BAD_ARGUMENT);
    problem_free(&p);
}
END_TEST

/* The model is most uncertain of blob 2, less so of blob 3, and certain of the distant blob 4. */
START_TEST(review_batch_is_varied_and_reaches_unlabelled_regions)
{
    static const blob blobs[] = {{200, 0, -3, 0, 0.5, 0.5},
                                 {200, 1, 3, 0, 0.5, 0.5},
                                 {40, 2, 0, 1, 0.01, 0.01},
                                 {40, 3, 0.2, -3, 0.01, 0.01},
                                 {40, 4, 15, 0, 0.5, 0.5}};
    smx_error error;
    smx_model *model = create_two_class_model(2);
    problem p = BLOBS(blobs, 2, SUPERVISED, (unsigned)_i);
    p.data.classes = 2;
    for (size_t i = 0; i < p.x->size1; i++)
        p.labels[i] = i < 400 && i % 40 == 0 ? p.true_labels[i] : SMX_UNLABELLED;
    smx_review *review;
    ASSERT_OK(smx_review_rows(model, &p.data, 3, nullptr, &review, &error));
    unsigned reached = 0;
    for (size_t i = 0; i < review->uncertain.count; i++)
        reached |= 1U << p.true_labels[review->uncertain.rows[i].row];
    ck_assert_uint_eq(reached, 0b11100);
    smx_review_free(review);
    problem_free(&p);
    smx_model_free(model);
}
END_TEST

/* With a prior of 0.02, "left" is predicted only below x = -1.95, but is the likelier below 0. */
START_TEST(rare_labels_are_judged_by_their_likelihood)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    ASSERT_OK(smx_model_set_shares(model, (double[]){0.02, 0.98}, &error));
    double cells[] = {-1, -0.1, 0.1, -1, -2.5};
    const gsl_matrix x = view_matrix(cells, 5, 1);
    const smx_data data = {.x = &x, .labels = (int[]){0, 0, 0, 1, 1}, .classes = 2};
    smx_review *review;
    ASSERT_OK(smx_review_rows(model, &data, 5, nullptr, &review, &error));
    ck_assert_uint_eq(review->disputed.count, 2);
    ck_assert_uint_eq(review->disputed.rows[0].row, 4);
    ck_assert_uint_eq(review->disputed.rows[1].row, 2);
    smx_review_free(review);
    smx_model_free(model);
}
END_TEST

/* Most labels lie near the boundary, where about 40% are misclassified. The Bayes error is 15.9%.
 */
START_TEST(stated_error_is_that_of_the_table)
{
    double mean_error = 0;
    for (unsigned seed = 1; seed <= 4; seed++) {
        problem p = draw_rows(1000, 2, seed);
        for (size_t i = 60; i < 1000; i++)
            p.labels[i] = fabs(gsl_matrix_get(p.x, i, 0)) < 0.3 ? p.labels[i] : SMX_UNLABELLED;
        p.options.per_class = 1;
        smx_model *model = problem_fit(&p);
        mean_error += model->fit.error / 4;
        smx_model_free(model);
        problem_free(&p);
    }
    ck_assert_double_eq_tol(mean_error, 0.159, 0.06);
}
END_TEST

/* A third of the positives are labelled, so they are 2/11 of the unlabelled rows and 1/4 of all.
 * A fit that takes them for negatives calls no row positive, and so has an error of 25%. */
START_TEST(one_labelled_class_is_fitted_against_the_rest)
{
    static const blob blobs[] = {{300, 0, 0, 0, 1, 1}, {450, 1, 5, 0, 1, 1}, {450, 1, 0, 5, 1, 1}};
    smx_error error;
    problem p = BLOBS(blobs, 2, SUPERVISED, (unsigned)_i);
    p.data.classes = 1;
    for (size_t i = 100; i < p.x->size1; i++)
        p.labels[i] = SMX_UNLABELLED;
    smx_model *fitted = problem_fit(&p), *model;
    char *bytes;
    size_t size;
    ASSERT_OK(smx_model_to_bytes(fitted, &bytes, &size, &error));
    ASSERT_OK(smx_model_from_bytes(bytes, size, &model, &error));
    ck_assert_str_eq(model->class_names[1], "other");
    ck_assert_uint_eq(model->fit.labelled_rows, 100);
    ck_assert_double_eq_tol(model->classifier.contamination, 2.0 / 11, 0.05);
    ck_assert_double_eq_tol(smx_class_share(model, 0), 0.25, 0.05);
    ck_assert_double_lt(compute_error_rate(model, &p), 0.1);
    free(bytes);
    smx_model_free(model);
    smx_model_free(fitted);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("decide");
    TCase *tests = tcase_create("decide");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, costs_move_the_threshold);
    tcase_add_test(tests, attributions_are_the_terms_of_the_log_odds);
    tcase_add_test(tests, shifted_priors_are_recovered);
    tcase_add_test(tests, coverage_and_error_bounds_hold_in_simulation);
    tcase_add_test(tests, too_few_labels_give_full_sets_and_no_answers);
    tcase_add_loop_test(tests, selected_rows_reach_every_blob, 1, 4);
    tcase_add_loop_test(tests, review_batch_is_varied_and_reaches_unlabelled_regions, 1, 4);
    tcase_add_test(tests, rare_labels_are_judged_by_their_likelihood);
    tcase_add_test(tests, stated_error_is_that_of_the_table);
    tcase_add_loop_test(tests, one_labelled_class_is_fitted_against_the_rest, 1, 4);
    suite_add_tcase(suite, tests);
    return suite;
}
