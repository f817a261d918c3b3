/* Properties that hold with all, some or no labels. Most tests loop over each mode and core
 * family. */
#include "support/compare.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

START_TEST(one_and_twenty_steps_match_the_reference)
{
    problem p = problem_draw((problem_spec){CASE(_i)});
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    p.options.max_iterations = 20;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(several_components_in_a_class_match_the_reference)
{
    problem p = problem_draw((problem_spec){CASE(_i), .per_class = 2, .rows = 601});
    p.options.max_iterations = 20;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(row_weights_match_the_reference)
{
    problem p = problem_draw((problem_spec){CASE(_i)});
    for (size_t i = 0; i < p.x->size1; i++)
        p.weights[i] = i % 7 ? 3 * gsl_rng_uniform(p.rng) : 0;
    p.data.weights = p.weights;
    p.options.max_iterations = 20;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(integer_weights_equal_repeated_rows)
{
    problem p = problem_draw((problem_spec){CASE(_i), .rows = 400});
    for (size_t i = 0; i < 200; i++) {
        const size_t copied = i % 90;
        memcpy(gsl_matrix_ptr(p.x, 200 + i, 0), gsl_matrix_ptr(p.x, copied, 0), sizeof(double[3]));
        p.labels[200 + i] = p.labels[copied];
        p.weights[copied]++;
    }
    p.options.max_iterations = 10;
    smx_model *repeated = problem_fit(&p);

    const gsl_matrix distinct = gsl_matrix_submatrix(p.x, 0, 0, 200, 3).matrix;
    p.data.x = &distinct;
    p.data.weights = p.weights;
    smx_model *weighted = problem_fit(&p);
    ASSERT_SMALL(compute_model_error(weighted, repeated), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(weighted->fit.bic, repeated->fit.bic), DOUBLE_TOLERANCE);
    smx_model_free(weighted);
    smx_model_free(repeated);
    problem_free(&p);
}
END_TEST

START_TEST(the_trace_matches_its_definition)
{
    problem p = problem_draw((problem_spec){CASE(_i)});
    const double lambda = p.options.unlabelled_weight = _i % MODE_COUNT == MIXED ? 0.4 : 1;
    smx_model *updated_model = reference_fit(&p);
    const smx_step expected = reference_compute_step(p.true_model, updated_model, &p.data, lambda);

    smx_error error;
    smx_em *em;
    smx_step step;
    ASSERT_OK(smx_em_alloc(&p.data, &p.options, &em, &error));
    ASSERT_OK(smx_em_iterate(em, &step, &error));
    ck_assert_uint_eq(step.iteration, 1);
    ASSERT_SMALL(compute_relative_error(step.log_likelihood, expected.log_likelihood),
                 DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(step.objective, expected.log_likelihood), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(step.q, expected.q), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(step.entropy, expected.entropy), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(step.bound, expected.bound), DOUBLE_TOLERANCE);
    ASSERT_SMALL(compute_relative_error(step.kl, expected.kl), DOUBLE_TOLERANCE);
    smx_em_free(em);
    smx_model_free(updated_model);
    problem_free(&p);
}
END_TEST

START_TEST(objective_never_decreases)
{
    for (unsigned seed = 0; seed < 10; seed++) {
        problem p = problem_draw((problem_spec){CASE(_i), .features = 1 + seed % 6, .seed = seed});
        for (size_t cell = 0; cell < 3 * p.true_model->features; cell++)
            p.true_model->means[cell] += gsl_rng_uniform(p.rng);
        p.options.plain = seed % 2;
        ASSERT_SMALL(compute_em_invariant_error(&p, 30), DOUBLE_TOLERANCE);
        problem_free(&p);
    }
}
END_TEST

START_TEST(parameters_are_recovered_from_a_sample)
{
    problem p = problem_draw((problem_spec){CASE(_i), .rows = 30000, .separation = 5});
    smx_error error;
    smx_sampler *sampler;
    ASSERT_OK(smx_sampler_alloc(p.true_model, SMX_ANY_CLASS, 1, &sampler, &error));
    ASSERT_OK(smx_sample(sampler, p.x, p.true_labels, &error));
    problem_set_mode(&p, _i % MODE_COUNT);
    p.options = smx_default_options();
    p.options.plain = true;
    p.options.families = SMX_FAMILY(p.true_model->family);
    if (!p.data.labels)
        p.options.clusters = (smx_range){3, 3};

    /* A variance near 1 from 7,500 rows has a standard error of 0.016. */
    smx_model *model = problem_fit(&p);
    ASSERT_SMALL(compute_model_error(model, p.true_model), 0.07);
    smx_model_free(model);
    smx_sampler_free(sampler);
    problem_free(&p);
}
END_TEST

START_TEST(a_saved_model_loads_exactly)
{
    problem p = problem_draw((problem_spec){CASE(_i), .per_class = 2});
    smx_model *model = problem_fit(&p), *loaded;
    char path[] = BUILD_DIR "/model-XXXXXX";
    smx_error error;
    ck_assert_int_eq(close(mkstemp(path)), 0);
    ASSERT_OK(smx_model_save(model, path, &error));
    ASSERT_OK(smx_model_load(path, &loaded, &error));
    unlink(path);
    ck_assert(are_models_identical(loaded, model));
    smx_model_free(loaded);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

static bool stop_at_third_step(const smx_progress *progress, void *context)
{
    (void)context;
    return !progress->step || progress->step->iteration < 3;
}

START_TEST(cancelled_fit_returns_partial_model)
{
    problem p = problem_draw((problem_spec){.mode = MIXED});
    p.options.max_iterations = 3;
    smx_model *expected = reference_fit(&p), *model;
    p.options.max_iterations = 100;
    p.options.progress = stop_at_third_step;
    ck_assert_int_eq(smx_fit(&p.data, &p.options, &model, nullptr, nullptr), SMX_CANCELLED);
    ck_assert(!model->fit.converged);
    ASSERT_SMALL(compute_model_error(model, expected), DOUBLE_TOLERANCE);
    smx_model_free(model);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(invalid_weight_is_rejected)
{
    problem p = problem_draw((problem_spec){.mode = MIXED});
    p.weights[7] = (const double[]){-1, NAN, INFINITY}[_i];
    p.data.weights = p.weights;
    smx_model *model;
    ck_assert_int_eq(smx_fit(&p.data, &p.options, &model, nullptr, nullptr), SMX_BAD_DATA);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("invariants");
    TCase *tests = tcase_create("invariants");
    tcase_add_loop_test(tests, one_and_twenty_steps_match_the_reference, 0, CASE_COUNT);
    tcase_add_loop_test(tests, several_components_in_a_class_match_the_reference, 0, CASE_COUNT);
    tcase_add_loop_test(tests, row_weights_match_the_reference, 0, CASE_COUNT);
    tcase_add_loop_test(tests, integer_weights_equal_repeated_rows, 0, CASE_COUNT);
    tcase_add_loop_test(tests, the_trace_matches_its_definition, 0, CASE_COUNT);
    tcase_add_loop_test(tests, objective_never_decreases, 0, CASE_COUNT);
    tcase_add_loop_test(tests, parameters_are_recovered_from_a_sample, 0, CASE_COUNT);
    tcase_add_loop_test(tests, a_saved_model_loads_exactly, 0, CASE_COUNT);
    tcase_add_test(tests, cancelled_fit_returns_partial_model);
    tcase_add_loop_test(tests, invalid_weight_is_rejected, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
