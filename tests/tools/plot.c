#include "tools/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Two classes whose means differ in `a` alone. As `b` is correlated with `a`, the best direction is
 * the inverse covariance times (1, 0, 0), which is along (2, -1, 0). */
static void write_model_and_rows(void)
{
    write_file("m.json", "{\"format\": \"semimix-model\", \"version\": 1, \"covariance\": \"EEE\","
                         " \"features\": [\"a\", \"b\", \"c\"], \"classes\": [\"cat\", \"dog\"],"
                         " \"components\": ["
                         "  {\"class\": \"cat\", \"weight\": 0.5, \"mean\": [0, 0, 0],"
                         "   \"covariance\": [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 4]]},"
                         "  {\"class\": \"dog\", \"weight\": 0.5, \"mean\": [6, 0, 0],"
                         "   \"covariance\": [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 4]]}]}");
    write_file("d.csv", "a,b,c,pet\n1,0.5,3,cat\n-1,0.1,1,\n6.5,1,-2,\n5,-1,0.5,dog\n");
}

/* Returns the script sent to gnuplot, by replacing gnuplot with a stub that prints it. */
static const char *capture_script(const char *arguments)
{
    return OUTPUT("mkdir -p bin; printf '#!/bin/sh\\ncat' >bin/gnuplot; chmod +x bin/gnuplot\n"
                  "PATH=$PWD/bin:$PATH semimix plot %s -o script.svg && cat script.svg",
                  arguments);
}

/* Reads up to `capacity` points of a series, and returns their count. */
static size_t read_series(const char *script, int series, double points[][3], size_t capacity)
{
    char heading[32];
    snprintf(heading, sizeof heading, "$series%d << END", series);
    ASSERT_CONTAINS(script, heading);
    char *cursor = strstr(script, heading) + strlen(heading);
    size_t count = 0;
    for (; count < capacity && strncmp(cursor, "\nEND", 4) != 0; count++)
        for (size_t i = 0; i < 3; i++)
            points[count][i] = strtod(cursor, &cursor);
    return count;
}

START_TEST(the_extension_chooses_the_format)
{
    write_model_and_rows();
    OUTPUT("for type in png svg PDF; do semimix plot m.json d.csv -o p.$type || exit; done");
    ASSERT_CONTAINS(OUTPUT("head -c 4 p.png"), "PNG");
    ASSERT_CONTAINS(OUTPUT("head -c 4 p.PDF"), "%PDF");
    ASSERT_CONTAINS(read_file("p.svg"), "</svg>");
    ASSERT_FAILS(2, ".png, .svg or .pdf", "semimix plot m.json d.csv -o p.jpg");
}
END_TEST

START_TEST(the_terminal_shows_axes_classes_and_labelled_rows)
{
    write_model_and_rows();
    const char *plot = OUTPUT("semimix plot m.json d.csv --label pet");
    ASSERT_CONTAINS(plot, "Discriminant 1 (most weight on a)");
    ASSERT_CONTAINS(plot, "dog");
    ASSERT_CONTAINS(plot, "labelled row");
    ASSERT_CONTAINS(plot, " B ");
}
END_TEST

START_TEST(ellipses_hold_95_per_cent)
{
    write_model_and_rows();
    double points[200][3], max_error = 0;
    const size_t count = read_series(capture_script("m.json d.csv --columns a,2"), 1, points, 200);
    ck_assert_uint_gt(count, 50);
    for (size_t i = 0; i < count; i++) {
        const double a = points[i][0] - 6, b = points[i][1];
        max_error += fabs((a * a - a * b + b * b) / 0.75 + 2 * log(0.05));
    }
    ck_assert_double_lt(max_error, 1e-6);
}
END_TEST

START_TEST(the_first_axis_is_fishers_discriminant)
{
    write_model_and_rows();
    double points[2][3];
    ck_assert_uint_eq(read_series(capture_script("m.json d.csv"), 2, points, 2), 2);
    ck_assert_double_eq_tol(points[0][0], (2 * (1 - 3) - 0.5) / sqrt(3), 1e-5);
    ck_assert_double_eq_tol(points[1][0], (2 * (-1 - 3) - 0.1) / sqrt(3), 1e-5);
}
END_TEST

START_TEST(a_large_table_is_sampled_and_its_bars_match_the_density)
{
    write_model_and_rows();
    OUTPUT("semimix sample m.json -n 30000 -o many.csv");
    const char *script = capture_script("m.json many.csv --columns c");
    ASSERT_CONTAINS(script, "20000 of 30000 rows");
    double points[500][3], max_bar_error = 0, max_curve_error = 0;
    for (int series = 0; series <= 1; series++) {
        double *max_error = series ? &max_curve_error : &max_bar_error;
        for (size_t i = read_series(script, series, points, 500); i-- > 0;)
            *max_error = fmax(*max_error,
                              fabs(points[i][1] - exp(-pow(points[i][0], 2) / 8) / sqrt(8 * M_PI)));
    }
    ck_assert_double_lt(max_bar_error, 0.03);
    ck_assert_double_lt(max_curve_error, 1e-4);
}
END_TEST

START_TEST(the_title_counts_imputed_rows)
{
    write_model_and_rows();
    write_file("holes.csv", "a,b,c\n1,,3\n2,1,\n0.5,1,1\n");
    ASSERT_CONTAINS(OUTPUT("semimix plot m.json holes.csv --columns a,b"),
                    "1 with imputed coordinates");
}
END_TEST

START_TEST(names_are_escaped_and_never_executed)
{
    static const char *const names[] = {"`touch ran`",   "x_1^2 {a} @b \\\\n",      "it's",
                                        "'`touch ran`'", "'.system('touch ran').'", "#1; 50%s é"};
    write_model_and_rows();
    write_file("name", names[_i]);
    OUTPUT(
        "name=$(sed 's/[\\\\&]/\\\\&/g' name); json=$(printf %%s \"$name\" | sed 's/\\\\/&&/g')\n"
        "sed -i \"s/\\\"dog\\\"/\\\"$json\\\"/g; s/\\\"c\\\"/\\\"$json\\\"/\" m.json\n"
        "printf 'a,b,\"%%s\"\\n1,2,3\\n4,1,5\\n' \"$(cat name)\" >d.csv\n"
        "semimix plot m.json d.csv --separator , --columns 3,1 --title \"$(cat name)\" -o p.svg");
    ck_assert_str_eq(OUTPUT("sed \"s/&apos;/'/g\" p.svg | grep -v '<title>' | grep -cFf name"),
                     "3\n");
    OUTPUT("test ! -e ran");
}
END_TEST

START_TEST(a_trace_and_a_search_are_recognised)
{
    OUTPUT("semimix cluster $DATA/faithful.csv -k 1:3 --covariance VVV,EEE --trace t.csv "
           "--table s.csv");
    ASSERT_CONTAINS(OUTPUT("semimix plot t.csv"), "lower bound");
    ASSERT_CONTAINS(OUTPUT("semimix plot s.csv"), "EEE");
    ASSERT_FAILS(1, "give both MODEL and DATA", "semimix plot $DATA/iris.csv");
}
END_TEST

START_TEST(candidates_are_drawn_in_order_without_the_failures)
{
    write_file("s.csv", "family,components,parameters,log_likelihood,bic,icl,aic,reason\n"
                        "VVV,3,1,-1,10,1,1,\nVVV,1,1,-1,20,1,1,\nVVV,2,,,,,,singular\n");
    const char *script = capture_script("s.csv");
    ASSERT_CONTAINS(script, "$series0 << END\n1 20 0\n3 10 0\nEND");
    ASSERT_CONTAINS(script, "$series1 << END\n3 10 0\nEND");
    ASSERT_CONTAINS(OUTPUT("semimix plot s.csv"), "chosen: VVV");
}
END_TEST

START_TEST(the_chosen_candidate_is_circled_even_if_another_has_a_lower_bic)
{
    write_file("s.csv", "family,components,bic\nVVV,2,12\nVVV,3,10\n");
    ASSERT_CONTAINS(capture_script("s.csv"), "$series1 << END\n2 12 0\nEND");
}
END_TEST

/* With one class, a proportion p of n rows has the standard error √(p (1 − p) / n). */
START_TEST(a_profile_has_intervals_from_the_model_alone)
{
    OUTPUT("(echo a,b; seq 100 | awk '{ print ($1 > 80 ? \"y\" : \"n\") \",\" ($1 %% 2 ? \"y\" : "
           "\"n\") }') > d.csv");
    OUTPUT("semimix cluster d.csv --header -k 1 --plain -o m.json");
    double points[2][3];
    ck_assert_uint_eq(read_series(capture_script("m.json --kind profile"), 0, points, 2), 2);
    ck_assert_double_eq_tol(points[0][1], 0.2, 1e-6);
    ck_assert_double_eq_tol(points[0][2], 1.96 * 0.04, 0.002);
    ck_assert_double_eq_tol(points[1][2], 1.96 * 0.05, 0.002);
}
END_TEST

START_TEST(a_curve_does_not_join_distant_components)
{
    OUTPUT("(echo x,y; seq 200 | awk '{ print ($1 %% 4 ? 30 : 0) + sin($1) \",c\" }') > d.csv");
    OUTPUT("semimix train d.csv --label y --plain --per-class 2 -o m.json");
    const char *curve = strstr(capture_script("m.json d.csv"), "$series2 <<");
    ck_assert_ptr_nonnull(curve);
    ck_assert(strstr(curve, "\n\n") && strstr(curve, "\n\n") < strstr(curve, "\nEND"));
}
END_TEST

START_TEST(ratings_get_whole_bins_and_jitter)
{
    OUTPUT("(echo a,b; seq 200 | awk '{ print $1 %% 5 \",\" $1 %% 7 }') > d.csv");
    OUTPUT("semimix cluster d.csv -k 1 --plain -o m.json");
    double points[200][3];
    ck_assert_uint_eq(read_series(capture_script("m.json d.csv --columns a"), 0, points, 200), 5);
    ck_assert_double_eq_tol(points[1][0], 1, 1e-6);
    ck_assert_double_eq_tol(points[1][1], 0.2, 1e-6);
    ASSERT_CONTAINS(capture_script("m.json d.csv --columns a,b"), "200 jittered rows");
}
END_TEST

START_TEST(learning_curves_have_t_intervals)
{
    write_file("e.csv", "labels,repeat,method,error,log_loss,brier,seconds,reason\n"
                        "10%,1,semi,0.1,1,1,1,\n10%,2,semi,0.2,1,1,1,\n10%,3,semi,0.3,1,1,1,\n"
                        "5%,1,semi,0.4,1,1,1,\n5%,2,semi,,,,1,singular\n");
    double points[3][3];
    ck_assert_uint_eq(read_series(capture_script("e.csv"), 0, points, 3), 2);
    ck_assert_double_eq(points[0][0], 5);
    ck_assert_double_eq_tol(points[0][1], 40, 1e-9);
    ck_assert_double_eq_tol(points[1][1], 20, 1e-9);
    ck_assert_double_eq_tol(points[1][2], 4.302653 * 10 / sqrt(3), 1e-4);
    ASSERT_CONTAINS(OUTPUT("semimix plot e.csv"), "Rows labelled (%)");
    ASSERT_CONTAINS(OUTPUT("semimix plot e.csv"), "semi: 1 of 2 failed");
}
END_TEST

START_TEST(a_failure_reports_its_cause_and_keeps_the_old_image)
{
    write_model_and_rows();
    write_file("p.png", "old");
    ASSERT_FAILS(1, "apt install gnuplot",
                 "program=$(command -v semimix); PATH=$PWD $program plot m.json d.csv -o p.png");
    ASSERT_FAILS(1, "could not draw",
                 "ln -s /bin/false gnuplot; PATH=$PWD:$PATH semimix plot m.json d.csv -o p.png");
    ASSERT_FAILS(1, "no feature 'z'", "semimix plot m.json d.csv --columns a,z -o p.png");
    ASSERT_FAILS(2, "one or two", "semimix plot m.json d.csv --columns a,b,c -o p.png");
    ck_assert_str_eq(read_file("p.png"), "old");
}
END_TEST

/* Two unit Gaussians, 2 apart, each hold 95% within 2.448; no point between them is on the edge. */
START_TEST(a_class_of_two_components_has_one_outline)
{
    write_model_and_rows();
    OUTPUT("sed -i 's/, \"dog\"]/]/; s/dog/cat/; s/.6, 0, 0/[2, 0, 0/; s/1, 0.5, 0/1, 0, 0/g; "
           "s/0.5, 1, 0/0, 1, 0/g' m.json");
    double points[400][3], max_error = 0;
    const size_t count = read_series(capture_script("m.json d.csv --columns a,b"), 0, points, 400);
    ck_assert_uint_eq(count, 400);
    for (size_t i = 0; i < count; i++) {
        const double nearest =
            fmin(hypot(points[i][0], points[i][1]), hypot(points[i][0] - 2, points[i][1]));
        max_error = fmax(max_error, fabs(nearest * nearest + 2 * log(0.05)));
    }
    ck_assert_double_lt(max_error, 1e-6);
}
END_TEST

/* The log odds are 8a - 4b - 24, so only the second row is within log 9 of 0. */
START_TEST(uncertain_rows_are_counted_and_marked)
{
    write_model_and_rows();
    write_file("d.csv", "a,b,c\n2.7,0,1\n2.75,0,3\n6,0,0\n");
    const char *script = capture_script("m.json d.csv --kind uncertain --columns a,c");
    ASSERT_CONTAINS(script, "of which 1 has less");
    ASSERT_CONTAINS(script, "END\n2.75 3 0\nEND");
}
END_TEST

START_TEST(pairs_has_a_panel_for_each_pair)
{
    write_model_and_rows();
    capture_script("m.json d.csv --kind pairs");
    ck_assert_str_eq(OUTPUT("grep -c ^plot script.svg"), "3\n");
    ASSERT_CONTAINS(
        OUTPUT("semimix plot m.json d.csv --kind pairs --title 'My %%d' -o p.svg; cat p.svg"),
        "My %d");
}
END_TEST

/* By falling probability of dog, the rows are dog, cat, dog, cat. */
START_TEST(roc_and_reliability_curves_follow_the_ranks)
{
    write_model_and_rows();
    write_file("d.csv", "a,b,c,pet\n4,0,0,dog\n3.5,0,0,cat\n2.5,0,0,dog\n2,0,0,cat\n");
    ASSERT_CONTAINS(capture_script("m.json d.csv --kind roc --label pet"),
                    "$series2 << END\n0 0 0\n0 0.5 0\n0.5 0.5 0\n0.5 1 0\n1 1 0\nEND");
    double points[2][3];
    ck_assert_uint_eq(
        read_series(capture_script("m.json d.csv --kind reliability --label pet"), 2, points, 2),
        1);
    ck_assert_double_eq_tol(points[0][0], (1 / (1 + exp(-8)) + 1 / (1 + exp(-4))) / 2, 1e-9);
    ck_assert_double_eq(points[0][1], 0.5);
    ASSERT_CONTAINS(OUTPUT("semimix plot m.json d.csv --kind roc --label pet"), "dog (AUC 0.750)");
    ASSERT_FAILS(2, "--label", "semimix plot m.json d.csv --kind roc");
}
END_TEST

/* The means are √48 apart, so the saddle has 2 exp(-6) of a peak's density. */
START_TEST(the_tree_joins_two_classes_at_the_depth_of_their_valley)
{
    write_model_and_rows();
    double points[4][3];
    ck_assert_uint_eq(read_series(capture_script("m.json --kind tree"), 0, points, 4), 4);
    ck_assert_double_eq_tol(expm1(points[1][1]), 6 - log(2), 0.1);
}
END_TEST

/* Setosa is far from the other two species, so no link joins it to them. */
START_TEST(the_graph_layout_draws_each_row_and_keeps_a_distant_class_apart)
{
    OUTPUT("cp \"$DATA\"/iris.csv . && semimix train iris.csv --label class --plain -o m.json");
    const char *script = capture_script("m.json iris.csv --label class --kind graph");
    double points[3][50][3];
    for (int c = 0; c < 3; c++)
        ck_assert_uint_eq(read_series(script, c, points[c], 50), 50);
    for (size_t i = 0; i < 50; i++) {
        double nearest[3] = {INFINITY, INFINITY, INFINITY};
        for (size_t j = 0; j < 150; j++)
            if (j != i)
                nearest[j / 50] =
                    fmin(nearest[j / 50], hypot(points[j / 50][j % 50][0] - points[0][i][0],
                                                points[j / 50][j % 50][1] - points[0][i][1]));
        ck_assert_double_lt(nearest[0], fmin(nearest[1], nearest[2]));
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("plot");
    TCase *tests = add_command_case(suite, "plot");
    tcase_add_test(tests, the_extension_chooses_the_format);
    tcase_add_test(tests, the_graph_layout_draws_each_row_and_keeps_a_distant_class_apart);
    tcase_add_test(tests, the_terminal_shows_axes_classes_and_labelled_rows);
    tcase_add_test(tests, ellipses_hold_95_per_cent);
    tcase_add_test(tests, the_first_axis_is_fishers_discriminant);
    tcase_add_test(tests, a_large_table_is_sampled_and_its_bars_match_the_density);
    tcase_add_test(tests, the_title_counts_imputed_rows);
    tcase_add_loop_test(tests, names_are_escaped_and_never_executed, 0, 6);
    tcase_add_test(tests, a_trace_and_a_search_are_recognised);
    tcase_add_test(tests, candidates_are_drawn_in_order_without_the_failures);
    tcase_add_test(tests, the_chosen_candidate_is_circled_even_if_another_has_a_lower_bic);
    tcase_add_test(tests, a_profile_has_intervals_from_the_model_alone);
    tcase_add_test(tests, a_curve_does_not_join_distant_components);
    tcase_add_test(tests, ratings_get_whole_bins_and_jitter);
    tcase_add_test(tests, learning_curves_have_t_intervals);
    tcase_add_test(tests, a_failure_reports_its_cause_and_keeps_the_old_image);
    tcase_add_test(tests, a_class_of_two_components_has_one_outline);
    tcase_add_test(tests, uncertain_rows_are_counted_and_marked);
    tcase_add_test(tests, pairs_has_a_panel_for_each_pair);
    tcase_add_test(tests, roc_and_reliability_curves_follow_the_ranks);
    tcase_add_test(tests, the_tree_joins_two_classes_at_the_depth_of_their_valley);
    return suite;
}
