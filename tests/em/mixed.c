/* Some rows are labelled, perhaps only in part. */
#include "support/blobs.h"

START_TEST(unlabelled_rows_are_weighted)
{
    problem p = problem_draw((problem_spec){.mode = MIXED, .family = _i});
    p.options.unlabelled_weight = 0.3;
    p.options.max_iterations = 20;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(zero_unlabelled_weight_equals_supervised_fit)
{
    problem p = problem_draw((problem_spec){.mode = MIXED, .family = _i, .rows = 400});
    p.options.unlabelled_weight = 0;
    p.options.max_iterations = 5;
    smx_model *zero_weight_model = problem_fit(&p);

    const gsl_matrix every_fifth = gsl_matrix_view_array_with_tda(p.x->data, 80, 3, 15).matrix;
    for (size_t i = 0; i < 80; i++)
        p.labels[i] = p.labels[5 * i];
    p.data.x = &every_fifth;
    p.options.unlabelled_weight = 1;
    smx_model *supervised = problem_fit(&p);
    ASSERT_SMALL(compute_model_error(zero_weight_model, supervised), DOUBLE_TOLERANCE);
    smx_model_free(supervised);
    smx_model_free(zero_weight_model);
    problem_free(&p);
}
END_TEST

START_TEST(one_label_for_each_class_is_enough)
{
    problem p = problem_draw((problem_spec){.mode = MIXED, .family = _i, .separation = 10});
    for (size_t i = 0; i < p.x->size1; i++)
        p.labels[i] = i < 3 ? p.true_labels[i] : SMX_UNLABELLED;
    p.options.max_iterations = 100;
    smx_model *expected = reference_fit(&p);
    p.options.init = nullptr;
    p.options.families = SMX_FAMILY(core_families[_i]);
    ASSERT_SMALL(compute_fit_error(&p, expected), 1e-6);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

/* Gives every third row one of the three `patterns` in place of its label. */
static double compute_error_with_patterns(int family, const double patterns[9])
{
    problem p = problem_draw((problem_spec){.mode = MIXED, .family = family});
    const gsl_matrix soft = gsl_matrix_const_view_array(patterns, 3, 3).matrix;
    for (size_t i = 0; i < p.x->size1; i += 3)
        p.labels[i] = 3 + p.true_labels[i];
    p.data.soft_labels = &soft;
    p.options.unlabelled_weight = 0.5;
    p.options.max_iterations = 20;
    const double relative_error = compute_error_vs_reference(&p);
    problem_free(&p);
    return relative_error;
}

START_TEST(label_sets_match_the_reference)
{
    const double sets[] = {1, 1, 0, 0, 1, 1, 0, 0, 1};
    ASSERT_SMALL(compute_error_with_patterns(_i, sets), DOUBLE_TOLERANCE);
}
END_TEST

START_TEST(soft_labels_match_the_reference)
{
    const double probabilities[] = {0.7, 0.2, 0.1, 0, 0.6, 0, 0.25, 0, 0.75};
    ASSERT_SMALL(compute_error_with_patterns(_i, probabilities), DOUBLE_TOLERANCE);
}
END_TEST

static void unlabel_last_class(problem *p)
{
    for (size_t i = 0; i < p->x->size1; i++)
        if (p->labels[i] == 2)
            p->labels[i] = SMX_UNLABELLED;
    p->data.classes = 2;
}

START_TEST(a_new_class_matches_the_reference)
{
    problem p = problem_draw((problem_spec){.mode = MIXED, .family = _i});
    unlabel_last_class(&p);
    p.options.new_classes = (smx_range){1, 1};
    p.options.max_iterations = 20;
    ASSERT_SMALL(compute_error_vs_reference(&p), DOUBLE_TOLERANCE);
    problem_free(&p);
}
END_TEST

START_TEST(a_held_out_species_is_found)
{
    const int species = _i % 3;
    problem p = problem_read("iris", MIXED);
    for (size_t i = 0; i < 150; i++)
        p.true_labels[i] = (p.true_labels[i] + 2 - species) % 3;
    problem_set_mode(&p, MIXED);
    unlabel_last_class(&p);
    p.options.plain = _i < 3;
    p.options.new_classes = (smx_range){0, 3};
    smx_model *model = problem_fit(&p);
    ck_assert_uint_eq(model->classes, 3);

    p.data.classes = 3;
    ASSERT_SMALL(compute_error_rate(model, &p), 10.0 / 150);
    smx_model_free(model);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mixed");
    TCase *tests = tcase_create("mixed");
    tcase_add_loop_test(tests, unlabelled_rows_are_weighted, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, zero_unlabelled_weight_equals_supervised_fit, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, one_label_for_each_class_is_enough, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, label_sets_match_the_reference, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, soft_labels_match_the_reference, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, a_new_class_matches_the_reference, 0, CORE_FAMILY_COUNT);
    tcase_add_loop_test(tests, a_held_out_species_is_found, 0, 6);
    suite_add_tcase(suite, tests);
    return suite;
}
