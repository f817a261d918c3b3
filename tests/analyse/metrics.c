/* Scores, against scikit-learn. */
#include "support/compare.h"

#include <float.h>
#include <math.h>

enum {
    ROWS = 60,
    CLASSES = 4,
    CELLS = ROWS * CLASSES,
    PAIRS = CLASSES * CLASSES
};

/* Tallies the stored predictions in two blocks, with each `merged` true classes made one. */
static smx_tally *load_fixture_tally(int merged)
{
    double classes[ROWS], posteriors[CELLS];
    int truth[ROWS];
    read_fixture_values("sklearn", "metrics", "truth", classes, ROWS);
    read_fixture_values("sklearn", "metrics", "posteriors", posteriors, CELLS);
    for (size_t i = 0; i < ROWS; i++)
        truth[i] = (int)classes[i] / merged;

    smx_error error;
    smx_tally *tally;
    ASSERT_OK(smx_tally_alloc((size_t)(CLASSES / merged), CLASSES, &tally, &error));
    for (size_t first = 0; first < ROWS; first += ROWS / 2) {
        const gsl_matrix block =
            gsl_matrix_view_array(posteriors + first * CLASSES, ROWS / 2, CLASSES).matrix;
        smx_tally_add(tally, truth + first, &block);
    }
    return tally;
}

static double compute_fixture_error(const char *prefix, const char *name, const double *actual,
                                    size_t count)
{
    double expected[PAIRS];
    read_fixture_values("sklearn", prefix, name, expected, count);
    return compute_max_relative_error(actual, expected, count);
}

START_TEST(scores_match_scikit_learn)
{
    smx_tally *tally = load_fixture_tally(1);
    const smx_scores s = smx_tally_scores(tally);
    const double scores[] = {s.error,    s.error_lower, s.error_upper,   s.balanced_accuracy,
                             s.log_loss, s.brier,       s.adjusted_rand, s.mutual_information};
    double counts[PAIRS], precision[CLASSES], recall[CLASSES];
    for (size_t pair = 0; pair < PAIRS; pair++)
        counts[pair] = (double)tally->counts[pair];
    for (size_t c = 0; c < CLASSES; c++) {
        precision[c] = smx_tally_precision(tally, c);
        recall[c] = smx_tally_recall(tally, c);
    }
    ASSERT_SMALL(compute_fixture_error("metrics", "scores", scores, 8), 1e-12);
    ASSERT_SMALL(compute_fixture_error("metrics", "confusion", counts, PAIRS), 0);
    ASSERT_SMALL(compute_fixture_error("metrics", "precision", precision, CLASSES), 1e-12);
    ASSERT_SMALL(compute_fixture_error("metrics", "recall", recall, CLASSES), 1e-12);
    smx_tally_free(tally);
}
END_TEST

START_TEST(partitions_of_different_sizes_match_scikit_learn)
{
    smx_tally *tally = load_fixture_tally(2);
    const smx_scores s = smx_tally_scores(tally);
    ASSERT_SMALL(compute_fixture_error("halved", "adjusted_rand", &s.adjusted_rand, 1), 1e-12);
    ASSERT_SMALL(compute_fixture_error("halved", "mutual_information", &s.mutual_information, 1),
                 1e-12);
    smx_tally_free(tally);
}
END_TEST

START_TEST(unlabelled_rows_are_skipped_and_unknown_classes_count_as_errors)
{
    const gsl_matrix posteriors = gsl_matrix_view_array((double[]){1, 0, 1, 0}, 2, 2).matrix;
    smx_error error;
    smx_tally *tally;
    ASSERT_OK(smx_tally_alloc(3, 2, &tally, &error));
    ck_assert_double_nan(smx_tally_scores(tally).error);
    smx_tally_add(tally, (const int[]){SMX_UNLABELLED, 2}, &posteriors);
    const smx_scores scores = smx_tally_scores(tally);
    ck_assert_uint_eq(tally->rows, 1);
    ck_assert_double_eq(scores.error, 1);
    ck_assert_double_eq(scores.brier, 2);
    ck_assert_double_eq_tol(scores.log_loss, -log(DBL_EPSILON), 1e-12);
    ck_assert_double_nan(smx_tally_precision(tally, 1));
    smx_tally_free(tally);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("metrics");
    TCase *tests = tcase_create("metrics");
    tcase_add_test(tests, scores_match_scikit_learn);
    tcase_add_test(tests, partitions_of_different_sizes_match_scikit_learn);
    tcase_add_test(tests, unlabelled_rows_are_skipped_and_unknown_classes_count_as_errors);
    suite_add_tcase(suite, tests);
    return suite;
}
