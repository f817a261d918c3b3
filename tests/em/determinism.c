/* A model does not depend on the thread count, or on whether rows come from a matrix or a
 * source. */
#include "support/compare.h"

#include <string.h>

static smx_status read_rows(void *context, size_t first, size_t count, double *x, int *labels,
                            double *weights, smx_error *error)
{
    const smx_data *data = context;
    (void)error;
    memcpy(x, gsl_matrix_const_ptr(data->x, first, 0), count * data->x->size2 * sizeof *x);
    if (data->labels && labels)
        memcpy(labels, data->labels + first, count * sizeof *labels);
    if (data->weights && weights)
        memcpy(weights, data->weights + first, count * sizeof *weights);
    return SMX_OK;
}

static void assert_same_bytes(problem p)
{
    smx_data in_memory = p.data;
    const smx_source source = {
        p.x->size1, p.x->size2, p.data.labels != nullptr, p.data.weights != nullptr,
        read_rows,  &in_memory};
    const smx_data from_source = {.source = &source, .classes = p.data.classes};
    const struct {
        size_t threads;
        const smx_data *data;
    } configurations[] = {{2, &in_memory}, {7, &in_memory}, {3, &from_source}};

    p.options.threads = 1;
    smx_model *first = problem_fit(&p);
    for (size_t index = 0; index < sizeof configurations / sizeof *configurations; index++) {
        p.options.threads = configurations[index].threads;
        p.data = *configurations[index].data;
        smx_model *model = problem_fit(&p);
        ck_assert_msg(are_models_identical(model, first), "%zu threads on a %s are %g out",
                      p.options.threads, p.data.x ? "matrix" : "source",
                      compute_model_error(model, first));
        smx_model_free(model);
    }
    smx_model_free(first);
    problem_free(&p);
}

START_TEST(em_steps_are_deterministic)
{
    problem p =
        problem_draw((problem_spec){CASE(_i), .rows = 50021, .features = 5, .missing = 0.002});
    for (size_t i = 0; i < p.x->size1; i++)
        p.weights[i] = gsl_rng_uniform(p.rng);
    p.data.weights = _i % 2 ? p.weights : nullptr;
    p.options.max_iterations = 3;
    assert_same_bytes(p);
}
END_TEST

START_TEST(search_on_small_table_is_deterministic)
{
    problem p = problem_read("iris", _i);
    p.options = smx_default_options();
    assert_same_bytes(p);
}
END_TEST

START_TEST(search_on_large_table_is_deterministic)
{
    problem p = problem_draw((problem_spec){.mode = _i, .rows = 50021, .separation = 6});
    p.options = smx_default_options();
    p.options.families = SMX_FAMILY(SMX_FULL);
    if (_i == UNSUPERVISED)
        p.options.clusters = (smx_range){2, 3};
    assert_same_bytes(p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("determinism");
    TCase *tests = tcase_create("determinism");
    tcase_add_loop_test(tests, em_steps_are_deterministic, 0, CASE_COUNT);
    tcase_add_loop_test(tests, search_on_small_table_is_deterministic, 0, MODE_COUNT);
    tcase_add_loop_test(tests, search_on_large_table_is_deterministic, 0, MODE_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
