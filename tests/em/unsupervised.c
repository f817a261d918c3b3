/* No row is labelled. */
#include "support/compare.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

START_TEST(steps_match_scikit_learn)
{
    const smx_family family = core_families[_i % CORE_FAMILY_COUNT];
    problem p = problem_read("iris", UNSUPERVISED);
    smx_error error;
    smx_model *start;
    ASSERT_OK(smx_model_alloc(4, 3, 3, family, &start, &error));
    for (size_t k = 0; k < 3; k++)
        memcpy(start->means + 4 * k, gsl_matrix_ptr(p.x, 50 * k, 0), 4 * sizeof(double));
    p.options.init = start;
    p.options.tolerance = 0;
    p.options.max_iterations = _i < CORE_FAMILY_COUNT ? 1 : 20;

    char key[32];
    snprintf(key, sizeof key, "%s.%zu", smx_family_code(family), p.options.max_iterations);
    smx_model *expected = read_fixture_model("sklearn", key, family),
              *reference = reference_fit(&p);
    ASSERT_SMALL(compute_model_error(reference, expected), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_fit_error(&p, expected), DOUBLE_TOLERANCE);
    smx_model_free(reference);
    smx_model_free(expected);
    smx_model_free(start);
    problem_free(&p);
}
END_TEST

START_TEST(all_unlabelled_equals_null_labels)
{
    problem p = problem_draw((problem_spec){.mode = UNSUPERVISED, .family = _i});
    p.options.max_iterations = 5;
    smx_model *expected = reference_fit(&p);
    p.data.labels = p.labels;
    ASSERT_SMALL(compute_fit_error(&p, expected), DOUBLE_TOLERANCE);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(empty_component_is_reinitialised)
{
    problem p = problem_draw((problem_spec){.mode = UNSUPERVISED, .family = _i});
    p.true_model->means[0] = 1e6;
    p.options.max_iterations = 10;
    smx_error error;
    smx_model *model = problem_fit(&p);
    ASSERT_OK(smx_model_check(model, &error));
    ck_assert_uint_eq(model->components, 3);
    for (size_t k = 0; k < 3; k++)
        ck_assert_double_gt(model->weights[k], 1.0 / 401);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The best BIC that mclust's search finds, to two decimals. */
static const struct {
    const char *table;
    size_t clusters;
    double bic;
} published[] = {
    {"faithful", 3, 2314.32}, {"iris", 2, 561.73}, {"iris", 3, 562.55}, {"wine", 3, 6849.39}};

START_TEST(the_search_reaches_published_bics)
{
    problem p = problem_read(published[_i].table, UNSUPERVISED);
    p.options.families = SMX_ALL_FAMILIES;
    p.options.clusters = (smx_range){published[_i].clusters, published[_i].clusters};
    smx_model *model = problem_fit(&p);
    const double rows = (double)p.x->size1;
    const double bic = -2 * reference_compute_log_likelihood(model, &p.data, 1) +
                       (double)smx_model_parameters(model) * log(rows);
    ASSERT_SMALL(compute_relative_error(model->fit.bic, bic), DOUBLE_TOLERANCE);
    ck_assert_double_le(bic, published[_i].bic + 0.005);
    for (size_t k = 0; k < model->components; k++)
        ck_assert_double_gt(model->weights[k] * rows, (double)model->features + 1);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("unsupervised");
    TCase *tests = tcase_create("unsupervised");
    tcase_add_loop_test(tests, steps_match_scikit_learn, 0, 2 * CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, all_unlabelled_equals_null_labels, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, empty_component_is_reinitialised, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, the_search_reaches_published_bics, 0, 4);
    suite_add_tcase(suite, tests);
    return suite;
}
