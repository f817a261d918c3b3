/* Fits to sparse rows, against the formulas of naive Bayes and of Nigam's EM. */
#include "support/suite.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t ROWS = 900;
constexpr size_t COLUMNS = 120;
constexpr size_t CLASSES = 3;
constexpr size_t DOCUMENT_WORDS = 25;
constexpr size_t LABELLED_ROWS = 9;

static struct {
    double counts[ROWS][COLUMNS];
    int classes[ROWS], labels[ROWS];
    size_t starts[ROWS + 1];
    uint32_t columns[ROWS * COLUMNS];
    double values[ROWS * COLUMNS];
    smx_sparse sparse;
} corpus;
static double posteriors[ROWS][CLASSES];
static smx_error error;

/* A word is uniform over its class's third of the columns with probability 0.4, and otherwise over
 * all of them. */
static void create_corpus(void)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    memset(&corpus, 0, sizeof corpus);
    for (size_t i = 0, count = 0; i < ROWS; corpus.starts[++i] = count) {
        corpus.classes[i] = (int)(i % CLASSES);
        corpus.labels[i] = i < LABELLED_ROWS ? corpus.classes[i] : SMX_UNLABELLED;
        for (size_t w = 0; w < DOCUMENT_WORDS; w++) {
            const size_t j = gsl_rng_uniform_int(random, COLUMNS);
            corpus.counts[i][gsl_rng_uniform(random) < 0.4 ? j - j % CLASSES + i % CLASSES : j]++;
        }
        for (uint32_t j = 0; j < COLUMNS; j++) {
            corpus.columns[count] = j;
            corpus.values[count] = corpus.counts[i][j];
            count += corpus.counts[i][j] > 0;
        }
    }
    corpus.sparse =
        (smx_sparse){ROWS, COLUMNS, corpus.starts, corpus.columns, corpus.values, nullptr};
    gsl_rng_free(random);
}

static smx_model *fit_corpus(const int *labels, const double *weights, const smx_options *options)
{
    const smx_data data = {.sparse = &corpus.sparse,
                           .labels = labels,
                           .weights = weights,
                           .classes = labels ? CLASSES : 0};
    smx_model *model;
    ASSERT_OK(smx_fit(&data, options, &model, nullptr, &error));
    return model;
}

/* Fills `posteriors`, and returns the fraction of rows whose class is wrong. If `are_clusters`, the
 * true class of a row is the one predicted for the first row of its class. */
static double predict_corpus(const smx_model *model, bool are_clusters)
{
    int classes[ROWS];
    gsl_matrix_view view = gsl_matrix_view_array(*posteriors, ROWS, CLASSES);
    smx_predictor *predictor;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 0, &predictor, &error));
    ASSERT_OK(smx_predict_sparse(predictor, &corpus.sparse, nullptr,
                                 &(smx_predictions){.classes = classes, .posteriors = &view.matrix},
                                 &error));
    smx_predictor_free(predictor);
    double error_count = 0;
    for (size_t i = 0; i < ROWS; i++)
        error_count += classes[i] != (are_clusters ? classes[i % CLASSES] : corpus.classes[i]);
    return error_count / ROWS;
}

typedef struct reference_model {
    double priors[CLASSES], probabilities[CLASSES][COLUMNS];
} reference_model;

static void compute_posteriors(const reference_model *model, size_t row, double result[CLASSES])
{
    double total = 0;
    for (size_t c = 0; c < CLASSES; c++) {
        result[c] = model->priors[c];
        for (size_t j = 0; j < COLUMNS; j++)
            result[c] *= pow(model->probabilities[c][j], corpus.counts[row][j]);
        total += result[c];
    }
    for (size_t c = 0; c < CLASSES; c++)
        result[c] /= total;
}

/* One EM step with Laplace's smoothing. Unlabelled rows are skipped if `previous` is NULL. */
static reference_model run_reference_step(const reference_model *previous, const int *labels,
                                          const double *weights)
{
    reference_model next = {};
    double total = 0, word_counts[CLASSES] = {};
    for (size_t i = 0; i < ROWS; i++) {
        double responsibilities[CLASSES] = {};
        if (labels[i] != SMX_UNLABELLED)
            responsibilities[labels[i]] = 1;
        else if (previous)
            compute_posteriors(previous, i, responsibilities);
        for (size_t c = 0; c < CLASSES; c++) {
            const double weight = weights[i] * responsibilities[c];
            total += weight;
            next.priors[c] += weight;
            word_counts[c] += weight * DOCUMENT_WORDS;
            for (size_t j = 0; j < COLUMNS; j++)
                next.probabilities[c][j] += weight * corpus.counts[i][j];
        }
    }
    for (size_t c = 0; c < CLASSES; c++) {
        next.priors[c] /= total;
        for (size_t j = 0; j < COLUMNS; j++)
            next.probabilities[c][j] = (next.probabilities[c][j] + 1) / (word_counts[c] + COLUMNS);
    }
    return next;
}

/* Case 0 has every label, and is naive Bayes. */
START_TEST(plain_fit_follows_the_formulas)
{
    constexpr size_t step_count = 3;
    const int *labels = _i == 0 ? corpus.classes : corpus.labels;
    double weights[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        weights[i] = 0.5 * (double)(1 + i % 4);
    reference_model expected = run_reference_step(nullptr, labels, weights);
    for (size_t step = 0; step < step_count; step++)
        expected = run_reference_step(&expected, labels, weights);

    smx_options options = smx_default_options();
    options.plain = true;
    options.tolerance = 0;
    options.max_iterations = step_count;
    smx_model *model = fit_corpus(labels, weights, &options);
    predict_corpus(model, false);
    double max_error = 0;
    for (size_t c = 0; c < CLASSES; c++)
        for (size_t j = 0; j < COLUMNS; j++)
            max_error = fmax(max_error, fabs(model->multinomials.shares[c * COLUMNS + j] -
                                             expected.probabilities[c][j]));
    for (size_t i = 0; i < ROWS; i++) {
        double row[CLASSES];
        compute_posteriors(&expected, i, row);
        for (size_t c = 0; c < CLASSES; c++)
            max_error = fmax(max_error, fabs(row[c] - posteriors[i][c]));
    }
    ck_assert_double_lt(max_error, 1e-10);
    smx_model_free(model);
}
END_TEST

START_TEST(unlabelled_documents_reduce_the_error)
{
    smx_options options = smx_default_options();
    options.per_class = (size_t)_i;
    smx_model *semi_supervised = fit_corpus(corpus.labels, nullptr, &options);
    options.labelled_only = true;
    smx_model *supervised = fit_corpus(corpus.labels, nullptr, &options);
    ck_assert_double_lt(predict_corpus(semi_supervised, false), 0.08);
    ck_assert_double_gt(predict_corpus(supervised, false), 0.16);
    smx_model_free(semi_supervised);
    smx_model_free(supervised);
}
END_TEST

START_TEST(clustering_finds_the_topics_and_their_terms)
{
    smx_model *model = fit_corpus(nullptr, nullptr, nullptr);
    ck_assert_uint_eq(model->classes, CLASSES);
    ck_assert_double_lt(predict_corpus(model, true), 0.08);
    size_t terms[SMX_TOP_TERM_COUNT];
    ck_assert_uint_eq(smx_find_top_terms(model, 0, terms), SMX_TOP_TERM_COUNT);
    for (size_t i = 1; i < SMX_TOP_TERM_COUNT; i++)
        ck_assert_uint_eq(terms[i] % CLASSES, terms[0] % CLASSES);
    smx_model_free(model);
}
END_TEST

/* Every row has the same columns, so only the signs tell the classes apart. */
START_TEST(negative_values_are_distinct_terms)
{
    for (size_t i = 0; i < ROWS; i++) {
        corpus.starts[i + 1] = 2 * i + 2;
        for (uint32_t j = 0; j < 2; j++) {
            corpus.columns[2 * i + j] = j;
            corpus.values[2 * i + j] = j == i % CLASSES ? -0.3 : 0.3;
        }
    }
    smx_model *model = fit_corpus(corpus.classes, nullptr, nullptr);
    ck_assert_double_eq(predict_corpus(model, false), 0);
    smx_model_free(model);
}
END_TEST

START_TEST(model_bytes_round_trip_and_do_not_depend_on_threads)
{
    smx_options options = smx_default_options();
    char *bytes[3];
    size_t size;
    for (size_t i = 0; i < 3; i++) {
        smx_model *model, *copy;
        options.threads = 1 + 2 * i;
        if (i < 2)
            model = fit_corpus(_i ? corpus.classes : corpus.labels, nullptr, &options);
        else
            ASSERT_OK(smx_model_from_bytes(bytes[0], size, &model, &error));
        ASSERT_OK(smx_model_clone(model, &copy, &error));
        smx_model_free(model);
        ASSERT_OK(smx_model_to_bytes(copy, &bytes[i], &size, &error));
        ck_assert(strcmp(bytes[i], bytes[0]) == 0);
        smx_model_free(copy);
    }
    for (size_t i = 0; i < 3; i++)
        free(bytes[i]);
}
END_TEST

START_TEST(invalid_rows_and_dense_operations_are_refused)
{
    smx_model *model = fit_corpus(corpus.classes, nullptr, nullptr), *other;
    smx_predictor *predictor;
    smx_sampler *sampler;
    gsl_matrix_view x = gsl_matrix_view_array((double[]){ROWS}, 1, 1);
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    const smx_predictions none = {};
    ck_assert_int_eq(smx_predict(predictor, &x.matrix, &none, &error), SMX_BAD_ARGUMENT);
    ck_assert_int_eq(smx_impute(predictor, &x.matrix, nullptr, nullptr, &error), SMX_BAD_ARGUMENT);
    ck_assert_int_eq(smx_predict_sparse(predictor, &corpus.sparse, &x.matrix, &none, &error),
                     SMX_BAD_ARGUMENT);
    ck_assert_int_eq(smx_sampler_alloc(model, SMX_ANY_CLASS, 1, &sampler, &error),
                     SMX_BAD_ARGUMENT);
    corpus.columns[corpus.starts[4]] = COLUMNS;
    ck_assert_int_eq(
        smx_fit(&(smx_data){.sparse = &corpus.sparse}, nullptr, &other, nullptr, &error),
        SMX_BAD_DATA);
    ck_assert_ptr_nonnull(strstr(error.message, "row 5 "));
    smx_predictor_free(predictor);
    smx_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("multinomial");
    TCase *tests = tcase_create("multinomial");
    tcase_add_checked_fixture(tests, create_corpus, nullptr);
    tcase_add_loop_test(tests, plain_fit_follows_the_formulas, 0, 2);
    tcase_add_loop_test(tests, unlabelled_documents_reduce_the_error, 1, 3);
    tcase_add_test(tests, clustering_finds_the_topics_and_their_terms);
    tcase_add_test(tests, negative_values_are_distinct_terms);
    tcase_add_loop_test(tests, model_bytes_round_trip_and_do_not_depend_on_threads, 0, 2);
    tcase_add_test(tests, invalid_rows_and_dense_operations_are_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
