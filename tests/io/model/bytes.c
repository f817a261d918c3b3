/* Serialisation of models to and from memory. */
#include "io/tables.h"

#include <stdlib.h>

static char *serialise_example(size_t *size)
{
    smx_model *model;
    char *bytes;
    ck_assert_int_eq(smx_model_alloc(2, 2, 3, SMX_VVV, &model, nullptr), SMX_OK);
    model->means[3] = 0.1;
    ck_assert_int_eq(smx_model_save(model, "saved.json", nullptr), SMX_OK);
    ck_assert_int_eq(smx_model_to_bytes(model, &bytes, size, nullptr), SMX_OK);
    smx_model_free(model);
    return bytes;
}

START_TEST(serialised_bytes_equal_the_file_and_round_trip)
{
    size_t size;
    char *bytes = serialise_example(&size);
    const char *file = read_file("saved.json");
    ck_assert_str_eq(bytes, file);
    ck_assert_uint_eq(size, strlen(file));
    bytes[size] = 'x'; /* bytes beyond `size` must not be read */
    smx_model *model;
    ck_assert_int_eq(smx_model_from_bytes(bytes, size, &model, nullptr), SMX_OK);
    ck_assert_uint_eq(model->components, 3);
    ck_assert_double_eq(model->means[3], 0.1);
    smx_model_free(model);
    free(bytes);
}
END_TEST

START_TEST(every_truncation_is_rejected)
{
    size_t size, rejected_count = 0;
    char *bytes = serialise_example(&size);
    for (size_t length = 0; length < size - 1; length++) {
        smx_model *model;
        rejected_count +=
            smx_model_from_bytes(bytes, length, &model, nullptr) == SMX_BAD_DATA && !model;
    }
    ck_assert_uint_eq(rejected_count, size - 1);
    free(bytes);
}
END_TEST

START_TEST(an_invalid_model_is_not_serialised)
{
    smx_model *model;
    char *bytes;
    size_t size;
    ck_assert_int_eq(smx_model_alloc(1, 1, 1, SMX_VVV, &model, nullptr), SMX_OK);
    model->covariances[0] = -1;
    ck_assert_int_eq(smx_model_to_bytes(model, &bytes, &size, nullptr), SMX_BAD_DATA);
    ck_assert_ptr_null(bytes);
    smx_model_free(model);
}
END_TEST

/* The member's second covariance is omitted, and its third is not exactly symmetric. */
static const char compact_model[] =
    "{'format': 'semimix-model', 'version': 2, 'inputs': [{'name': 'a'}, {'name': 'b'}],"
    " 'features': ['a', 'b'], 'classes': ['c'], 'covariance': 'VVV', 'components':"
    " [{'class': 'c', 'weight': 1, 'mean': [0, 0], 'covariance': %s}],"
    " 'classifier': {'shares': [1], 'members': [{'exponent': 1, 'covariance': 'VVV', 'components':"
    " [{'class': 'c', 'weight': 0.25, 'mean': [0, 0]%s},"
    "  {'class': 'c', 'weight': 0.25, 'mean': [1, 0]},"
    "  {'class': 'c', 'weight': 0.5, 'mean': [0, 1], 'covariance': [[4, 1], [1.0000001, 5]]}]}]}}";

static smx_status load_compact(const char *primary_covariance, const char *member_covariance,
                               smx_model **model, smx_error *error)
{
    char text[1000];
    snprintf(text, sizeof text, compact_model, primary_covariance, member_covariance);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return smx_model_from_bytes(text, strlen(text), model, error);
}

START_TEST(member_covariances_are_written_compactly)
{
    static const double expected[] = {2, 0.125, 0.125, 3, 2, 0.125, 0.125, 3, 4, 1, 1.0000001, 5};
    smx_model *model, *copy;
    char *bytes;
    size_t size;
    ck_assert(load_compact("[[1, 0], [0, 1]]", ", 'covariance': [[2], [0.125, 3]]", &model,
                           nullptr) == SMX_OK);
    ck_assert(smx_model_to_bytes(model, &bytes, &size, nullptr) == SMX_OK);
    ck_assert_ptr_null(strstr(strstr(bytes, "0.125") + 1, "0.125"));
    ck_assert(smx_model_from_bytes(bytes, size, &copy, nullptr) == SMX_OK);
    ck_assert_mem_eq(copy->classifier.mixtures[0]->covariances, expected, sizeof expected);
    smx_model_free(model);
    smx_model_free(copy);
    free(bytes);
}
END_TEST

static const char *const invalid_compact_models[][3] = {
    {"[[1], [0, 1]]", ", 'covariance': [[2], [1, 3]]",
     "covariance[0] is an array of length 1; expected 2"},
    {"[[1, 0], [0, 1]]", "", "members[0].components[0].covariance is missing; expected 2 rows"},
    {"[[1, 0], [0, 1]]", ", 'covariance': [[2], [1]]",
     "covariance[1] is an array of length 1; expected 2"},
};

START_TEST(invalid_compact_covariances_are_rejected)
{
    smx_model *model;
    smx_error error;
    ck_assert(load_compact(invalid_compact_models[_i][0], invalid_compact_models[_i][1], &model,
                           &error) == SMX_BAD_DATA);
    ASSERT_CONTAINS(error.message, invalid_compact_models[_i][2]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bytes");
    TCase *tests = add_command_case(suite, "bytes");
    tcase_add_test(tests, serialised_bytes_equal_the_file_and_round_trip);
    tcase_add_test(tests, every_truncation_is_rejected);
    tcase_add_test(tests, an_invalid_model_is_not_serialised);
    tcase_add_test(tests, member_covariances_are_written_compactly);
    tcase_add_loop_test(tests, invalid_compact_covariances_are_rejected, 0,
                        COUNT(invalid_compact_models));
    return suite;
}
