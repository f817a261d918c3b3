/* predict, impute and sample, on models whose expected outputs have closed forms. */
#include "tools/harness.h"

#include <math.h>

/* Two classes with unit variances and correlation 1/2, at (0, 0) and (4, 0). */
static void write_model(void)
{
    write_file("m.json",
               "{\"format\": \"semimix-model\", \"version\": 1, \"features\": [\"a\", \"b\"],"
               "\"classes\": [\"cat\", \"=dog\"], \"covariance\": \"VVV\", \"components\": ["
               "{\"class\": \"cat\", \"weight\": 0.75, \"mean\": [0, 0],"
               " \"covariance\": [[1, 0.5], [0.5, 1]]},"
               "{\"class\": \"=dog\", \"weight\": 0.25, \"mean\": [4, 0],"
               " \"covariance\": [[1, 0.5], [0.5, 1]]}]}");
}

/* Rounds the numbers of a CSV to six digits. */
#define ROUNDED                                                                                    \
    " | awk -F, -v OFS=, '{ for (i = 1; i <= NF; i++) if ($i ~ /^-?[0-9]/) "                       \
    "$i = sprintf(\"%%.6g\", $i + 0 < 1e-12 && $i + 0 > -1e-12 ? 0 : $i); print }'"

/* Midway between the classes, the posterior is the prior. The log densities are -8/3 - ln(2π) -
 * ln(3/4)/2, then 0 for nothing observed, then -2 - ln(2π)/2. */
START_TEST(predicts_a_line_for_each_row)
{
    write_model();
    write_file("t.csv", "class;B;a\nx;0,0;2\n;;\n=y;NA;2\n;;\n");
    ck_assert_str_eq(
        OUTPUT("gzip <t.csv | semimix predict m.json - --keep class --probabilities" ROUNDED),
        "input_class,class,probability,log_density,p_cat,p_=dog\n"
        "x,cat,0.75,-4.3607,0.75,0.25\n"
        ",cat,0.75,0,0.75,0.25\n"
        "'=y,cat,0.75,-2.91894,0.75,0.25\n");
}
END_TEST

START_TEST(applies_given_priors)
{
    write_model();
    write_file("t.csv", "a,b\n2,0\n");
    ASSERT_CONTAINS(OUTPUT("semimix predict m.json t.csv --priors cat=1,=dog=4" ROUNDED),
                    "'=dog,0.8,");
    ASSERT_CONTAINS(OUTPUT("semimix predict m.json t.csv --priors 0,1" ROUNDED), "'=dog,1,");
    ASSERT_CONTAINS(OUTPUT("semimix predict m.json t.csv --priors equal" ROUNDED), ",0.5,");
    ASSERT_FAILS(2, "no value for class '=dog'", "semimix predict m.json t.csv --priors cat=1");
    ASSERT_FAILS(1, "no class 'cow'", "semimix predict m.json t.csv --priors cow=1");
    ASSERT_FAILS(2, "not a non-negative number", "semimix predict m.json t.csv --priors 1,-1");
}
END_TEST

/* The marginal of b is N(0, 1), whose density has its 5% quantile at |b| = 1.96. */
START_TEST(flags_outliers_by_observed_cells)
{
    write_model();
    write_file("t.csv", "a,b\nNA,1.9\nNA,-2.02\nNA,NA\n0,0\n0,9\n");
    ck_assert_str_eq(OUTPUT("semimix predict m.json t.csv --outliers 0.05 | cut -d, -f4 | xargs"),
                     "outlier 0 1 0 0 1\n");
    const char *const flagged = OUTPUT(
        "semimix sample m.json -n 20000 --seed 7 | "
        "semimix predict m.json - --outliers 0.1 | awk -F, '{ n += $4 } END { print \"n\", n }'");
    ck_assert_double_eq_tol(parse_number_after(flagged, "n"), 2000, 4 * sqrt(20000 * 0.1 * 0.9));
}
END_TEST

/* Within a class, a feature's conditional mean shifts by half the other's deviation, and its
 * conditional variance is 3/4. */
START_TEST(imputes_and_keeps_other_cells)
{
    write_model();
    write_file("t.csv", "id,a,b,y\n007,,1.0,'=dog\n\"p,q\",2e0,?,cat\n");
    ck_assert_str_eq(OUTPUT("semimix impute m.json t.csv --label y --sd" ROUNDED " | head -2"),
                     "id,a,b,y,a_sd,b_sd\n7,4.5,1,'=dog,0.866025,0\n");
    ck_assert_str_eq(
        OUTPUT("semimix impute m.json t.csv | sed '2s/,[^,]*/,A/; 3s/[^,]*,cat/B,cat/'"),
        "id,a,b,y\n007,A,1.0,'=dog\n\"p,q\",2e0,B,cat\n");
    ASSERT_FAILS(1, "line 2, column 1 (id): the model has no class '007'",
                 "semimix impute m.json t.csv --label id");
}
END_TEST

START_TEST(imputes_an_absent_column)
{
    write_model();
    ck_assert_str_eq(OUTPUT("printf 'b\\n2\\n' | semimix impute m.json -" ROUNDED), "b,a\n2,2\n");
    ASSERT_FAILS(1, "no column 'a'", "printf 'z\\n2\\n' | semimix impute m.json -");
}
END_TEST

START_TEST(samples_one_class)
{
    write_model();
    const char *const totals = OUTPUT(
        "semimix sample m.json -n 10000 --class =dog | awk -F, "
        "'NR > 1 && $3 ~ /dog/ { n++; a += $1 } END { print \"rows\", n, \"mean\", a / n }'");
    ck_assert_double_eq(parse_number_after(totals, "rows"), 10000);
    ck_assert_double_eq_tol(parse_number_after(totals, "mean"), 4, 0.04);
    ASSERT_FAILS(1, "no class 'cow'", "semimix sample m.json --class cow");
}
END_TEST

START_TEST(output_is_independent_of_thread_count)
{
    write_model();
    ck_assert_str_eq(
        OUTPUT(
            "for t in 1 3; do semimix sample m.json -n 70000 --threads $t -o s$t.csv && "
            "semimix predict m.json s$t.csv --keep a,b --threads $t -o p$t.csv; done; "
            "cmp p1.csv p3.csv && cut -d, -f1,2 s1.csv >ab && cut -d, -f1,2 p3.csv | cmp - ab && "
            "wc -l <ab"),
        "70001\n");
}
END_TEST

START_TEST(aligns_fit_predictions_with_input)
{
    OUTPUT("sed '5s/.*/,,,,/' \"$DATA/iris.csv\" >t.csv && "
           "semimix train t.csv --label 5 --plain -q -o m.json --predictions p.csv && "
           "semimix predict m.json t.csv | cmp - p.csv");
    ck_assert_uint_eq(count_lines(read_file("p.csv")), 151);
}
END_TEST

START_TEST(preserves_files_on_failure)
{
    write_model();
    write_file("t.csv", "a,b\n1,2\n3,x\n");
    write_file("old.csv", "old\n");
    ASSERT_FAILS(1, "t.csv: line 3, column 2", "semimix predict m.json t.csv -o old.csv");
    ASSERT_FAILS(2, "overwrite", "semimix impute m.json t.csv -o ./t.csv");
    ASSERT_FAILS(2, "overwrite", "ln m.json link; semimix sample m.json -o link");
    ASSERT_FAILS(1, "No space", "semimix sample m.json -n 100000 -o /dev/full");
    ASSERT_FAILS(1, "too large", "ulimit -f 8; semimix sample m.json -n 1000 -o old.csv");
    ck_assert_str_eq(read_file("old.csv"), "old\n");
}
END_TEST

START_TEST(ends_quietly_when_a_pipe_closes)
{
    write_model();
    const command_result result = run_script("semimix sample m.json -n 1000000000 | head -1");
    ck_assert_str_eq(result.out, "a,b,class\n");
    ck_assert_str_eq(result.err, "");
}
END_TEST

START_TEST(applies_a_piped_model_to_columns_with_other_names)
{
    write_model();
    write_file("t.csv", "q,p,y\n0,0,cat\n0,4,=dog\n");
    ASSERT_FAILS(1, "see --columns", "semimix evaluate m.json t.csv --label y");
    ASSERT_CONTAINS(OUTPUT("cat m.json | semimix evaluate - t.csv --label y --columns p,q"),
                    "Error      0.00%");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("predict, impute and sample");
    TCase *tests = add_command_case(suite, "streams");
    tcase_add_test(tests, predicts_a_line_for_each_row);
    tcase_add_test(tests, applies_given_priors);
    tcase_add_test(tests, flags_outliers_by_observed_cells);
    tcase_add_test(tests, imputes_and_keeps_other_cells);
    tcase_add_test(tests, imputes_an_absent_column);
    tcase_add_test(tests, samples_one_class);
    tcase_add_test(tests, output_is_independent_of_thread_count);
    tcase_add_test(tests, aligns_fit_predictions_with_input);
    tcase_add_test(tests, preserves_files_on_failure);
    tcase_add_test(tests, ends_quietly_when_a_pipe_closes);
    tcase_add_test(tests, applies_a_piped_model_to_columns_with_other_names);
    return suite;
}
