/* The fourteen covariance families, against mclust. */
#include "support/compare.h"
#include "support/reference.h"

#include <stdio.h>

static smx_model *load_fixture_model(smx_family family, const char *method)
{
    char key[32];
    snprintf(key, sizeof key, "%s.%s", smx_family_code(family), method);
    return read_fixture_model("mclust", key, family);
}

/* Iris without its last 20 rows, as in the mclust fixtures. */
static problem read_unbalanced_iris(int mode, smx_family family, size_t steps)
{
    problem p = problem_read("iris", mode);
    p.x->size1 = 130;
    p.options.families = SMX_FAMILY(family);
    p.options.tolerance = 0;
    p.options.max_iterations = steps;
    return p;
}

START_TEST(the_m_step_matches_mclust)
{
    problem p = read_unbalanced_iris(SUPERVISED, (smx_family)_i, 200);
    smx_model *expected = load_fixture_model((smx_family)_i, "mstep");
    ASSERT_SMALL(compute_fit_error(&p, expected), 1e-6);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(the_solution_of_mclust_ssc_is_a_fixed_point)
{
    problem p = read_unbalanced_iris(MIXED, (smx_family)_i, 20);
    smx_model *expected = load_fixture_model((smx_family)_i, "ssc");
    p.options.init = expected;
    ASSERT_SMALL(compute_relative_error(reference_compute_log_likelihood(expected, &p.data, 1),
                                        expected->fit.log_likelihood),
                 DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_fit_error(&p, expected), 1e-6);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(parameter_counts_match_mclust)
{
    const size_t features[] = {4, 13}, components[] = {3, 7};
    const smx_family family = (smx_family)_i;
    double counts[2];
    read_fixture_values("mclust", smx_family_code(family), "parameters", counts, 2);
    for (size_t i = 0; i < 2; i++) {
        smx_error error;
        smx_model *model;
        ASSERT_OK(smx_model_alloc(features[i], 3, components[i], family, &model, &error));
        ck_assert_uint_eq(smx_model_parameters(model), (size_t)counts[i]);
        smx_model_free(model);
    }
}
END_TEST

START_TEST(objective_increases_in_every_mode)
{
    for (unsigned seed = 0; seed < 4 * MODE_COUNT; seed++) {
        problem p = problem_draw((problem_spec){.mode = (int)(seed % MODE_COUNT),
                                                .features = 1 + seed % 5,
                                                .missing = seed < 2 * MODE_COUNT ? 0 : 0.1,
                                                .seed = seed});
        p.options.plain = seed % 2;
        p.options.families = SMX_FAMILY(_i);
        ASSERT_SMALL(compute_em_invariant_error(&p, 20), DOUBLE_TOLERANCE);
        problem_free(&p);
    }
}
END_TEST

START_TEST(reported_likelihood_matches_reference)
{
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        problem p = problem_draw((problem_spec){.mode = mode, .features = 4, .missing = 0.05});
        p.options.families = SMX_FAMILY(_i);
        p.options.max_iterations = 3;
        smx_model *model = problem_fit(&p);
        ck_assert_int_eq(model->family, _i);
        ASSERT_SMALL(compute_relative_error(model->fit.log_likelihood,
                                            reference_compute_log_likelihood(model, &p.data, 1)),
                     DOUBLE_TOLERANCE);
        ASSERT_SMALL(compute_prediction_error(model, p.x), DOUBLE_TOLERANCE);
        smx_model_free(model);
        problem_free(&p);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("families");
    TCase *tests = tcase_create("families");
    tcase_add_loop_test(tests, the_m_step_matches_mclust, 0, SMX_FAMILY_COUNT);
    tcase_add_loop_test(tests, the_solution_of_mclust_ssc_is_a_fixed_point, 0, SMX_FAMILY_COUNT);
    tcase_add_loop_test(tests, parameter_counts_match_mclust, 0, SMX_FAMILY_COUNT);
    tcase_add_loop_test(tests, objective_increases_in_every_mode, 0, SMX_FAMILY_COUNT);
    tcase_add_loop_test(tests, reported_likelihood_matches_reference, 0, SMX_FAMILY_COUNT);
    suite_add_tcase(suite, tests);
    return suite;
}
