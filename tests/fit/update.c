/* An update agrees with a fit to all the rows. */
#include "support/blobs.h"

#include <math.h>
#include <semimix/classes.h>
#include <stdlib.h>
#include <string.h>

/* Every `step`-th row of a problem. `data` points at `x`, so it is filled in place. */
typedef struct batch {
    gsl_matrix x;
    int labels[200];
    smx_data data;
} batch;

static const smx_data *select_rows(const problem *p, size_t first, size_t step, size_t count,
                                   batch *rows)
{
    rows->x =
        (gsl_matrix){count, p->x->size2, step * p->x->tda, .data = p->x->data + first * p->x->tda};
    for (size_t i = 0; i < count; i++)
        rows->labels[i] = p->labels[first + i * step];
    rows->data = p->data;
    rows->data.x = &rows->x;
    rows->data.labels = p->data.labels ? rows->labels : nullptr;
    return &rows->data;
}

static smx_model *fit_rows(const smx_data *data, const smx_options *options)
{
    smx_model *model;
    smx_error error;
    ASSERT_OK(smx_fit(data, options, &model, nullptr, &error));
    return model;
}

static void update_in_place(smx_model **model, const smx_data *data, const smx_options *options)
{
    smx_model *updated;
    smx_error error;
    ASSERT_OK(smx_update(*model, data, options, &updated, &error));
    smx_model_free(*model);
    *model = updated;
}

/* The last batch is a single row. Odd cases have no `total_weight`, like the older formats. */
START_TEST(plain_updates_equal_the_closed_form)
{
    problem p = problem_read("iris", SUPERVISED);
    p.options.families = SMX_FAMILY(core_families[_i / 2]);
    batch rows;
    smx_error error;
    smx_model *expected = problem_fit(&p);
    smx_model *model = fit_rows(select_rows(&p, 0, 2, 75, &rows), &p.options);
    ASSERT_OK(smx_model_set_names(model, (const char *[]){"a", "b", "c", "d"}, nullptr, &error));
    model->total_weight *= _i % 2 == 0;
    update_in_place(&model, select_rows(&p, 1, 2, 74, &rows), nullptr);
    update_in_place(&model, select_rows(&p, 149, 1, 1, &rows), nullptr);
    ASSERT_SMALL(compute_model_error(model, expected), 1e-12);
    ck_assert_uint_eq(model->fit.rows, 150);
    ck_assert_str_eq(model->input_names[3], "d");
    ck_assert_double_eq_tol(model->fit.bic, expected->fit.bic, 1e-8);
    smx_model_free(model);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(decay_equals_a_lower_weight_on_the_earlier_rows)
{
    problem p = problem_read("iris", SUPERVISED);
    batch rows;
    smx_model *model = fit_rows(select_rows(&p, 0, 2, 75, &rows), &p.options);
    p.options.decay = 0.75;
    update_in_place(&model, select_rows(&p, 1, 2, 75, &rows), &p.options);
    for (size_t i = 0; i < 150; i += 2)
        p.weights[i] = 0.25;
    p.data.weights = p.weights;
    smx_model *expected = problem_fit(&p);
    ASSERT_SMALL(compute_model_error(model, expected), 1e-12);
    smx_model_free(model);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(ten_updates_are_as_accurate_as_a_fit)
{
    const blob blobs[] = {{700, 0, 0, 0, 1, 1}, {700, 1, 3.5, 0, 1, 1}, {600, 2, 0, 4, 1, 1}};
    problem p = BLOBS(blobs, 8, _i, 0), unseen = BLOBS(blobs, 8, _i, 1);
    batch rows;
    p.options.clusters = (smx_range){3, 3};
    smx_model *refitted = problem_fit(&p);
    smx_model *model = fit_rows(select_rows(&p, 0, 11, 181, &rows), &p.options);
    const double error_before = compute_error_rate(model, &unseen);
    for (size_t first = 1; first < 11; first++)
        update_in_place(&model, select_rows(&p, first, 11, 181, &rows), nullptr);
    ASSERT_SMALL(compute_error_rate(model, &unseen), error_before + 0.002);
    ASSERT_SMALL(compute_error_rate(model, &unseen), compute_error_rate(refitted, &unseen) + 0.02);
    smx_model_free(model);
    smx_model_free(refitted);
    problem_free(&unseen);
    problem_free(&p);
}
END_TEST

START_TEST(a_new_class_follows_the_others)
{
    const blob blobs[] = {{100, 0, 0, 0, 1, 1}, {100, 1, 8, 0, 1, 1}, {50, 2, 0, 8, 1, 1}};
    problem p = BLOBS(blobs, 2, SUPERVISED, 0);
    batch rows;
    select_rows(&p, 0, 1, 200, &rows);
    rows.data.classes = 2;
    smx_model *model = fit_rows(&rows.data, &p.options);
    const size_t row_count = _i ? 50 : 1;
    select_rows(&p, 200, 1, row_count, &rows);
    rows.data.labels = (int[50]){};
    rows.data.classes = 1;
    rows.data.class_names = (const char *[]){"added"};
    update_in_place(&model, &rows.data, nullptr);
    ck_assert_str_eq(model->class_names[2], "added");
    ck_assert_double_eq_tol(smx_class_share(model, 2),
                            (double)row_count / (200.0 + (double)row_count), 1e-6);
    ASSERT_SMALL(compute_error_rate(model, &p), _i ? 0.005 : 0.05);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

/* The third column is a category whose level "c" occurs only in the batch, and only in class 1. */
START_TEST(a_new_level_is_learnt)
{
    const blob blobs[] = {{200, 0, 0, 0, 1, 1}, {200, 1, 6, 0, 1, 1}};
    problem p = BLOBS(blobs, 3, _i ? SUPERVISED : UNSUPERVISED, 0);
    smx_levels levels[] = {{}, {}, {2, (const char *[]){"a", "b", "c"}}};
    for (size_t i = 0; i < 400; i++)
        gsl_matrix_set(p.x, i, 2, i % 2 && i >= 200 ? 2 : i % 8 < 2);
    p.data.levels = levels;
    p.options.clusters = (smx_range){2, 2};
    batch rows;
    smx_model *model = fit_rows(select_rows(&p, 0, 2, 200, &rows), &p.options);
    levels[2].count = 3;
    update_in_place(&model, select_rows(&p, 1, 2, 200, &rows), nullptr);
    ck_assert_str_eq(model->input_levels[2].names[2], "c");
    const gsl_matrix x = {2, 3, 3, .data = (double[]){6, 0, 0, NAN, NAN, 2}};
    int *classes = predict_classes(model, &x);
    ck_assert_int_eq(classes[1], classes[0]);
    double fraction = 0;
    for (size_t k = 0; k < model->components; k++)
        fraction += model->weights[k] * smx_input_share(model, k, 2, 2);
    ck_assert_double_eq_tol(fraction, 0.25, 0.01);
    free(classes);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_model_without_row_counts_is_refused)
{
    problem p = problem_draw((problem_spec){});
    smx_model *updated;
    smx_error error;
    ck_assert_int_eq(smx_update(p.true_model, &p.data, nullptr, &updated, &error), SMX_BAD_DATA);
    ck_assert_ptr_nonnull(strstr(error.message, "fit.rows is 0"));
    ck_assert_ptr_null(updated);
    p.options.decay = 1;
    ck_assert_int_eq(smx_update(p.true_model, &p.data, &p.options, &updated, &error),
                     SMX_BAD_ARGUMENT);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("updates");
    TCase *tests = tcase_create("updates");
    tcase_add_loop_test(tests, plain_updates_equal_the_closed_form, 0, 2 * CORE_FAMILY_COUNT);
    tcase_add_test(tests, decay_equals_a_lower_weight_on_the_earlier_rows);
    tcase_add_loop_test(tests, ten_updates_are_as_accurate_as_a_fit, 0, MODE_COUNT);
    tcase_add_loop_test(tests, a_new_class_follows_the_others, 0, 2);
    tcase_add_loop_test(tests, a_new_level_is_learnt, 0, 2);
    tcase_add_test(tests, a_model_without_row_counts_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
