/* The final EM run: by hand and through smx_fit, and with each kind of tolerance. */
#include "support/blobs.h"

#include <stdlib.h>

static char *serialise_model(smx_model *model)
{
    char *bytes;
    size_t size;
    smx_error error;
    ASSERT_OK(smx_model_to_bytes(model, &bytes, &size, &error));
    smx_model_free(model);
    return bytes;
}

START_TEST(iterating_by_hand_gives_the_model_of_a_fit)
{
    const blob large[] = {{2000, 0, 0, 0, 1, 1}, {2000, 1, 3, 0, 1, 2}};
    problem p = _i < MODE_COUNT ? problem_read("glass", _i) : BLOBS(large, 3, _i % MODE_COUNT, 1);
    p.options = smx_default_options();
    char *expected = serialise_model(problem_fit(&p));
    smx_em *em;
    smx_model *model;
    smx_error error;
    ASSERT_OK(smx_em_alloc(&p.data, &p.options, &em, &error));
    while (!smx_em_test(em, p.options.tolerance))
        ASSERT_OK(smx_em_iterate(em, nullptr, &error));
    ASSERT_OK(smx_em_model(em, &model, &error));
    char *actual = serialise_model(model);
    ck_assert(strcmp(actual, expected) == 0);
    free(actual);
    free(expected);
    smx_em_free(em);
    problem_free(&p);
}
END_TEST

/* 10⁻⁷ is the lower limit of the default, which is looser for a model with many parameters. */
START_TEST(a_requested_tolerance_is_used_as_it_is)
{
    const blob overlapping[] = {{150, 0, 0, 0, 1, 1}, {150, 1, 2, 0, 1, 1}};
    problem p = BLOBS(overlapping, 6, UNSUPERVISED, 1);
    p.options.clusters = (smx_range){2, 2};
    p.options.families = SMX_FAMILY(SMX_FULL);
    size_t iterations[3];
    for (size_t i = 0; i < 3; i++) {
        p.options.tolerance = (double[]){SMX_CHOOSE_TOLERANCE, 1e-7, 1.000001e-7}[i];
        smx_model *model = problem_fit(&p);
        iterations[i] = model->fit.iterations;
        smx_model_free(model);
    }
    ck_assert_uint_lt(iterations[0], iterations[1]);
    ck_assert_uint_eq(iterations[1], iterations[2]);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("loop");
    TCase *tests = tcase_create("loop");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, iterating_by_hand_gives_the_model_of_a_fit, 0, 2 * MODE_COUNT);
    tcase_add_test(tests, a_requested_tolerance_is_used_as_it_is);
    suite_add_tcase(suite, tests);
    return suite;
}
