/* Scores and review lists, for rows in memory. */
#include "analyse/two_class_model.h"

#include <string.h>

static double cells[] = {-2, -0.5, 0.1, 3, 1, -0.2, 2, 0.7};
static const int labels[] = {1, 0, SMX_UNLABELLED, 1, 2, SMX_UNLABELLED, 0, SMX_UNLABELLED};
static const char *const names[] = {"right", "left", "other"};
constexpr size_t ROWS = 8;

static smx_status read_rows(void *, size_t first, size_t count, double *x, int *out, double *,
                            smx_error *)
{
    memcpy(x, cells + first, count * sizeof *x);
    memcpy(out, labels + first, count * sizeof *out);
    return SMX_OK;
}

START_TEST(labels_are_matched_by_name_from_a_matrix_or_a_source)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    const gsl_matrix x = view_matrix(cells, ROWS, 1);
    const smx_source source = {ROWS, 1, .has_labels = true, .read = read_rows};
    smx_data data = _i ? (smx_data){.source = &source} : (smx_data){.x = &x, .labels = labels};
    data.classes = 3;
    data.class_names = names;
    smx_evaluation *result;
    ASSERT_OK(smx_evaluate(model, &data, nullptr, &result, &error));
    ck_assert(!result->clusters);
    ck_assert_str_eq(result->labels[2], "other");
    const size_t counts[] = {1, 1, 1, 1, 0, 1};
    ck_assert_mem_eq(result->tally->counts, counts, sizeof counts);
    smx_evaluation_free(result);
    smx_model_free(model);
}
END_TEST

START_TEST(unnamed_classes_are_matched_by_index)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    const gsl_matrix x = view_matrix(cells, 2, 1);
    smx_evaluation *result;
    ASSERT_OK(smx_evaluate(model, &(smx_data){.x = &x, .labels = labels, .classes = 2}, nullptr,
                           &result, &error));
    ck_assert_double_eq_tol(
        smx_tally_scores(result->tally).log_loss,
        -log(compute_right_posterior(-2) * (1 - compute_right_posterior(-0.5))) / 2,
        DOUBLE_TOLERANCE);
    smx_evaluation_free(result);
    smx_model_free(model);
}
END_TEST

START_TEST(incompatible_data_is_rejected)
{
    smx_model *model = create_two_class_model(1);
    model->fit.rows = model->fit.labelled_rows = 10;
    const gsl_matrix x = view_matrix(cells, ROWS, 1), wide = view_matrix(cells, 4, 2);
    const smx_data mismatched = {
        .x = &x, .labels = labels, .classes = 3, .class_names = (const char *[]){"a", "b", "c"}};
    smx_evaluation *result;
    ck_assert_int_eq(smx_evaluate(model, &mismatched, nullptr, &result, nullptr), SMX_BAD_DATA);
    ck_assert_int_eq(smx_evaluate(model, &(smx_data){.x = &x, .labels = labels, .classes = 2},
                                  nullptr, &result, nullptr),
                     SMX_BAD_DATA);
    ck_assert_int_eq(smx_evaluate(model, &(smx_data){.x = &wide}, nullptr, &result, nullptr),
                     SMX_BAD_ARGUMENT);
    ck_assert_ptr_null(result);
    smx_model_free(model);
}
END_TEST

START_TEST(a_label_may_differ_in_case_or_form_from_one_class)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(1, 5, 5, SMX_FULL, &model, &error));
    ASSERT_OK(
        smx_model_set_names(model, nullptr, (const char *[]){"été", "1", "ab", "AB", "x"}, &error));
    const smx_data data = {.classes = 6,
                           .class_names = (const char *[]){"Été", "01", "Ab", "AB", "X", "x"}};
    smx_class_map *map;
    ASSERT_OK(smx_match_classes(model, &data, _i, &map, &error));
    const int expected[2][6] = {{0, 1, 5, 3, 6, 4}, {5, 6, 7, 3, 8, 4}};
    ck_assert_mem_eq(map->of_label, expected[_i], sizeof *expected);
    smx_class_map_free(map);
    smx_model_free(model);
}
END_TEST

START_TEST(review_lists_smallest_margins_and_least_probable_labels)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    const gsl_matrix x = view_matrix(cells, ROWS, 1);
    const smx_data data = {.x = &x, .labels = labels, .classes = 3, .class_names = names};
    smx_review *review;
    ASSERT_OK(smx_review_rows(model, &data, 2, nullptr, &review, &error));
    ck_assert(review->uncertain.count == 2 && review->uncertain.total == 3);
    ck_assert(review->uncertain.rows[0].row == 2 && review->uncertain.rows[1].row == 5);
    ck_assert_double_eq_tol(review->uncertain.rows[0].predicted_probability,
                            compute_right_posterior(0.1), DOUBLE_TOLERANCE);
    ck_assert(review->disputed.count == 2 && review->disputed.total == 3);
    ck_assert(review->disputed.rows[0].row == 4 && review->disputed.rows[1].row == 3);
    ck_assert_str_eq(review->classes->names[review->disputed.rows[0].other], "other");
    smx_review_free(review);
    smx_model_free(model);
}
END_TEST

START_TEST(new_priors_scale_the_posterior_odds)
{
    smx_error error;
    smx_model *model = create_two_class_model(1);
    const double priors[] = {1, 9};
    ck_assert_int_eq(smx_model_set_shares(model, (double[]){-1, 2}, nullptr), SMX_BAD_ARGUMENT);
    if (_i)
        ASSERT_OK(smx_model_set_shares(model, priors, &error));
    smx_predictor *predictor;
    ASSERT_OK(smx_predictor_alloc(model, _i ? nullptr : priors, 1, &predictor, &error));
    ck_assert_double_eq_tol(smx_class_share(model, 1), _i ? 0.9 : 0.5, DOUBLE_TOLERANCE);
    const gsl_matrix x = view_matrix((double[]){0.25}, 1, 1);
    double p;
    ASSERT_OK(smx_predict(predictor, &x, &(smx_predictions){.probabilities = &p}, &error));
    ck_assert_double_eq_tol(p / (1 - p), 9 * exp(0.5), DOUBLE_TOLERANCE);
    smx_predictor_free(predictor);
    smx_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("evaluate");
    TCase *tests = tcase_create("evaluate");
    tcase_add_loop_test(tests, labels_are_matched_by_name_from_a_matrix_or_a_source, 0, 2);
    tcase_add_test(tests, unnamed_classes_are_matched_by_index);
    tcase_add_test(tests, incompatible_data_is_rejected);
    tcase_add_loop_test(tests, a_label_may_differ_in_case_or_form_from_one_class, 0, 2);
    tcase_add_test(tests, review_lists_smallest_margins_and_least_probable_labels);
    tcase_add_loop_test(tests, new_priors_scale_the_posterior_odds, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
