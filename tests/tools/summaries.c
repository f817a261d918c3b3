/* --json, and what the summaries say of clusters and columns. */
#include "tools/blobs.h"

#include <jansson.h>

#define IRIS "\"$DATA\"/iris.csv --label class"

static json_t *run_for_json(const char *command)
{
    json_t *root = json_loads(OUTPUT("semimix %s --json", command), 0, nullptr);
    ck_assert_msg(json_is_object(root), "%s printed no JSON object", command);
    return root;
}

static double get_json_number(json_t *root, const char *list, size_t row, const char *key)
{
    json_t *value = json_object_get(json_array_get(json_object_get(root, list), row), key);
    ck_assert_msg(json_is_number(value), "%s has no %s", list, key);
    return json_number_value(value);
}

START_TEST(every_summary_is_json_on_request)
{
    static const char *const commands[][2] = {
        {"train " IRIS, "rows"},
        {"semi -q " IRIS, "labelled_rows"},
        {"cluster -k 2 " IRIS, "rows"},
        {"show m.json", "rows"},
        {"evaluate m.json " IRIS, "rows"},
        {"review m.json " IRIS, "labelled_rows"},
        {"experiment --labels 5 --repeats 1 --methods supervised " IRIS, "rows"},
    };
    OUTPUT("semimix train " IRIS " --plain -o m.json");
    json_t *root = run_for_json(commands[_i][0]);
    ck_assert_int_eq(json_integer_value(json_object_get(root, commands[_i][1])), 150);
    json_decref(root);
}
END_TEST

START_TEST(json_has_unescaped_names_and_fractional_shares)
{
    write_file(
        "t.csv",
        "x,y\n0,a\x1b%s\n1,a\x1b%s\n2.5,a\x1b%s\n.2,a\x1b%s\n1.2,a\x1b%s\n2,a\x1b%s\n7,b\n9,b\n");
    json_t *root = run_for_json("train t.csv --label y --plain");
    json_t *first = json_array_get(json_object_get(root, "classes"), 0);
    ck_assert_str_eq(json_string_value(json_object_get(first, "class")), "a\x1b%s");
    ck_assert_double_eq_tol(get_json_number(root, "classes", 0, "share"), 0.75, 1e-12);
    json_decref(root);
    ck_assert_ptr_null(strchr(OUTPUT("semimix train t.csv --label y --plain"), '\x1b'));
    ASSERT_FAILS(2, "standard output to itself", "semimix train t.csv --label y --json -o -");
}
END_TEST

START_TEST(one_labelled_class_gets_advice_and_no_error_rate)
{
    const char *text = OUTPUT("sed -E '2,$s/(versicolor|virginica)$//' \"$DATA\"/iris.csv | "
                              "semimix semi - --label class");
    ASSERT_CONTAINS(text, "--new-classes");
    ck_assert_ptr_null(strstr(text, "Error"));
}
END_TEST

/* Setosa, a third of the rows, has a mean petal length of 1.462 against 4.906. */
START_TEST(a_cluster_is_described_in_the_tables_units)
{
    const char *const command = "cluster -k 2 --covariance full --bootstrap 10 " IRIS;
    ASSERT_CONTAINS(OUTPUT("semimix %s", command), "Petal.Length 1.46 (4.91)");
    json_t *root = run_for_json(command);
    ck_assert_double_eq(get_json_number(root, "clusters", 1, "rows"), 50);
    ck_assert_double_gt(get_json_number(root, "separation", 1, "certainty"), 0.99);
    ck_assert_double_gt(get_json_number(root, "bootstrap", 1, "stability"), 0.95);
    json_decref(root);
}
END_TEST

START_TEST(a_bootstrap_is_the_same_on_any_threads_and_from_disk)
{
    make_blobs("blobs.csv", 3000);
    const char *const command =
        "semimix cluster blobs.csv --label class -k 3 --covariance full --bootstrap 3";
    const char *text = strstr(OUTPUT("%s --threads 2", command), "Stability");
    ck_assert_str_eq(text, strstr(OUTPUT("%s --threads 1", command), "Stability"));
    ck_assert_str_eq(text, strstr(OUTPUT("%s --memory 16K", command), "Stability"));
}
END_TEST

START_TEST(importance_ranks_the_informative_column_first)
{
    OUTPUT("awk 'BEGIN { print \"noise,signal,y\"; for (i = 0; i < 60; i++) print sin(i * i) \",\" "
           "i %% 2 * 5 + cos(3 * i) \",\" i %% 2 }' >t.csv\n"
           "semimix train t.csv --label y --plain --covariance diag -o m.json");
    ASSERT_CONTAINS(OUTPUT("semimix evaluate m.json t.csv --label y --importance"),
                    "error\nsignal");
    json_t *root = run_for_json("evaluate m.json t.csv --label y --importance");
    ck_assert_double_gt(get_json_number(root, "importance", 0, "error"), 0.3);
    ck_assert_double_eq(get_json_number(root, "importance", 1, "error"), 0);
    ck_assert_double_eq(get_json_number(root, "classes", 0, "auc"), 1);
    json_decref(root);
}
END_TEST

START_TEST(kept_cells_match_those_of_predict)
{
    write_file("t.csv", "id,x,class\n\"a,1\",0,p\n=2+3,1,p\n,,\n007,.4,\nd,9,q\ne,8.2,q\nf,5,\n");
    const char *rows = OUTPUT("semimix train - --label class --columns x --plain -q -o m.json "
                              "--predictions - --keep id,class <t.csv");
    ASSERT_CONTAINS(rows, "id,input_class,class,probability,log_density\n\"a,1\",p,p,");
    ck_assert_str_eq(rows, OUTPUT("semimix predict m.json t.csv --keep id,class"));
    ck_assert_str_eq(
        OUTPUT("semimix review m.json t.csv --label class --keep id -o - | cut -d, -f1-3 | sort"),
        "007,label,5\nf,label,8\nid,action,line\n");
    ASSERT_CONTAINS(OUTPUT("semimix review m.json t.csv --label class --keep id | tr -s ' '"),
                    "\n5 007 p ");
    ASSERT_FAILS(2, "needs --predictions", "semimix train t.csv --label class --keep id");
}
END_TEST

/* Guessing one of three equal classes is wrong two times in three. */
START_TEST(the_error_is_reported_with_its_baseline)
{
    ASSERT_CONTAINS(OUTPUT("semimix train " IRIS), "against 66.7% for always guessing");
    ASSERT_CONTAINS(OUTPUT("semimix semi \"$DATA\"/wine-partial.csv --label class"),
                    "too few labels to tell");
}
END_TEST

START_TEST(with_few_labels_the_error_interval_comes_first)
{
    ASSERT_CONTAINS(OUTPUT("semimix train \"$DATA\"/wine-partial.csv --label class"),
                    "Error      between ");
    ASSERT_CONTAINS(OUTPUT("semimix train " IRIS), "% (cross-validated; 95% interval ");
}
END_TEST

/* The labels are balanced over ten classes, though the unlabelled rows are mostly of one. */
START_TEST(the_baseline_error_is_that_of_the_labelled_rows)
{
    OUTPUT("awk 'BEGIN { print \"x,y\"; for (i = 0; i < 300; i++) { c = i < 150 ? i %% 10 : 0; "
           "print c * 5 + sin(i * i) \",\" (i < 50 ? \"c\" c : \"\") } }' >t.csv");
    ASSERT_CONTAINS(OUTPUT("semimix semi t.csv --label y -o m.json"), "against 90.0% for");
    ck_assert_ptr_null(strstr(OUTPUT("semimix show m.json"), "guessing"));
}
END_TEST

/* With one label in each class, no row can be held out. */
START_TEST(only_a_cross_validated_classifier_is_called_calibrated)
{
    write_file("t.csv", "x,y\n0,a\n.4,\n1.1,\n9,b\n8.3,\n9.6,\n");
    ck_assert_ptr_null(strstr(OUTPUT("semimix semi t.csv --label y"), "calibrated"));
    ASSERT_CONTAINS(OUTPUT("semimix semi t.csv --label y --json"), "\"calibrated\": false");
    ASSERT_CONTAINS(OUTPUT("semimix train " IRIS " --json"), "\"calibrated\": true");
}
END_TEST

/* The colour is a formula in nine rows of ten of the first class, and never in the second. */
START_TEST(levels_are_shown_and_written_as_their_text)
{
    OUTPUT("awk 'BEGIN { print \"colour,x,y\"; for (i = 0; i < 400; i++) print (i %% 2 == 0 && i "
           "%% 20 ? \"=red()\" : \"blue%%s\") \",\" i %% 2 * 9 + sin(i) \",\" i %% 2 }' >t.csv\n"
           "semimix train t.csv --label y -o m.json; printf 'colour,x\\n,0\\n,9\\n' >holes.csv");
    ck_assert_str_eq(OUTPUT("semimix impute m.json holes.csv"), "colour,x\n'=red(),0\nblue%s,9\n");
    ck_assert_str_eq(OUTPUT("semimix sample m.json -n 50 | cut -d, -f1 | LC_ALL=C sort -u"),
                     "'=red()\nblue%s\ncolour\n");
    ck_assert_double_eq_tol(parse_number_after(OUTPUT("semimix show m.json"), "colour: =red()"), 90,
                            5);
    ASSERT_CONTAINS(OUTPUT("semimix plot m.json --kind levels"), "colour: blue%s");
    ASSERT_CONTAINS(OUTPUT("semimix cluster t.csv --ignore y -k 2"), "--categories");
}
END_TEST

/* The counts are binomial(10, 1/2), so their mean has the standard error √(2.5 / 1024) = 0.049. */
START_TEST(a_histogram_is_resampled_by_its_counts)
{
    write_file("h.csv",
               "x,n\n0,1\n1,10\n2,45\n3,120\n4,210\n5,252\n6,210\n7,120\n8,45\n9,10\n10,1\n");
    const char *json = OUTPUT("semimix cluster h.csv --columns x --weight n -k 1 --covariance full "
                              "--bootstrap 100 --json | tr -d ' \\n'");
    ck_assert_double_eq_tol(parse_number_after(json, "\"mean_intervals\":{\"x\":["),
                            5 - 1.98 * 0.049, 0.025);
}
END_TEST

START_TEST(components_may_outnumber_clusters)
{
    json_t *root = run_for_json("cluster \"$DATA\"/faithful.csv -k 2 --components 4");
    ck_assert_int_eq(json_integer_value(json_object_get(root, "cluster_count")), 2);
    ck_assert_int_eq(json_integer_value(json_object_get(root, "component_count")), 4);
    json_decref(root);
}
END_TEST

START_TEST(predict_and_evaluate_agree_with_or_without_calibration)
{
    const char *text = OUTPUT("semimix train " IRIS " -o m.json %s", _i ? "--uncalibrated" : "");
    ck_assert_int_eq(!strstr(text, "calibrated"), _i);
    const char *mean_probability =
        OUTPUT("semimix predict m.json \"$DATA\"/iris.csv | awk -F, 'NR > 1 { "
               "sum += $2 } END { printf \"mean %%.12f\", sum / 150 }'");
    json_t *root = run_for_json("evaluate m.json " IRIS);
    double mean = 0;
    for (size_t bin = 0; bin < SMX_RELIABILITY_BINS; bin++)
        if (get_json_number(root, "reliability", bin, "rows") > 0)
            mean += get_json_number(root, "reliability", bin, "rows") *
                    get_json_number(root, "reliability", bin, "probability") / 150;
    ck_assert_double_eq_tol(mean, parse_number_after(mean_probability, "mean"), 1e-9);
    json_decref(root);
    ck_assert_str_eq(
        OUTPUT("semimix predict m.json \"$DATA\"/iris.csv --priors 0,1,0 | cut -d, -f1 | uniq"),
        "class\nversicolor\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("summaries");
    TCase *tests = add_command_case(suite, "summaries");
    tcase_add_loop_test(tests, every_summary_is_json_on_request, 0, 7);
    tcase_add_test(tests, json_has_unescaped_names_and_fractional_shares);
    tcase_add_test(tests, one_labelled_class_gets_advice_and_no_error_rate);
    tcase_add_test(tests, a_cluster_is_described_in_the_tables_units);
    tcase_add_test(tests, a_bootstrap_is_the_same_on_any_threads_and_from_disk);
    tcase_add_test(tests, importance_ranks_the_informative_column_first);
    tcase_add_test(tests, kept_cells_match_those_of_predict);
    tcase_add_test(tests, the_error_is_reported_with_its_baseline);
    tcase_add_test(tests, with_few_labels_the_error_interval_comes_first);
    tcase_add_test(tests, the_baseline_error_is_that_of_the_labelled_rows);
    tcase_add_test(tests, only_a_cross_validated_classifier_is_called_calibrated);
    tcase_add_test(tests, levels_are_shown_and_written_as_their_text);
    tcase_add_test(tests, a_histogram_is_resampled_by_its_counts);
    tcase_add_test(tests, components_may_outnumber_clusters);
    tcase_add_loop_test(tests, predict_and_evaluate_agree_with_or_without_calibration, 0, 2);
    return suite;
}
