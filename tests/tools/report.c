/* The summaries as the language packages call them: without the command. */
#include "report/report.h"
#include "support/problem.h"
#include "tools/harness.h"

#include <stdlib.h>

static void spell_in_brackets(const char *name, const char *value, char *text, size_t size)
{
    snprintf(text, size, "[%s%s%s]", name, value ? ":" : "", value ? value : "");
}

/* Summarises a clustering as if the search had also tried a fourth component, with a BIC that
 * differs by `bic_difference`. The caller frees the text. */
static char *summarise_with_runner_up(double bic_difference)
{
    problem p = problem_read("iris", UNSUPERVISED);
    p.options.clusters = (smx_range){3, 3};
    smx_error error;
    smx_model *model;
    smx_report *fitted_report;
    ASSERT_OK(smx_fit(&p.data, &p.options, &model, &fitted_report, &error));
    smx_candidate candidates[] = {
        {.family = SMX_VVV, .components = 3, .criteria = {500}},
        {.family = SMX_VVV, .components = 4, .criteria = {500 + bic_difference}}};
    smx_report report = *fitted_report;
    report.candidates = candidates;
    report.candidate_count = 2;
    report.stopped_at_limit = true;

    char *text;
    size_t size;
    const summary_output output = {.stream = open_memstream(&text, &size),
                                   .spell = spell_in_brackets};
    const completed_fit fit = {&p.data, &p.options, model, &report, .is_clustering = true};
    ASSERT_OK(write_fit_summary(&fit, &output, &error));
    ck_assert_int_eq(fclose(output.stream), 0);
    smx_report_free(fitted_report);
    smx_model_free(model);
    problem_free(&p);
    return text;
}

START_TEST(advice_uses_the_callers_spelling)
{
    char *text = summarise_with_runner_up(15);
    ASSERT_CONTAINS(text, "150 rows, 4 features");
    ASSERT_CONTAINS(text, "see [clusters]");
    free(text);
}
END_TEST

START_TEST(a_choice_against_the_criterion_is_explained)
{
    char *text = summarise_with_runner_up(_i ? -15 : 15);
    ASSERT_CONTAINS(text, "VVV (chosen)");
    ck_assert_int_eq(strstr(text, "within sampling error") != nullptr, _i);
    free(text);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("report");
    TCase *tests = tcase_create("report");
    tcase_add_test(tests, advice_uses_the_callers_spelling);
    tcase_add_loop_test(tests, a_choice_against_the_criterion_is_explained, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
