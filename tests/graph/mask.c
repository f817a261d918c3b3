/* Whole fits, in which the neighbour graph may or may not supply the mask. */
#include "base/random.h"
#include "support/suite.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

constexpr size_t CLASS_COUNT = 8;
constexpr size_t FEATURE_COUNT = 12;
constexpr size_t ROW_COUNT = 2400;

typedef struct table {
    smx_pool pool;
    gsl_matrix x;
    int *labels;
    smx_data data;
} table;

/* Row i has class i % CLASS_COUNT. A class is a closed curve, or if `is_gaussian` a round blob.
 * `seed` changes the rows but not the classes. */
static void draw_table(table *drawn, size_t row_count, bool is_gaussian, size_t labels_per_class,
                       uint64_t seed)
{
    *drawn = (table){};
    double *x = SMX_ALLOCATE(&drawn->pool, double, row_count *FEATURE_COUNT);
    drawn->labels = SMX_ALLOCATE(&drawn->pool, int, row_count);
    const gsl_rng *random = smx_random_create(&drawn->pool, seed);
    for (size_t i = 0; i < row_count; i++) {
        const size_t c = i % CLASS_COUNT;
        const double angle = is_gaussian ? 0 : 2 * M_PI * gsl_rng_uniform(random);
        for (size_t j = 0; j < FEATURE_COUNT; j++) {
            const double phase = (double)(smx_mix_seed(c, j) % 628) / 100;
            x[i * FEATURE_COUNT + j] =
                cos((double)(j % 4) * angle + phase) + gsl_ran_gaussian(random, 0.15);
        }
        drawn->labels[i] = i < labels_per_class * CLASS_COUNT ? (int)c : SMX_UNLABELLED;
    }
    drawn->x = gsl_matrix_view_array(x, row_count, FEATURE_COUNT).matrix;
    drawn->data = (smx_data){.x = &drawn->x,
                             .labels = labels_per_class > 0 ? drawn->labels : nullptr,
                             .classes = labels_per_class > 0 ? CLASS_COUNT : 0};
}

static smx_model *fit_table(const table *drawn, const smx_options *options, smx_graph_report *graph)
{
    smx_model *model;
    smx_report *report;
    smx_error error;
    ASSERT_OK(smx_fit(&drawn->data, options, &model, &report, &error));
    *graph = report->graph;
    smx_report_free(report);
    return model;
}

/* The error on new rows. A cluster stands for the class of the first row that it gets. */
static double compute_test_error(const smx_model *model, bool is_clustering)
{
    table test;
    draw_table(&test, ROW_COUNT, false, 0, 2);
    int predicted[ROW_COUNT];
    smx_predictor *predictor;
    smx_error error;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, &test.x, &(smx_predictions){.classes = predicted}, &error));
    size_t error_count = 0;
    for (size_t i = 0; i < ROW_COUNT; i++) {
        size_t c = is_clustering ? 0 : (size_t)predicted[i];
        while (is_clustering && c < CLASS_COUNT && predicted[c] != predicted[i])
            c++;
        error_count += c != i % CLASS_COUNT;
    }
    smx_predictor_free(predictor);
    smx_pool_free(&test.pool);
    return (double)error_count / ROW_COUNT;
}

/* With no labels and with one for each class. */
START_TEST(curves_are_learnt_from_the_graph_with_the_same_bytes_on_any_threads)
{
    table drawn;
    draw_table(&drawn, ROW_COUNT, false, (size_t)_i, 1);
    smx_options options = smx_default_options();
    smx_graph_report graph;
    options.threads = 1;
    if (_i == 0)
        options.clusters = (smx_range){CLASS_COUNT, CLASS_COUNT};
    smx_model *model = fit_table(&drawn, &options, &graph);
    ck_assert_int_eq(graph.reason, SMX_GRAPH_SEPARATED);
    ck_assert_uint_eq(model->classes, CLASS_COUNT);
    ck_assert_double_le(compute_test_error(model, _i == 0), 0.01);

    options.threads = 3;
    smx_model *threaded = fit_table(&drawn, &options, &graph);
    ck_assert_uint_eq(threaded->components, model->components);
    ck_assert(memcmp(threaded->means, model->means,
                     model->components * FEATURE_COUNT * sizeof(double)) == 0);
    smx_model_free(threaded);
    smx_model_free(model);
    smx_pool_free(&drawn.pool);
}
END_TEST

START_TEST(gaussian_clusters_do_not_use_the_graph)
{
    table drawn;
    draw_table(&drawn, ROW_COUNT / 2, true, 0, 1);
    smx_options options = smx_default_options();
    options.clusters = (smx_range){CLASS_COUNT, CLASS_COUNT};
    smx_graph_report graph;
    smx_model *model = fit_table(&drawn, &options, &graph);
    ck_assert_uint_eq(graph.rows, ROW_COUNT / 2);
    ck_assert_int_eq(graph.reason, SMX_GRAPH_UNUSED);
    ck_assert_uint_eq(model->components, CLASS_COUNT);
    smx_model_free(model);
    smx_pool_free(&drawn.pool);
}
END_TEST

START_TEST(the_option_overrides_the_choice)
{
    table drawn;
    draw_table(&drawn, 160, true, 3, 1);
    smx_options options = smx_default_options();
    smx_graph_report graph;
    options.graph = SMX_GRAPH_NEVER;
    smx_model_free(fit_table(&drawn, &options, &graph));
    ck_assert_uint_eq(graph.rows, 0);
    options.graph = SMX_GRAPH_ALWAYS;
    smx_model_free(fit_table(&drawn, &options, &graph));
    ck_assert_int_eq(graph.reason, SMX_GRAPH_REQUESTED);

    options.plain = true;
    smx_model *model;
    smx_error error;
    ck_assert_int_eq(smx_fit(&drawn.data, &options, &model, nullptr, &error), SMX_BAD_ARGUMENT);
    options.graph = SMX_GRAPH_AUTO;
    smx_model_free(fit_table(&drawn, &options, &graph));
    ck_assert_uint_eq(graph.rows, 0);
    smx_pool_free(&drawn.pool);
}
END_TEST

START_TEST(a_memory_limit_gives_the_graph_a_sample_and_the_mixture_all_rows)
{
    constexpr size_t row_count = 12000;
    table drawn;
    draw_table(&drawn, row_count, false, 1, 1);
    for (size_t i = 100; i < row_count; i += 7)
        gsl_matrix_set(&drawn.x, i, i % FEATURE_COUNT, NAN);
    smx_options options = smx_default_options();
    options.memory = 1 << 20;
    smx_graph_report graph;
    smx_model *model = fit_table(&drawn, &options, &graph);
    ck_assert_int_eq(graph.reason, SMX_GRAPH_SEPARATED);
    ck_assert_uint_lt(graph.rows, row_count);
    ck_assert_uint_eq(model->fit.rows, row_count);
    ck_assert_double_le(compute_test_error(model, false), 0.01);
    smx_model_free(model);
    smx_pool_free(&drawn.pool);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graph mask");
    TCase *tests = tcase_create("graph mask");
    tcase_set_timeout(tests, 30);
    tcase_add_loop_test(tests, curves_are_learnt_from_the_graph_with_the_same_bytes_on_any_threads,
                        0, 2);
    tcase_add_test(tests, gaussian_clusters_do_not_use_the_graph);
    tcase_add_test(tests, the_option_overrides_the_choice);
    tcase_add_test(tests, a_memory_limit_gives_the_graph_a_sample_and_the_mixture_all_rows);
    suite_add_tcase(suite, tests);
    return suite;
}
