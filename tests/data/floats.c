/* Rows given as floats have the results of the same values as doubles. */
#include "support/compare.h"

#include <math.h>
#include <string.h>

constexpr size_t ROWS = 2003;
constexpr size_t WIDTH = 5;

/* The same rows as doubles in `p` and as floats in `data`, whose row stride has one padding
 * cell. */
typedef struct precision_pair {
    problem p;
    gsl_matrix_float *x;
    smx_data data;
} precision_pair;

static precision_pair draw_precision_pair(int mode)
{
    precision_pair pair = {problem_draw((problem_spec){
                               .mode = mode, .rows = ROWS, .features = WIDTH, .missing = 0.01}),
                           .x = gsl_matrix_float_calloc(ROWS, WIDTH + 1)};
    pair.x->size2 = WIDTH;
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < WIDTH; j++) {
            const float cell = j == 1 ? 7 : (float)gsl_matrix_get(pair.p.x, i, j);
            gsl_matrix_float_set(pair.x, i, j, cell);
            gsl_matrix_set(pair.p.x, i, j, cell);
        }
    pair.data = pair.p.data;
    pair.data.x = nullptr;
    pair.data.x_float = pair.x;
    pair.p.options = smx_default_options();
    pair.p.options.families = SMX_FAMILY(SMX_FULL);
    if (mode == UNSUPERVISED)
        pair.p.options.clusters = (smx_range){3, 3};
    return pair;
}

static void free_precision_pair(precision_pair *pair)
{
    gsl_matrix_float_free(pair->x);
    problem_free(&pair->p);
}

START_TEST(floats_and_doubles_give_identical_results)
{
    precision_pair pair = draw_precision_pair(_i % MODE_COUNT);
    pair.p.options.dimensions = _i < MODE_COUNT ? 0 : 2;
    smx_model *double_model = problem_fit(&pair.p), *float_model;
    ck_assert(smx_fit(&pair.data, &pair.p.options, &float_model, nullptr, nullptr) == SMX_OK);
    ck_assert(are_models_identical(float_model, double_model));

    smx_predictor *predictor;
    ck_assert(smx_predictor_alloc(double_model, nullptr, 2, &predictor, nullptr) == SMX_OK);
    static double results[2][2][ROWS];
    const smx_predictions out[] = {
        {.probabilities = results[0][0], .log_densities = results[0][1]},
        {.probabilities = results[1][0], .log_densities = results[1][1]}};
    ck_assert(smx_predict(predictor, pair.p.x, &out[0], nullptr) == SMX_OK);
    ck_assert(smx_predict_float(predictor, pair.x, &out[1], nullptr) == SMX_OK);
    ck_assert_mem_eq(results[0], results[1], sizeof *results);

    smx_error error;
    gsl_matrix_float_set(pair.x, 1999, 0, INFINITY);
    ck_assert(smx_predict_float(predictor, pair.x, &out[1], &error) == SMX_BAD_DATA);
    ck_assert_ptr_nonnull(strstr(error.message, "row 2000"));
    pair.x->size2++;
    ck_assert(smx_predict_float(predictor, pair.x, &out[1], nullptr) == SMX_BAD_ARGUMENT);
    smx_predictor_free(predictor);
    smx_model_free(float_model);
    smx_model_free(double_model);
    free_precision_pair(&pair);
}
END_TEST

START_TEST(rejects_both_x_and_x_float)
{
    precision_pair pair = draw_precision_pair(SUPERVISED);
    smx_model *model;
    pair.data.x = pair.p.x;
    ck_assert(smx_fit(&pair.data, nullptr, &model, nullptr, nullptr) == SMX_BAD_ARGUMENT);
    free_precision_pair(&pair);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("floats");
    TCase *tests = tcase_create("floats");
    tcase_add_loop_test(tests, floats_and_doubles_give_identical_results, 0, 2 * MODE_COUNT);
    tcase_add_test(tests, rejects_both_x_and_x_float);
    suite_add_tcase(suite, tests);
    return suite;
}
