/* experiment. */
#include "tools/blobs.h"

#include <math.h>

#define WINE "\"$DATA\"/wine.csv --label class"
#define IRIS "\"$DATA\"/iris.csv --label class"

START_TEST(experiment_writes_every_trial_and_is_deterministic)
{
    const char *const command = "semimix experiment " WINE " --labels 2,20 --repeats 2";
    const char *summary = OUTPUT("%s -o e.csv", command);
    const char *csv = read_file("e.csv");
    ASSERT_CONTAINS(csv, "labels,repeat,method,error,log_loss,brier,seconds,reason\n"
                         "2,1,supervised,");
    ck_assert_uint_eq(count_lines(csv), 1 + 2 * 2 * 5);
    ck_assert_str_eq(summary, OUTPUT("%s --threads 1", command));
    ck_assert_str_ne(summary, OUTPUT("%s --seed 5", command));

    /* With one degree of freedom, Student's t is 12.706 and the standard error is half the range.
     */
    const double first = 100 * (parse_number_after(csv, "\n2,1,ceiling,") -
                                parse_number_after(csv, "\n2,1,supervised,"));
    const double second = 100 * (parse_number_after(csv, "\n2,2,ceiling,") -
                                 parse_number_after(csv, "\n2,2,supervised,"));
    const char *line = strstr(summary, "ceiling");
    ck_assert_double_eq_tol(parse_number_after(line, "%"), (first + second) / 2, 0.06);
    ck_assert_double_eq_tol(parse_number_after(line, " to "),
                            (first + second + 12.706 * fabs(first - second)) / 2, 0.06);
}
END_TEST

START_TEST(every_method_solves_an_easy_table)
{
    make_blobs("blobs.csv", 300);
    ck_assert_str_eq(OUTPUT("semimix experiment blobs.csv --label class --repeats 2 %s -o - | "
                            "cut -d, -f1,4 | uniq",
                            _i ? "--labels 10% --transductive" : "--labels 6"),
                     _i ? "labels,error\n10%,0\n" : "labels,error\n6,0\n");
}
END_TEST

/* The labels are unrelated to the features, so only a leak could beat chance. */
START_TEST(hidden_labels_do_not_leak)
{
    make_blobs("blobs.csv", 600);
    ck_assert_str_eq(
        OUTPUT("awk -F, 'NR == 1 { print; next } { print $1 \",\" $2 \",\" NR %% 2 }' blobs.csv | "
               "semimix experiment - --label class --labels 5 --repeats 1 %s -o - | "
               "awk -F, 'NR > 1 && $4 > 0.35' | wc -l",
               _i ? "--transductive" : ""),
        "5\n");
}
END_TEST

START_TEST(a_failed_method_keeps_its_row)
{
    const char *summary =
        OUTPUT("semimix experiment \"$DATA\"/sonar.csv --label class --labels 100%% "
               "--test 0.9 --repeats 1 -o e.csv");
    ASSERT_CONTAINS(summary, "textbook first failed because: ");
    ASSERT_CONTAINS(OUTPUT("grep '^100%%,1,textbook,,,,' e.csv"), "singular");
    ASSERT_FAILS(2, "--labels mixes '2'", "semimix experiment " WINE " --labels 2,5%%");
}
END_TEST

/* Of each class's 50 rows, 15 are held out. */
START_TEST(saved_splits_reproduce_the_trials)
{
    const char *trials =
        OUTPUT("semimix experiment " IRIS " --labels 2,10 --repeats 2 --methods ceiling,supervised "
               "%s --save-splits s.csv -o - | cut -d, -f1-6",
               _i ? "--hide random" : "");
    ck_assert_uint_eq(count_lines(trials), 1 + 2 * 2 * 2);
    ck_assert_str_eq(trials,
                     OUTPUT("semimix experiment " IRIS
                            " --methods supervised,ceiling --splits s.csv -o - | cut -d, -f1-6"));
    ck_assert_str_eq(OUTPUT("grep -E '^10[^,]*,2,' s.csv | cut -d, -f4 | sort | uniq -c | xargs"),
                     _i ? "10 labelled 45 test 95 unlabelled\n"
                        : "30 labelled 45 test 75 unlabelled\n");
}
END_TEST

/* The split has no label for class c, so a method must miss its one test row. */
START_TEST(external_splits_are_used_and_validated)
{
    write_file("t.csv", "x,y\n0,b\n1.1,b\n10,d\n11.2,d\n.5,b\n10.5,d\n5,c\n.4,d\n5.1,b\n");
    write_file("s.csv", "row,role,repeat,labels\n1,labelled,1,2\n2,labelled,1,2\n3,labelled,1,2\n4,"
                        "labelled,1,2\n5,test,1,2\n6,test,1,2\n7,test,1,2\n8,test,1,2\n");
    const char *const command =
        "semimix experiment t.csv --label y --methods supervised --splits s.csv -o -";
    ck_assert_double_eq(parse_number_after(OUTPUT("%s", command), "supervised,"), 0.5);
    ASSERT_FAILS(2, "--splits conflicts", "%s --repeats 3", command);
    ASSERT_FAILS(1, "line 9, column 'role'", "sed -i '$s/test/exam/' s.csv; %s", command);
    ASSERT_FAILS(1, "line 9, column 'row'", "sed -i '$s/8/10/' s.csv; %s", command);
}
END_TEST

/* One of the test table's four labels is wrong, and its columns are in another order. */
START_TEST(a_test_table_is_scored_and_never_fitted)
{
    write_file("t.csv", "x,y\n0,a\n1.1,a\n.3,a\n10,b\n11.2,b\n10.4,b\n");
    write_file("test.csv", "y,x\na,.5\nb,10.5\nb,11\nb,.6\n");
    const char *csv = OUTPUT("semimix experiment t.csv --label y --labels 3 --repeats 1 --methods "
                             "ceiling --test-data test.csv --save-splits s.csv -o -");
    ck_assert_double_eq(parse_number_after(csv, "ceiling,"), 0.25);
    ck_assert_str_eq(OUTPUT("grep test s.csv | cut -d, -f3 | xargs"), "7 8 9 10\n");
    ASSERT_FAILS(2, "among the DATA", "semimix experiment t.csv --label y --test-data ./t.csv");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("experiment");
    TCase *tests = add_command_case(suite, "experiment");
    tcase_add_test(tests, experiment_writes_every_trial_and_is_deterministic);
    tcase_add_loop_test(tests, every_method_solves_an_easy_table, 0, 2);
    tcase_add_loop_test(tests, hidden_labels_do_not_leak, 0, 2);
    tcase_add_test(tests, a_failed_method_keeps_its_row);
    tcase_add_loop_test(tests, saved_splits_reproduce_the_trials, 0, 2);
    tcase_add_test(tests, external_splits_are_used_and_validated);
    tcase_add_test(tests, a_test_table_is_scored_and_never_fitted);
    return suite;
}
