/* A starting model is a start: the result is as good as a fresh fit's. */
#include "support/blobs.h"

#include <semimix/classes.h>
#include <stdlib.h>

static const blob three[] = {{150, 0, 0, 0, 1, 1}, {100, 1, 8, 0, 1, 1}, {50, 2, 0, 8, 1, 1}};

START_TEST(more_labels_bring_new_choices)
{
    problem p = problem_read("vehicle", SUPERVISED), few = problem_read("vehicle", SUPERVISED);
    p.options.plain = few.options.plain = false;
    few.options.labelled_only = true;
    keep_labels(&few, 3);
    smx_model *old = problem_fit(&few), *fresh = problem_fit(&p);
    p.options.init = old;
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(compute_error_rate(model, &p), compute_error_rate(fresh, &p) + 0.01);
    smx_model_free(model);
    smx_model_free(fresh);
    smx_model_free(old);
    problem_free(&few);
    problem_free(&p);
}
END_TEST

START_TEST(a_class_is_added_or_dropped)
{
    problem before = blobs_draw(three, _i % 2 ? 2 : 3, 2, SUPERVISED, 0);
    problem after = blobs_draw(three, _i % 2 ? 3 : 2, 2, _i < 2 ? SUPERVISED : MIXED, 1);
    smx_model *old = problem_fit(&before);
    after.options.init = old;
    smx_model *model = problem_fit(&after);
    ck_assert_uint_eq(model->classes, after.data.classes);
    ASSERT_SMALL(compute_error_rate(model, &after), 0.005);
    smx_model_free(model);
    smx_model_free(old);
    problem_free(&after);
    problem_free(&before);
}
END_TEST

START_TEST(a_class_that_only_unlabelled_rows_hold_is_kept)
{
    problem before = BLOBS(three, 2, SUPERVISED, 0), after = BLOBS(three, 2, MIXED, 1);
    for (size_t i = 250; i < 300; i++)
        after.labels[i] = SMX_UNLABELLED;
    after.data.classes = 2;
    smx_model *old = problem_fit(&before);
    after.options.init = old;
    smx_model *model = problem_fit(&after);
    ck_assert_uint_eq(model->classes, 3);
    /* The model's 300 rows are joined by the 50 that are labelled. */
    ck_assert_double_eq_tol(smx_class_share(model, 2), 50.0 / 350, 0.001);
    ASSERT_SMALL(compute_error_rate(model, &after), 0.005);
    smx_model_free(model);
    smx_model_free(old);
    problem_free(&after);
    problem_free(&before);
}
END_TEST

/* The old model cuts one blob in two and joins the others, which EM alone cannot undo. */
START_TEST(clusters_keep_their_number_and_names_but_not_a_bad_optimum)
{
    problem p = BLOBS(three, 2, UNSUPERVISED, 0);
    smx_model *old;
    smx_error error;
    ASSERT_OK(smx_model_alloc(2, 3, 3, SMX_DIAG, &old, &error));
    ASSERT_OK(smx_model_set_names(old, nullptr, (const char *[]){"rest", "left", "right"}, &error));
    const double means[] = {6, 3, -0.5, 0, 1.5, 0};
    for (size_t i = 0; i < 6; i++)
        old->means[i] = means[i];
    old->covariances[0] = old->covariances[1] = 16;
    p.options.init = old;
    smx_model *model = problem_fit(&p);
    int *classes = predict_classes(model, p.x);
    ASSERT_SMALL(compute_error_rate(model, &p), 0.005);
    ck_assert_str_eq(model->class_names[classes[0]], "left");
    ck_assert_str_eq(model->class_names[classes[150]], "rest");
    free(classes);
    smx_model_free(model);
    smx_model_free(old);
    problem_free(&p);
}
END_TEST

static bool cancel_soon(const smx_progress *progress, void *)
{
    return progress->searched < 30;
}

START_TEST(an_interrupted_search_is_run_again)
{
    blob clouds[15];
    for (int k = 0, row = 0; k < 15; k++, row = k / 5)
        clouds[k] = (blob){50, k, 10 * (k % 5), 10 * row, 1, 1};
    problem p = BLOBS(clouds, 2, UNSUPERVISED, 0);
    smx_options interrupted = p.options;
    interrupted.threads = 1;
    interrupted.progress = cancel_soon;
    smx_model *partial;
    ck_assert_int_eq(smx_fit(&p.data, &interrupted, &partial, nullptr, nullptr), SMX_CANCELLED);
    ck_assert_uint_lt(partial->classes, 15);
    p.options.init = partial;
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classes, 15);
    smx_model_free(model);
    smx_model_free(partial);
    problem_free(&p);
}
END_TEST

START_TEST(an_unlabelled_batch_does_not_harm_a_classifier)
{
    problem p = problem_read("vehicle", SUPERVISED);
    p.options.plain = false;
    smx_model *old = problem_fit(&p);
    problem batch = problem_read("vehicle", SUPERVISED);
    for (size_t i = 0; i < batch.x->size1; i++)
        batch.labels[i] = SMX_UNLABELLED;
    batch.data.classes = 0;
    batch.options = p.options;
    batch.options.init = old;
    smx_model *model = problem_fit(&batch);
    ASSERT_SMALL(compute_error_rate(model, &p), compute_error_rate(old, &p) + 0.005);
    smx_model_free(model);
    smx_model_free(old);
    problem_free(&batch);
    problem_free(&p);
}
END_TEST

static bool cancel_final_run(const smx_progress *progress, void *)
{
    return !progress->step;
}

START_TEST(a_resumed_classifier_equals_an_unbroken_one)
{
    problem p = problem_read("glass", _i ? MIXED : SUPERVISED);
    p.options.plain = false;
    smx_options interrupted = p.options;
    interrupted.progress = cancel_final_run;
    smx_model *expected = problem_fit(&p), *partial;
    ck_assert_int_eq(smx_fit(&p.data, &interrupted, &partial, nullptr, nullptr), SMX_CANCELLED);
    p.options.init = partial;
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classifier.members, expected->classifier.members);
    ASSERT_SMALL(compute_max_relative_error(model->classifier.exponents,
                                            expected->classifier.exponents, SMX_MOST_MEMBERS),
                 DOUBLE_TOLERANCE);
    ck_assert_double_eq(model->fit.error, expected->fit.error);
    ck_assert_double_eq_tol(compute_error_rate(model, &p), compute_error_rate(expected, &p), 0.005);
    smx_model_free(model);
    smx_model_free(partial);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("warm starts");
    TCase *tests = tcase_create("warm starts");
    tcase_add_test(tests, more_labels_bring_new_choices);
    tcase_add_loop_test(tests, a_class_is_added_or_dropped, 0, 4);
    tcase_add_test(tests, a_class_that_only_unlabelled_rows_hold_is_kept);
    tcase_add_test(tests, clusters_keep_their_number_and_names_but_not_a_bad_optimum);
    tcase_add_test(tests, an_interrupted_search_is_run_again);
    tcase_add_test(tests, an_unlabelled_batch_does_not_harm_a_classifier);
    tcase_add_loop_test(tests, a_resumed_classifier_equals_an_unbroken_one, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
