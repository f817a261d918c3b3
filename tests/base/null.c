/* A public function that returns a status gives SMX_BAD_ARGUMENT if a required pointer is NULL. */
#include "tools/harness.h"

#define ASSERT_REJECTS_NULL(call)                                                                  \
    do {                                                                                           \
        error = (smx_error){};                                                                     \
        ck_assert_int_eq(call, SMX_BAD_ARGUMENT);                                                  \
        ASSERT_CONTAINS(error.message, "received NULL");                                           \
    } while (0)

START_TEST(null_is_a_bad_argument)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_alloc(1, 1, 1, SMX_VVV, &model, &error));
    gsl_matrix x = {1, 1, 1, (double[]){0}, nullptr, 0};
    const smx_data data = {.x = &x};
    smx_model *created = model;
    smx_predictor *predictor;
    smx_table *table;
    size_t count;

    ASSERT_REJECTS_NULL(smx_model_alloc(1, 1, 1, SMX_VVV, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_clone(nullptr, &created, &error));
    ASSERT_REJECTS_NULL(smx_model_clone(model, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_set_names(nullptr, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_fit(nullptr, nullptr, &created, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_fit(&data, nullptr, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_em_alloc(nullptr, nullptr, &(smx_em *){}, &error));
    ASSERT_REJECTS_NULL(smx_em_iterate(nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_em_model(nullptr, &created, &error));
    ASSERT_REJECTS_NULL(smx_tally_alloc(1, 1, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_merge_tree(model, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_plane_alloc(nullptr, nullptr, 0, &(smx_plane *){}, &error));
    ASSERT_REJECTS_NULL(smx_plane_place(nullptr, model, &x, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_check(nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_set_shares(model, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_save(nullptr, "m", &error));
    ASSERT_REJECTS_NULL(smx_model_save(model, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_load(nullptr, &created, &error));
    ASSERT_REJECTS_NULL(smx_model_load("m", nullptr, &error));
    ASSERT_REJECTS_NULL(smx_model_to_bytes(model, nullptr, &count, &error));
    ASSERT_REJECTS_NULL(smx_model_to_bytes(nullptr, &(char *){}, &count, &error));
    ASSERT_REJECTS_NULL(smx_model_from_bytes(nullptr, 1, &created, &error));
    ASSERT_REJECTS_NULL(smx_sampler_alloc(nullptr, 0, 0, &(smx_sampler *){}, &error));
    ASSERT_REJECTS_NULL(smx_sample(nullptr, &x, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_predictor_alloc(nullptr, nullptr, 1, &predictor, &error));
    ASSERT_REJECTS_NULL(smx_predictor_alloc(model, nullptr, 1, nullptr, &error));
    ASSERT_REJECTS_NULL(
        smx_predict_float(nullptr, &(gsl_matrix_float){}, &(smx_predictions){}, &error));
    ASSERT_REJECTS_NULL(smx_predict(nullptr, &x, &(smx_predictions){}, &error));
    ASSERT_REJECTS_NULL(smx_impute(nullptr, &x, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_encode(model, &x, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_match_classes(model, nullptr, true, &(smx_class_map *){}, &error));
    ASSERT_REJECTS_NULL(smx_evaluate(model, nullptr, nullptr, &(smx_evaluation *){}, &error));
    ASSERT_REJECTS_NULL(smx_measure_importance(model, &data, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_measure_roc(nullptr, &data, nullptr, &(smx_roc *){}, &error));
    ASSERT_REJECTS_NULL(smx_measure_separation(model, &data, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_review_rows(model, &data, 1, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(
        smx_bootstrap_clusters(nullptr, &data, nullptr, 1, &(smx_bootstrap *){}, &error));
    ASSERT_REJECTS_NULL(
        smx_run_experiment(nullptr, nullptr, nullptr, &(smx_experiment *){}, &error));
    ASSERT_REJECTS_NULL(
        smx_outlier_test_alloc(nullptr, 0.1, 0, 1, &(smx_outlier_test *){}, &error));
    ASSERT_REJECTS_NULL(smx_find_outliers(nullptr, &x, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_output_open("o", nullptr, &error));
    ASSERT_REJECTS_NULL(smx_put_rows(nullptr, 1, nullptr, nullptr, 1, &error));
    ASSERT_REJECTS_NULL(smx_table_load(nullptr, 1, nullptr, &table, &error));
    ASSERT_REJECTS_NULL(smx_table_load((const char *[]){nullptr}, 1, nullptr, &table, &error));
    ASSERT_REJECTS_NULL(smx_table_from_columns(nullptr, 1, 1, nullptr, &table, &error));
    ASSERT_REJECTS_NULL(smx_table_rows(nullptr, 0, 1, nullptr, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_reader_open("t", nullptr, 0, &(smx_reader *){}, &error));
    ASSERT_REJECTS_NULL(smx_reader_find(nullptr, "o", "a", &(const size_t *){}, &count, &error));
    ASSERT_REJECTS_NULL(smx_reader_visit(nullptr, nullptr, nullptr, &error));
    ASSERT_REJECTS_NULL(smx_reader_next(nullptr, &(smx_block){}, &error));

    ck_assert_ptr_null(created);
    ck_assert_int_eq(smx_model_check(nullptr, nullptr), SMX_BAD_ARGUMENT);
    smx_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("null");
    tcase_add_test(add_command_case(suite, "null"), null_is_a_bad_argument);
    return suite;
}
