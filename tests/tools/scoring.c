/* evaluate, select, review and the decisions of predict. */
#include "tools/blobs.h"

/* The expected scores of this model on this table are those of scikit-learn 1.9 and SciPy. */
static void write_small_case(void)
{
    write_file("m.json",
               "{\"format\": \"semimix-model\", \"version\": 1, \"features\": [\"x\"],"
               "\"classes\": [\"c\", \"a\", \"b\"], \"covariance\": \"diag\", \"components\": ["
               "{\"class\": \"a\", \"weight\": 0.5, \"mean\": [0], \"covariance\": [1]},"
               "{\"class\": \"b\", \"weight\": 0.25, \"mean\": [2], \"covariance\": [0.5]},"
               "{\"class\": \"c\", \"weight\": 0.25, \"mean\": [4], \"covariance\": [1]}]}");
    write_file("t.csv", "x,y\n-1,a\n.2,a\n.9,a\n1.4,a\n2.6,a\n.4,b\n1.8,b\n2.2,b\n3.4,b\n2.9,c\n"
                        "4.5,c\n5.2,c\n-1,\n1.4,\n2.9,\n");
}

START_TEST(evaluate_matches_scikit_learn)
{
    static const struct {
        const char *key;
        double value;
    } expected[] = {
        {"\"rows\":", 12},
        {"\"error\":", 0.41666666666666663},
        {"\"error_interval\": [", 0.1932603136587566},
        {"\"balanced_accuracy\":", 0.5888888888888889},
        {"\"log_loss\":", 0.8410898040538127},
        {"\"brier\":", 0.5043641464012785},
        {"\"f1\":", 0.5925925925925926},
        {"\"average_precision\":", 0.8279365079365079},
        {"\"adjusted_rand_index\":", 0.03919372900335946},
        {"\"normalised_mutual_information\":", 0.27045701414598516},
    };
    write_small_case();
    const char *json = OUTPUT("semimix evaluate m.json t.csv --label y --json");
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        ck_assert_double_eq_tol(parse_number_after(json, expected[i].key), expected[i].value, 1e-9);
    json = OUTPUT("semimix evaluate m.json t.csv --label y --json | tr -d ' \\n'");
    ASSERT_CONTAINS(json, "{\"class\":\"a\",\"rows\":5,\"precision\":0.75,\"recall\":0.6,");
    ASSERT_CONTAINS(json, "\"counts\":[[2,0,1],[0,3,2],[1,1,2]]");

    const char *text = OUTPUT("semimix evaluate m.json t.csv --label y | tr -s ' '");
    ASSERT_CONTAINS(text, "12, and 3 without a label");
    ASSERT_CONTAINS(text, "41.67% (95% interval 19.33% to 68.05%)");
    ASSERT_CONTAINS(text, "\nb 4 40.0% 50.0% ");
    ASSERT_CONTAINS(text, "c a b\nc 2 0 1\na 0 3 2\nb 1 1 2\n");
}
END_TEST

START_TEST(labels_that_the_model_lacks_count_as_errors)
{
    write_small_case();
    write_file("some.csv", "x,y\n0,a\n0.1,z\n");
    const command_result result = run_script("semimix evaluate m.json some.csv --label y --json");
    ck_assert_double_eq(parse_number_after(result.out, "\"error\":"), 0.5);
    ASSERT_CONTAINS(result.err, "no class 'z'");
    write_file("none.csv", "x,y\n0,q\n0.1,z\n");
    ASSERT_FAILS(1, "not the model's classes",
                 "semimix train t.csv --label y -o m.json\n"
                 "semimix evaluate m.json none.csv --label y");
    ASSERT_FAILS(2, "--label", "semimix evaluate m.json t.csv");
}
END_TEST

START_TEST(class_spellings_are_matched_across_files)
{
    write_file("a.csv", "x,y\n0,Été\n1,Été\n.5,été\n9,01\n8,01\n8.5,1\n");
    write_file("b.csv", "x,y\n0,été\n1,été\n.5,Été\n9,1\n8,1\n8.5,01\n");
    const char *json = OUTPUT("semimix train a.csv --label y --label-case fold -q -o m.json\n"
                              "semimix evaluate m.json b.csv --label y --label-case fold --json");
    ck_assert_double_eq(parse_number_after(json, "\"error\":"), 0);
}
END_TEST

START_TEST(cluster_numbers_are_not_compared_as_labels)
{
    make_blobs("blobs.csv", 300);
    const char *text = OUTPUT("sed -i '2,$y/abc/231/' blobs.csv\n"
                              "semimix cluster blobs.csv -k 3 --ignore class -q -o m.json\n"
                              "semimix evaluate m.json blobs.csv --label class");
    ASSERT_CONTAINS(text, "adjusted Rand index 1.000, normalised mutual information 1.000");
    ck_assert_ptr_null(strstr(text, "Error"));
}
END_TEST

/* By SciPy, the labels on lines 6, 7 and 10 have probabilities 0.048, 0.056 and 0.191. */
START_TEST(review_ranks_uncertain_and_disputed_rows)
{
    write_small_case();
    ck_assert_str_eq(OUTPUT("semimix review m.json t.csv --label y -n 2 -o - | cut -d, -f1-3,5"),
                     "action,line,predicted,other\n"
                     "label,16,b,c\nlabel,15,b,a\ncheck,6,b,a\ncheck,7,a,b\n");
    const char *text = OUTPUT("semimix review m.json t.csv --label y | tr -s ' '");
    ASSERT_CONTAINS(text, "disputes 5 of 12 labels");
    ASSERT_CONTAINS(text, "\n10 c 80.3% b 19.1%\n");
    ASSERT_CONTAINS(OUTPUT("semimix review m.json t.csv"), "10 of 15 unlabelled");
    ASSERT_FAILS(2, "overwrite", "semimix review m.json t.csv -o t.csv");
}
END_TEST

START_TEST(review_finds_flipped_labels_that_were_trained_on)
{
    ck_assert_str_eq(
        OUTPUT("sed '10s/setosa/virginica/; 120s/virginica/setosa/' \"$DATA\"/iris.csv >t.csv\n"
               "semimix train t.csv --label class -q -o m.json\n"
               "semimix review m.json t.csv --label class -n 2 -o - | cut -d, -f2 | sort -n"),
        "line\n10\n120\n");
}
END_TEST

/* For x = 0.9, the probabilities of a and b are 0.756 and 0.239. */
START_TEST(predict_applies_costs_and_explains)
{
    write_small_case();
    write_file("x.csv", "x,id\n0.9,1\n-2,2\n");
    write_file("costs.csv", "true,b,a,c\na,1,0,1\nc,1,1,0\nb,0,4,4\n");
    ck_assert_str_eq(OUTPUT("semimix predict m.json x.csv --costs costs.csv | cut -c1-6"),
                     "class,\nb,0.23\na,0.99\n");
    ck_assert_str_eq(OUTPUT("semimix predict m.json x.csv --explain 3 | cut -d, -f1,4"),
                     "class,explanation\na,x\na,x\n");
    ASSERT_FAILS(1, "line 3, column 4 has 'none'",
                 "sed '3s/0/none/' costs.csv | semimix predict m.json x.csv --costs -");
    ASSERT_FAILS(1, "no class 'd'",
                 "sed s/^c/d/ costs.csv | semimix predict m.json x.csv --costs -");
    ASSERT_FAILS(1, "cross-validated", "semimix predict m.json x.csv --coverage 0.9");
}
END_TEST

START_TEST(predict_and_evaluate_agree_on_sets)
{
    const char *counts = OUTPUT(
        "cp \"$DATA\"/iris.csv t.csv; semimix train t.csv --label class -q -o m.json\n"
        "semimix predict m.json t.csv --coverage 0.99 --max-error 0.01 >p.csv; head -n 1 p.csv\n"
        "echo extra $(grep -o '|' p.csv | wc -l) empty $(grep -c '^,' p.csv)");
    ASSERT_CONTAINS(counts, "class,probability,log_density,set\n");
    ck_assert_double_gt(parse_number_after(counts, "extra"), 0);
    ck_assert_double_gt(parse_number_after(counts, "empty"), 0);
    const char *json = OUTPUT("semimix evaluate m.json t.csv --label class --coverage 0.99 --json");
    ck_assert_double_eq_tol(parse_number_after(json, "\"mean_set_size\":"),
                            1 + parse_number_after(counts, "extra") / 150, 1e-9);
    ASSERT_FAILS(0, "no row gets a class", "semimix predict m.json t.csv --max-error 0.001");
    ASSERT_FAILS(1, "fitted priors", "semimix predict m.json t.csv --coverage 0.9 --priors 1,2,3");

    /* 50 setosa and 10 versicolor, beside one pseudo-row in each of three classes. */
    const command_result result =
        run_script("head -n 61 t.csv >few.csv; semimix predict m.json few.csv --priors estimate");
    ck_assert_double_eq_tol(parse_number_after(result.err, "'setosa' is"), 51.0 / 63, 0.01);
}
END_TEST

START_TEST(select_lists_row_numbers_and_kept_cells)
{
    write_file("t.csv", "name,x\na,0\nb,1\n,\nc,2\nd,20\ne,21\nf,22\n");
    ck_assert_str_eq(OUTPUT("semimix select t.csv --columns x -n 2 --keep name | LC_ALL=C sort"),
                     "b,2\ne,6\nname,row\n");
    ASSERT_FAILS(2, "at most 6", "semimix select t.csv --columns x -n 7");
}
END_TEST

/* Each document has two words that all share, and two of its topic's three. */
START_TEST(documents_are_selected_and_explained_by_their_words)
{
    OUTPUT("awk 'BEGIN { print \"text,class\"; split(\"goal match team vote law senate\", w)\n"
           "  for (i = 0; i < 60; i++) print \"news today\", w[1 + 3 * (i >= 50) + i %% 3],\n"
           "    w[1 + 3 * (i >= 50) + (i + 1) %% 3] \",\" (i < 50 ? \"sport\" : \"politics\") }' "
           ">t.csv\n"
           "semimix train t.csv --label class --text text -q -o m.json");
    write_file("x.csv", "id,text\n1,news senate today\n2,today goal news\n");
    ck_assert_str_eq(OUTPUT("semimix predict m.json x.csv --explain 1 | cut -d, -f1,4"),
                     "class,explanation\npolitics,senate\nsport,goal\n");
    ASSERT_CONTAINS(OUTPUT("semimix select t.csv --text text --ignore class --keep class -n 4"),
                    "politics");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scoring");
    TCase *tests = add_command_case(suite, "scoring");
    tcase_add_test(tests, evaluate_matches_scikit_learn);
    tcase_add_test(tests, labels_that_the_model_lacks_count_as_errors);
    tcase_add_test(tests, class_spellings_are_matched_across_files);
    tcase_add_test(tests, cluster_numbers_are_not_compared_as_labels);
    tcase_add_test(tests, review_ranks_uncertain_and_disputed_rows);
    tcase_add_test(tests, review_finds_flipped_labels_that_were_trained_on);
    tcase_add_test(tests, predict_applies_costs_and_explains);
    tcase_add_test(tests, predict_and_evaluate_agree_on_sets);
    tcase_add_test(tests, select_lists_row_numbers_and_kept_cells);
    tcase_add_test(tests, documents_are_selected_and_explained_by_their_words);
    return suite;
}
