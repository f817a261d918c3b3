/* The command against the figures of R's poLCA 1.6. */
#include "tools/harness.h"

#include <math.h>

#define CARCINOMA "$DATA/carcinoma.csv --categories A,B,C,D,E,F,G"
#define GSS "$DATA/gss82.csv"

static double read_first_cell(const char *column)
{
    return parse_number_after(
        OUTPUT("awk -F, 'NR == 1 { for (j = 1; j <= NF; j++) if ($j == \"%s\") column = j } "
               "NR == 2 { print \"=\" $column }' t.csv",
               column),
        "=");
}

START_TEST(plain_fits_match_on_any_seed)
{
    static const struct {
        const char *arguments;
        double log_likelihood, parameters, bic, g_squared, entropy, smallest_class, row_count;
    } cases[] = {{CARCINOMA " -k 2", -317.257, 15, 706.07, 62.365, 0.986, 0.499, 118},
                 {CARCINOMA, -293.705, 23, 697.14, 15.262, 0.926, 0.182, 118},
                 {GSS " -k 2", -2783.268, 13, 5658.73, 79.337, 0.703, 0.192, 1202},
                 {GSS " -k 3", -2754.545, 20, 5650.93, 21.892, 0.667, 0.172, 1202}};
    auto const expected = cases[_i % 4];
    OUTPUT("semimix cluster %s --plain --seed %d --table t.csv", expected.arguments, _i);
    ASSERT_CONTAINS(read_file("t.csv"), "\nLCA,");
    ck_assert_double_eq_tol(read_first_cell("log_likelihood"), expected.log_likelihood, 0.0005);
    ck_assert_double_eq(read_first_cell("parameters"), expected.parameters);
    ck_assert_double_eq_tol(read_first_cell("bic"), expected.bic, 0.005);
    ck_assert_double_eq_tol(read_first_cell("g_squared"), expected.g_squared, 0.0005);
    ck_assert_double_eq_tol(read_first_cell("entropy"), expected.entropy, 0.0005);
    ck_assert_double_eq_tol(read_first_cell("smallest_class"), expected.smallest_class, 0.0005);
    ck_assert_double_eq_tol(read_first_cell("sabic"),
                            -2 * expected.log_likelihood +
                                expected.parameters * log((expected.row_count + 2) / 24),
                            0.005);
    ck_assert_double_ge(read_first_cell("replications"), 5);
}
END_TEST

START_TEST(the_default_finds_the_published_classes)
{
    ASSERT_CONTAINS(OUTPUT("semimix cluster $DATA/carcinoma.csv --seed %d", _i), "\n3 (chosen)");
    ASSERT_CONTAINS(OUTPUT("semimix cluster " GSS " --seed %d --table t.csv", _i), "\n3 (chosen)");
    ck_assert_double_eq_tol(read_first_cell("smallest_class"), 0.172, 0.005);
    ck_assert_double_eq_tol(read_first_cell("entropy"), 0.667, 0.01);
}
END_TEST

START_TEST(counts_give_the_results_of_their_rows)
{
    OUTPUT("(head -n 1 " GSS " | sed 's/^/n,/'; tail -n +2 " GSS
           " | sort | uniq -c | sed -E 's/^ *([0-9]+) /\\1,/') > counts.csv");
    const char *options = "--plain -k 3 --lrt 19 --standard-errors | grep -E 'chosen|^share'";
    const char *expected = OUTPUT("semimix cluster " GSS " %s", options);
    ASSERT_CONTAINS(expected, "57.4  0.050\n");
    ck_assert_str_eq(strstr(OUTPUT("semimix cluster counts.csv --weight n %s", options), "57.4"),
                     strstr(expected, "57.4"));
}
END_TEST

START_TEST(the_test_does_not_depend_on_the_threads)
{
    const char *command =
        "semimix cluster $DATA/penguins.csv --ignore class --plain -k 3:4 --lrt 9 -q --table -";
    ck_assert_str_eq(OUTPUT("%s --threads 1", command), OUTPUT("%s --threads 3", command));
}
END_TEST

#define CHEATING "semimix cluster $DATA/cheating.csv --categories 1,2,3,4 --covariates GPA "

START_TEST(a_regression_on_a_covariate_matches)
{
    const char *summary = OUTPUT(CHEATING "-k 2 --seed %d --table t.csv --json", _i);
    ck_assert_double_eq(parse_number_after(summary, "\"rows_left_out\":"), 4);
    ck_assert_double_eq_tol(read_first_cell("log_likelihood"), -429.638, 0.0005);
    ck_assert_double_eq_tol(read_first_cell("bic"), 916.80, 0.005);
    ck_assert_double_eq_tol(read_first_cell("entropy"), 0.727, 0.0005);
    ck_assert_double_eq_tol(read_first_cell("smallest_class"), 0.178, 0.0005);
    const char *intercept = strstr(strstr(summary, "\"intercept\"") + 1, "\"intercept\"");
    const char *slope = strstr(strstr(summary, "\"coefficient\"") + 1, "\"coefficient\"");
    ck_assert_double_eq_tol(parse_number_after(intercept, "\"value\":"), 0.1134, 0.0005);
    ck_assert_double_eq_tol(parse_number_after(intercept, "\"standard_error\":"), 0.5099, 0.0005);
    ck_assert_double_eq_tol(parse_number_after(slope, "\"value\":"), -0.8425, 0.0005);
    ck_assert_double_eq_tol(parse_number_after(slope, "\"standard_error\":"), 0.2813, 0.0005);
}
END_TEST

/* With no answers, a row's posteriors are its priors. Without the covariate, they are the shares.
 */
START_TEST(a_saved_model_predicts_from_its_covariates)
{
    OUTPUT(CHEATING "-k 2 -o m.json");
    write_file("new.csv", "LIEEXAM,LIEPAPER,FRAUD,COPYEXAM,GPA,id\n,,,,2,a\n,,,,,b\n");
    const char *output = OUTPUT("semimix predict m.json new.csv");
    ck_assert_double_eq_tol(parse_number_after(output, "\n1,"), 1 / (1 + exp(0.1134 - 2 * 0.8425)),
                            0.0005);
    ck_assert_double_eq_tol(parse_number_after(strstr(output, "\n1,") + 1, "\n1,"), 0.822, 0.0005);
    ASSERT_FAILS(1, "term 1 of the logit",
                 "sed 's/\"input\": 4/\"input\": 5/' m.json | semimix show -");
    ASSERT_FAILS(2, "covariates", "semimix cluster $DATA/cheating.csv --init m.json");
}
END_TEST

/* For separated classes and a saturated logit, the answer has a closed form. */
START_TEST(a_categorical_covariate_gives_the_tables_odds_ratio)
{
    OUTPUT("awk 'BEGIN { print \"group,x\"; for (i = 0; i < 100; i++) print (i < 50 ? \"a\" : "
           "\"b\") \",\" "
           "(i < 10 || i >= 75 ? 100 : 0) + sin(i) }' > d.csv");
    const char *summary = OUTPUT("semimix cluster d.csv -k 2 --covariates group --lrt 9 --json");
    ck_assert_double_eq_tol(parse_number_after(summary, "\"odds_ratio\":"),
                            (25.0 / 25) / (10.0 / 40), 1e-3);
    ck_assert_double_eq(parse_number_after(summary, "\"lrt_p\":"), 0.1);
}
END_TEST

START_TEST(outcomes_take_no_part_in_the_fit)
{
    const char *summary = OUTPUT("semimix cluster $DATA/iris.csv -k 3 --plain --outcomes class,1");
    ASSERT_CONTAINS(summary, "150 rows, 3 features");
    ASSERT_CONTAINS(summary, "\nclass: setosa ");
}
END_TEST

START_TEST(unsupported_requests_are_refused)
{
    ASSERT_FAILS(1, "independent rows",
                 "semimix cluster $DATA/faithful.csv --weight 1 --plain --lrt 9");
    ASSERT_FAILS(2, "noise", "semimix cluster $DATA/faithful.csv --noise --lrt 9");
    ASSERT_FAILS(2, "regular file", "semimix cluster - --outcomes class < $DATA/iris.csv");
    ASSERT_FAILS(2, "projection",
                 "semimix cluster $DATA/iris.csv -k 2 --dimensions 2 --standard-errors");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("published");
    TCase *tests = add_command_case(suite, "published");
    tcase_add_loop_test(tests, plain_fits_match_on_any_seed, 0, 8);
    tcase_add_loop_test(tests, the_default_finds_the_published_classes, 0, 2);
    tcase_add_test(tests, counts_give_the_results_of_their_rows);
    tcase_add_test(tests, the_test_does_not_depend_on_the_threads);
    tcase_add_loop_test(tests, a_regression_on_a_covariate_matches, 0, 2);
    tcase_add_test(tests, a_saved_model_predicts_from_its_covariates);
    tcase_add_test(tests, a_categorical_covariate_gives_the_tables_odds_ratio);
    tcase_add_test(tests, outcomes_take_no_part_in_the_fit);
    tcase_add_test(tests, unsupported_requests_are_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
