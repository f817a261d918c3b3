/* ROC curves, calibration and the importance of columns. */
#include "analyse/two_class_model.h"

#include <gsl/gsl_randist.h>

constexpr size_t ROWS = 20000;
static double cells[2 * ROWS];
static int labels[ROWS];

/* Rows of the model's two classes, with means `distance` from 0, beside a column of noise. */
static void draw_rows(double distance)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_taus2);
    for (size_t i = 0; i < ROWS; i++) {
        labels[i] = (int)(i % 2);
        cells[2 * i] = (labels[i] ? distance : -distance) + gsl_ran_ugaussian(random);
        cells[2 * i + 1] = gsl_ran_ugaussian(random);
    }
    gsl_rng_free(random);
}

/* The AUC is the probability that a positive outranks a negative, with ties counting half. */
START_TEST(the_area_is_the_mann_whitney_statistic)
{
    constexpr size_t rows = 300;
    smx_error error;
    smx_model *model = create_two_class_model(2);
    draw_rows(0.5);
    for (size_t i = 0; i < rows; i++) {
        cells[2 * i] = round(2 * cells[2 * i]) / 2;
        cells[2 * i + 1] = 0;
        labels[i] = i % 7 == 0 ? SMX_UNLABELLED : i % 11 == 0 ? 2 : labels[i];
    }
    const gsl_matrix x = view_matrix(cells, rows, 2);
    smx_roc *roc;
    ASSERT_OK(smx_measure_roc(model, &(smx_data){.x = &x, .labels = labels, .classes = 3}, nullptr,
                              &roc, &error));
    for (int c = 0; c < 2; c++) {
        double concordant_pairs = 0, pairs = 0;
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; labels[i] == c && j < rows; j++)
                if (labels[j] != c && labels[j] != SMX_UNLABELLED) {
                    const double difference = (c ? 1 : -1) * (cells[2 * i] - cells[2 * j]);
                    concordant_pairs += difference > 0 ? 1 : difference == 0 ? 0.5 : 0;
                    pairs++;
                }
        const smx_roc_curve *curve = &roc->curves[c];
        ck_assert_double_eq_tol(curve->area, concordant_pairs / pairs, DOUBLE_TOLERANCE);
        ck_assert_double_eq(curve->points[curve->count - 1].false_rate, 1);
        ck_assert_double_eq(curve->points[curve->count - 1].true_rate, 1);
    }
    ck_assert_double_eq_tol(roc->mean_area, (roc->curves[0].area + roc->curves[1].area) / 2,
                            DOUBLE_TOLERANCE);
    smx_roc_free(roc);

    ASSERT_OK(smx_measure_roc(model, &(smx_data){.x = &x, .labels = (int[rows]){}, .classes = 1},
                              nullptr, &roc, &error));
    ck_assert_double_nan(roc->mean_area);
    smx_roc_free(roc);
    smx_model_free(model);
}
END_TEST

START_TEST(calibration_error_is_mean_absolute_bin_error)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    const gsl_matrix x = view_matrix((double[]){0.1, -0.1, 2, 3, 1}, 5, 1);
    const smx_data data = {.x = &x, .labels = (int[]){1, 1, 1, 1, SMX_UNLABELLED}, .classes = 2};
    smx_evaluation *result;
    ASSERT_OK(smx_evaluate(model, &data, nullptr, &result, &error));
    const double absolute_error = 2 * compute_right_posterior(0.1) - 1 + 2 -
                                  compute_right_posterior(2) - compute_right_posterior(3);
    ck_assert_double_eq_tol(result->calibration_error, absolute_error / 4, DOUBLE_TOLERANCE);
    ck_assert_uint_eq(result->reliability[5].rows, 2);
    ck_assert_double_eq(result->reliability[5].accuracy, 0.5);
    ck_assert_double_nan(result->reliability[8].probability);
    smx_evaluation_free(result);
    smx_model_free(model);
}
END_TEST

/* The true model has AUC Φ(√2) = 0.9214. Without the first column it predicts the prior. */
START_TEST(the_true_model_is_calibrated_and_needs_only_its_first_column)
{
    smx_error error;
    smx_model *model = create_two_class_model(2);
    draw_rows(1);
    const gsl_matrix x = view_matrix(cells, ROWS, 2);
    const smx_data data = {.x = &x, .labels = labels, .classes = 2};
    smx_evaluation *result;
    smx_roc *roc;
    smx_scores without[2];
    ASSERT_OK(smx_evaluate(model, &data, nullptr, &result, &error));
    ASSERT_OK(smx_measure_roc(model, &data, nullptr, &roc, &error));
    ASSERT_OK(smx_measure_importance(model, &data, nullptr, without, &error));
    ck_assert_double_lt(result->calibration_error, 0.012);
    ck_assert_double_eq_tol(roc->mean_area, 0.9214, 0.006);
    ck_assert_double_eq_tol(without[0].log_loss, log(2), DOUBLE_TOLERANCE);
    ck_assert_double_eq_tol(without[1].log_loss, smx_tally_scores(result->tally).log_loss,
                            DOUBLE_TOLERANCE);
    smx_roc_free(roc);
    smx_evaluation_free(result);
    smx_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("probabilities");
    TCase *tests = tcase_create("probabilities");
    tcase_add_test(tests, the_area_is_the_mann_whitney_statistic);
    tcase_add_test(tests, calibration_error_is_mean_absolute_bin_error);
    tcase_add_test(tests, the_true_model_is_calibrated_and_needs_only_its_first_column);
    suite_add_tcase(suite, tests);
    return suite;
}
