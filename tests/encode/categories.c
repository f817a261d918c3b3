/* Categorical inputs: Gaussian indicators with labels, and multinomials without. */
#include "encode/shared.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t ROWS = 1200;
constexpr size_t ITEM_COUNT = 8;

static const char *const level_names[] = {"no", "maybe", "yes", "never given"};
static const double probabilities[2][3] = {{0.8, 0.1, 0.1}, {0.1, 0.2, 0.7}};

typedef struct survey {
    problem p;
    smx_levels levels[ITEM_COUNT + 1];
} survey;

/* Two classes in the ratio 2 : 1, with `numeric_count` numeric columns before the items. */
static void draw_survey(survey *s, size_t numeric_count, int mode)
{
    const blob classes[] = {{2 * ROWS / 3, 0, 0, 0, 1, 1}, {ROWS / 3, 1, 2, 0, 1, 1}};
    *s = (survey){.p = BLOBS(classes, numeric_count + ITEM_COUNT, mode, 0)};
    for (size_t j = numeric_count; j < numeric_count + ITEM_COUNT; j++) {
        s->levels[j] = (smx_levels){4, level_names};
        for (size_t i = 0; i < ROWS; i++) {
            const double u = gsl_rng_uniform(s->p.rng),
                         *row_values = probabilities[s->p.true_labels[i]];
            gsl_matrix_set(s->p.x, i, j,
                           (i + j) % 23 == 0
                               ? NAN
                               : (double)(u > row_values[0]) + (u > row_values[0] + row_values[1]));
        }
    }
    s->p.data.levels = s->levels;
}

static double compute_class_level_probability(const smx_model *model, size_t c, size_t input,
                                              size_t level)
{
    double sum = 0;
    for (size_t k = 0; k < model->components; k++)
        if (model->component_class[k] == c)
            sum += model->weights[k] * smx_input_share(model, k, input, level);
    return sum / smx_class_share(model, c);
}

START_TEST(categorical_data_is_fitted_in_every_mode)
{
    survey s;
    const size_t numeric_count = (size_t)_i / MODE_COUNT,
                 last_column = numeric_count + ITEM_COUNT - 1;
    draw_survey(&s, numeric_count, _i % MODE_COUNT);
    smx_model *model = problem_fit(&s.p);
    ck_assert_uint_eq(model->classes, 2);
    ck_assert_uint_eq(model->multinomials.levels,
                      _i % MODE_COUNT == UNSUPERVISED ? 3 * ITEM_COUNT : 0);
    ASSERT_SMALL(compute_error_rate(model, &s.p), 0.015);
    gsl_matrix *draws = draw_rows(model, 1, 4000);
    for (size_t level = 0; level < 4; level++) {
        const double expected = level < 3 ? probabilities[1][level] : 0;
        double drawn_count = 0;
        for (size_t i = 0; i < 4000; i++)
            drawn_count += gsl_matrix_get(draws, i, last_column) == (double)level;
        ck_assert_double_eq_tol(compute_class_level_probability(model, 1, last_column, level),
                                expected, 0.08);
        ck_assert_double_eq_tol(drawn_count / 4000,
                                compute_class_level_probability(model, 1, last_column, level),
                                0.03);
    }
    assert_reproducible(&s.p, model);
    gsl_matrix_free(draws);
    smx_model_free(model);
    problem_free(&s.p);
}
END_TEST

START_TEST(a_missing_level_is_imputed_and_an_unseen_one_is_missing)
{
    survey s;
    draw_survey(&s, 0, _i);
    smx_model *model = problem_fit(&s.p);
    double cells[3][ITEM_COUNT] = {
        {NAN, 2, 2, 2, 2, 2, 2, 1}, {3, 2, 2, 2, 2, 2, 2, 1}, {-0.5, 2, 2, 2, 2, 2, 2, 1}};
    gsl_matrix x = gsl_matrix_view_array(cells[0], 3, ITEM_COUNT).matrix;
    double *densities = compute_log_densities(model, &x);
    ck_assert(densities[1] == densities[0] && densities[2] == densities[0]);
    gsl_matrix *sd = impute_cells(model, &x);
    ck_assert(cells[0][0] == 2 && cells[1][0] == 3 && sd->data[1] == 0);
    ck_assert_double_eq_tol(sd->data[0], 1 - probabilities[1][2], 0.15);
    gsl_matrix_free(sd);
    free(densities);
    smx_model_free(model);
    problem_free(&s.p);
}
END_TEST

START_TEST(the_fit_is_invariant_to_level_order)
{
    survey s;
    draw_survey(&s, 1, _i);
    smx_model *model = problem_fit(&s.p);
    double *expected = compute_log_densities(model, s.p.x);
    s.levels[2].names = (const char *const[]){"never given", "yes", "maybe", "no"};
    for (size_t i = 0; i < ROWS; i++)
        gsl_matrix_set(s.p.x, i, 2, 3 - gsl_matrix_get(s.p.x, i, 2));
    smx_model *other = problem_fit(&s.p);
    double *actual = compute_log_densities(other, s.p.x);
    ck_assert_mem_eq(actual, expected, ROWS * sizeof *actual);
    smx_model_free(other);

    s.p.options.init = model; /* its levels are matched by name */
    s.p.options.tolerance = 0;
    s.p.options.max_iterations = 3;
    other = problem_fit(&s.p);
    ck_assert_str_eq(other->input_levels[2].names[0], "no");
    ck_assert_double_eq_tol(compute_class_level_probability(other, 0, 2, 0),
                            compute_class_level_probability(model, 0, 2, 0), 0.02);
    free(expected);
    free(actual);
    smx_model_free(model);
    smx_model_free(other);
    problem_free(&s.p);
}
END_TEST

/* With labels and no prior, each probability is a frequency, which determines the likelihood. */
START_TEST(plain_level_probabilities_equal_the_frequencies)
{
    survey s;
    draw_survey(&s, 0, SUPERVISED);
    s.p.options.plain = true;
    smx_model *model = problem_fit(&s.p);
    double likelihood = ROWS * (log(2.0 / 3) * 2 / 3 + log(1.0 / 3) / 3);
    for (size_t j = 0; j < ITEM_COUNT; j++) {
        double counts[2][3] = {};
        for (size_t i = 0; i < ROWS; i++)
            if (!isnan(gsl_matrix_get(s.p.x, i, j)))
                counts[s.p.true_labels[i]][(int)gsl_matrix_get(s.p.x, i, j)]++;
        for (size_t cell = 0; cell < 6; cell++) {
            const double *row_values = counts[cell / 3],
                         frequency =
                             row_values[cell % 3] / (row_values[0] + row_values[1] + row_values[2]);
            ASSERT_SMALL(
                compute_relative_error(smx_input_share(model, cell / 3, j, cell % 3), frequency),
                DOUBLE_TOLERANCE);
            likelihood += row_values[cell % 3] * log(frequency);
        }
    }
    ASSERT_SMALL(compute_relative_error(model->fit.log_likelihood, likelihood), DOUBLE_TOLERANCE);
    ck_assert_uint_eq(model->fit.parameters, 1 + 2 * ITEM_COUNT * 2);
    smx_model_free(model);
    problem_free(&s.p);
}
END_TEST

START_TEST(latent_classes_satisfy_the_em_invariants)
{
    survey s;
    draw_survey(&s, (size_t)_i % 2, UNSUPERVISED);
    s.p.options.plain = _i / 2 % 2;
    s.p.options.noise = _i / 4;
    s.p.options.clusters = (smx_range){3, 3};
    ASSERT_SMALL(compute_em_invariant_error(&s.p, 10), DOUBLE_TOLERANCE);
    problem_free(&s.p);
}
END_TEST

START_TEST(rare_levels_are_pooled_and_keep_their_own_probabilities)
{
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    problem p = problem_alloc(1000, 1);
    p.options.clusters = (smx_range){1, 1};
    p.data.levels = &(smx_levels){5, names};
    for (size_t i = 0; i < 1000; i++)
        p.x->data[i] = i < 600 ? 0 : i < 994 ? 1 : i < 997 ? 2 : i < 999 ? 3 : 4;
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->multinomials.levels, 3);
    double *densities = compute_log_densities(model, p.x);
    ASSERT_SMALL(compute_relative_error(densities[0], log(0.6)), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(densities[998], log(0.002)), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(smx_input_share(model, 0, 0, 2), 0.003), DOUBLE_TOLERANCE);
    free(densities);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(binary_columns_do_not_define_the_clusters)
{
    const blob groups[] = {{300, 0, 0, 0, 1, 1}, {300, 1, 8, 0, 1, 1}};
    problem p = BLOBS(groups, 6, UNSUPERVISED, (unsigned)_i);
    for (size_t i = 0; i < 600; i++) {
        const size_t region = gsl_rng_uniform_int(p.rng, 3 + (size_t)_i);
        for (size_t j = 0; j < 3; j++)
            gsl_matrix_set(p.x, i, 2 + j, j == region);
        gsl_matrix_set(p.x, i, 5, 1 + (double)gsl_rng_uniform_int(p.rng, 2));
    }
    smx_model *model = problem_fit(&p);
    ck_assert(model->components == 2 && model->features == 2 &&
              model->multinomials.categories == 2);
    ASSERT_SMALL(compute_error_rate(model, &p), 0.002);
    double mean, deviation;
    smx_input_moments(model, 0, 5, &mean, &deviation);
    ck_assert_double_eq_tol(mean, 1.5, 0.1);
    gsl_matrix *draws = draw_rows(model, SMX_ANY_CLASS, 200);
    for (const double *row = draws->data; row < draws->data + draws->size1 * 6; row += 6)
        ck_assert(row[2] + row[3] + row[4] <= 1 && (row[5] == 1 || row[5] == 2));
    assert_reproducible(&p, model);
    gsl_matrix_free(draws);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(a_profile_has_the_means_of_items_that_are_not_coded_0_and_1)
{
    const double low = _i ? -1 : 1, high = _i ? 1 : 2;
    problem p = problem_alloc(100, 1);
    p.options = smx_default_options();
    p.options.clusters = (smx_range){1, 1};
    for (size_t i = 0; i < 100; i++)
        p.x->data[i] = i < 30 ? low : high;
    smx_model *model = problem_fit(&p);
    smx_error error;
    smx_profile *profile;
    ASSERT_OK(smx_profile_alloc(model, &p.data, nullptr, &profile, &error));
    ck_assert_int_eq(smx_input_kind_of(model, 0), SMX_INPUT_FLAG);
    ck_assert_double_eq_tol(smx_profile_mean(profile, 0, 0, 0), 0.3 * low + 0.7 * high, 1e-9);
    smx_profile_free(profile);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

START_TEST(an_invalid_level_code_is_rejected)
{
    survey s;
    smx_error error;
    smx_model *model;
    draw_survey(&s, 0, SUPERVISED);
    gsl_matrix_set(s.p.x, 6, 1, (double[]){4, -1, 0.5, INFINITY}[_i]);
    ck_assert_int_eq(smx_fit(&s.p.data, nullptr, &model, nullptr, &error), SMX_BAD_DATA);
    ck_assert_ptr_nonnull(strstr(error.message, "row 7"));
    problem_free(&s.p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("categories");
    TCase *tests = tcase_create("categories");
    tcase_add_loop_test(tests, a_missing_level_is_imputed_and_an_unseen_one_is_missing, 0, 2);
    tcase_add_loop_test(tests, the_fit_is_invariant_to_level_order, 0, 2);
    tcase_add_test(tests, plain_level_probabilities_equal_the_frequencies);
    tcase_add_loop_test(tests, latent_classes_satisfy_the_em_invariants, 0, 8);
    tcase_add_test(tests, rare_levels_are_pooled_and_keep_their_own_probabilities);
    tcase_add_loop_test(tests, binary_columns_do_not_define_the_clusters, 0, 2);
    tcase_add_loop_test(tests, an_invalid_level_code_is_rejected, 0, 4);
    tcase_add_loop_test(tests, a_profile_has_the_means_of_items_that_are_not_coded_0_and_1, 0, 2);
    suite_add_tcase(suite, tests);

    TCase *heavy = tcase_create("modes");
    tcase_set_tags(heavy, "heavy");
    tcase_add_loop_test(heavy, categorical_data_is_fitted_in_every_mode, 0, 2 * MODE_COUNT);
    suite_add_tcase(suite, heavy);
    return suite;
}
