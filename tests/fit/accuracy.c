/* On the bundled tables, the defaults do as well as scikit-learn on average, and never far worse.
 */
#include "support/blobs.h"

/* From fixtures/peer_errors.py. The errors are those of logistic regression or shrunken LDA,
 * whichever is better on the table, with every 10th and every 2nd row labelled. The Rand index is
 * GaussianMixture's. */
static const struct {
    const char *name;
    double errors[2];
    double rand;
} peers[] = {
    {"iris", {0.037, 0.027}, 0.904},     {"wine", {0.044, 0.034}, 0.880},
    {"wdbc", {0.061, 0.046}, 0.774},     {"crabs", {0.250, 0.080}, 0.023},
    {"penguins", {0.023, 0.000}, 0.960}, {"vehicle", {0.286, 0.215}, 0.092},
};

constexpr size_t TABLE_COUNT = sizeof peers / sizeof *peers;

/* On one table. Each is about a standard error of the peer's figure on a table of this size. */
constexpr double MAX_ERROR_EXCESS = 0.025;
constexpr double MAX_RAND_DEFICIT = 0.05;

/* Scores the rows that have no label. */
static smx_scores fit_and_score(problem *p)
{
    p->options.plain = false;
    smx_model *model = problem_fit(p);
    gsl_matrix *posteriors = gsl_matrix_alloc(p->x->size1, model->classes);
    smx_predictor *predictor;
    smx_tally *tally;
    smx_error error;
    for (size_t i = 0; p->data.labels && i < p->x->size1; i++)
        p->true_labels[i] = p->labels[i] == SMX_UNLABELLED ? p->true_labels[i] : SMX_UNLABELLED;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, p->x, &(smx_predictions){.posteriors = posteriors}, &error));
    ASSERT_OK(smx_tally_alloc(model->classes, model->classes, &tally, &error));
    smx_tally_add(tally, p->true_labels, posteriors);
    const smx_scores scores = smx_tally_scores(tally);
    smx_tally_free(tally);
    smx_predictor_free(predictor);
    gsl_matrix_free(posteriors);
    smx_model_free(model);
    problem_free(p);
    return scores;
}

START_TEST(classes_are_found_as_well_as_by_the_better_peer)
{
    double actual_sum = 0, peer_sum = 0;
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        problem p = problem_read(peers[t].name, SUPERVISED);
        for (size_t i = 0; i < p.x->size1; i++)
            p.labels[i] = i % (_i ? 2 : 10) == 0 ? p.labels[i] : SMX_UNLABELLED;
        p.options.labelled_only = _i;
        const double error = fit_and_score(&p).error;
        ck_assert_msg(error <= peers[t].errors[_i] + MAX_ERROR_EXCESS, "%s has an error of %g",
                      peers[t].name, error);
        actual_sum += error;
        peer_sum += peers[t].errors[_i];
    }
    ASSERT_SMALL(actual_sum, peer_sum);
}
END_TEST

START_TEST(clusters_are_found_as_well_as_by_the_peer)
{
    double actual_sum = 0, peer_sum = 0;
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        problem p = problem_read(peers[t].name, SUPERVISED);
        p.options.clusters = (smx_range){p.data.classes, p.data.classes};
        problem_set_mode(&p, UNSUPERVISED);
        const double rand = fit_and_score(&p).adjusted_rand;
        ck_assert_msg(rand >= peers[t].rand - MAX_RAND_DEFICIT, "%s has a Rand index of %g",
                      peers[t].name, rand);
        actual_sum += rand;
        peer_sum += peers[t].rand;
    }
    ck_assert_double_ge(actual_sum, peer_sum);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("accuracy");
    TCase *tests = tcase_create("accuracy");
    tcase_add_loop_test(tests, classes_are_found_as_well_as_by_the_better_peer, 0, 2);
    tcase_add_test(tests, clusters_are_found_as_well_as_by_the_peer);
    suite_add_tcase(suite, tests);
    return suite;
}
