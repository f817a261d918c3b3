/* What cross-validation chooses when there are labels. */
#include "support/blobs.h"

#include <math.h>

#define SEEDS 3

/* Fits one table and scores the model on another, freeing both. */
static double compute_test_error(problem *training, problem *test)
{
    smx_model *model = problem_fit(training);
    const double error = compute_error_rate(model, test);
    smx_model_free(model);
    problem_free(training);
    problem_free(test);
    return error;
}

/* Squares of side 1 with a blob in each. A side of 2 squares is XOR. */
static problem draw_chequerboard(int side, int mode, unsigned seed)
{
    blob squares[25];
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            squares[row * side + column] = (blob){60, (row + column) % 2, column, row, 0.15, 0.15};
    return blobs_draw(squares, (size_t)side * (size_t)side, 2, mode, seed);
}

START_TEST(a_chequerboard_needs_no_option)
{
    const int side = 2 + _i / 2;
    problem training = draw_chequerboard(side, _i % 2 ? MIXED : SUPERVISED, 0);
    problem test = draw_chequerboard(side, SUPERVISED, 1);
    ASSERT_SMALL(compute_test_error(&training, &test), 0.03);
}
END_TEST

START_TEST(gaussian_classes_keep_one_component_each)
{
    const double apart = _i % 2 ? 2 : 10;
    const blob classes[] = {
        {500, 0, 0, 0, 1, 1}, {500, 1, apart, 0, 1, 2}, {500, 2, 0, apart, 2, 1}};
    problem p = BLOBS(classes, 3, SUPERVISED, (unsigned)_i);
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->components, 3);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(tiny_classes_train)
{
    const blob classes[] = {{1, 0, 0, 20, 1, 1}, {3, 1, 20, 0, 1, 1}, {50, 2, 0, 0, 1, 1}};
    problem training = BLOBS(classes, 5, SUPERVISED, (unsigned)_i);
    problem test = BLOBS(classes, 5, SUPERVISED, 100);
    ASSERT_SMALL(compute_test_error(&training, &test), 0);
}
END_TEST

START_TEST(more_features_than_rows_train)
{
    const blob few[] = {{15, 0, 0, 0, 1, 1}, {15, 1, 12, 12, 1, 1}};
    const blob many[] = {{200, 0, 0, 0, 1, 1}, {200, 1, 12, 12, 1, 1}};
    problem training = BLOBS(few, 200, SUPERVISED, (unsigned)_i);
    problem test = BLOBS(many, 200, SUPERVISED, 100);
    ASSERT_SMALL(compute_test_error(&training, &test), 0.01);
}
END_TEST

/* The means lie 4 standard deviations apart, so the Bayes error is Φ(−2) = 2.3%. */
START_TEST(unlabelled_rows_bring_few_labels_near_the_bayes_error)
{
    const blob classes[] = {{1000, 0, 0, 0, 1, 1}, {1000, 1, sqrt(8), sqrt(8), 1, 1}};
    problem training = BLOBS(classes, 6, SUPERVISED, (unsigned)_i);
    problem test = BLOBS(classes, 6, SUPERVISED, 100);
    keep_labels(&training, _i % 2 ? 1 : 5);
    ASSERT_SMALL(compute_test_error(&training, &test), 0.04);
}
END_TEST

/* The rows part along y, but the classes along x, so textbook EM is led to a guess. */
START_TEST(misleading_unlabelled_rows_get_little_weight)
{
    const blob corners[] = {
        {500, 0, 0, 0, 1, 1}, {500, 0, 0, 20, 1, 1}, {500, 1, 4, 0, 1, 1}, {500, 1, 4, 20, 1, 1}};
    problem training = BLOBS(corners, 2, SUPERVISED, (unsigned)_i);
    problem test = BLOBS(corners, 2, SUPERVISED, 100);
    for (size_t i = 0; i < 2000; i++) /* each class is labelled mostly in a corner of its own */
        if (i % 500 >= (i < 500 || i >= 1500 ? 16 : 4))
            training.labels[i] = SMX_UNLABELLED;
    training.options.per_class = 1;
    ASSERT_SMALL(compute_test_error(&training, &test), 0.08);
}
END_TEST

START_TEST(gaussian_classes_give_no_new_class)
{
    problem p = problem_draw((problem_spec){.mode = MIXED, .rows = 600, .seed = (unsigned)_i});
    p.options = smx_default_options();
    p.options.new_classes = (smx_range){0, 2};
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classes, 3);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The classes are 98 to 2 with one covariance, so the textbook tied fit is the right one. */
START_TEST(unlabelled_rows_decide_the_priors)
{
    const blob classes[] = {{4900, 0, 0, 0, 1, 1}, {100, 1, sqrt(4.5), sqrt(4.5), 1, 1}};
    problem p = BLOBS(classes, 4, SUPERVISED, (unsigned)_i);
    problem test = BLOBS(classes, 4, SUPERVISED, 100);
    keep_labels(&p, 10);
    problem textbook = p;
    textbook.options.plain = true;
    textbook.options.families = SMX_FAMILY(SMX_TIED);
    smx_model *textbook_model = problem_fit(&textbook);
    const double bayes_error = compute_error_rate(textbook_model, &test);
    smx_model_free(textbook_model);
    ASSERT_SMALL(compute_test_error(&p, &test), bayes_error + 0.01);
}
END_TEST

START_TEST(a_list_of_families_is_searched)
{
    const blob classes[] = {{15, 0, 0, 0, 1, 1}, {15, 1, 2, 2, 1, 1}};
    problem p = BLOBS(classes, 40, SUPERVISED, (unsigned)_i);
    p.options.families = SMX_ALL_FAMILIES;
    smx_model *model = problem_fit(&p);
    ck_assert(smx_family_is_diagonal(model->family));
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

static bool cancel(const smx_progress *progress, void *context)
{
    (void)progress, (void)context;
    return false;
}

START_TEST(a_cancelled_search_leaves_a_model)
{
    problem p = problem_read("iris", _i ? MIXED : SUPERVISED);
    p.options.plain = false;
    p.options.threads = 1;
    p.options.progress = cancel;
    smx_model *model;
    ck_assert_int_eq(smx_fit(&p.data, &p.options, &model, nullptr, nullptr), SMX_CANCELLED);
    ck_assert(model && !model->fit.converged);
    ASSERT_SMALL(compute_error_rate(model, &p), 0.1);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cross-validation");
    TCase *tests = tcase_create("cross-validation");
    tcase_add_loop_test(tests, a_chequerboard_needs_no_option, 0, 8);
    tcase_add_loop_test(tests, gaussian_classes_keep_one_component_each, 0, 4);
    tcase_add_loop_test(tests, tiny_classes_train, 0, SEEDS);
    tcase_add_loop_test(tests, more_features_than_rows_train, 0, SEEDS);
    tcase_add_loop_test(tests, unlabelled_rows_bring_few_labels_near_the_bayes_error, 0, 6);
    tcase_add_loop_test(tests, misleading_unlabelled_rows_get_little_weight, 0, SEEDS);
    tcase_add_loop_test(tests, gaussian_classes_give_no_new_class, 0, SEEDS);
    tcase_add_loop_test(tests, a_cancelled_search_leaves_a_model, 0, 2);
    tcase_add_loop_test(tests, unlabelled_rows_decide_the_priors, 0, SEEDS);
    tcase_add_loop_test(tests, a_list_of_families_is_searched, 0, SEEDS);
    suite_add_tcase(suite, tests);
    return suite;
}
