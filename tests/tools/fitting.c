/* train, cluster and semi. */
#include "tools/blobs.h"

#include <math.h>

#define IRIS "\"$DATA\"/iris.csv --label class"
#define WINE "\"$DATA\"/wine-partial.csv --label class"
#define FAITHFUL "\"$DATA\"/faithful.csv"

START_TEST(plain_train_is_the_closed_form)
{
    write_file("t.csv", "name,x,y\np,0,a\nq,2,a\nr,10,b\ns,17,b\nt,12,b\nu,7,\n");
    const char *summary = OUTPUT("semimix train t.csv --label y --plain -o m.json");
    ASSERT_CONTAINS(summary, "6 rows, 1 feature\n");
    ASSERT_CONTAINS(summary, "name (text)");
    ASSERT_CONTAINS(summary, "5 labelled, 1 unlabelled and left out");
    smx_model *model = load_model("m.json");
    const double max_error =
        fmax(fmax(fabs(model->weights[0] - 0.4), fabs(model->means[1] - 13)),
             fmax(fabs(model->covariances[0] - 1), fabs(model->covariances[1] - 26.0 / 3)));
    ck_assert_double_lt(max_error, 1e-12);
    smx_model_free(model);
}
END_TEST

START_TEST(semi_on_a_labelled_table_is_train)
{
    ck_assert_str_eq(OUTPUT("semimix semi " IRIS " -o -"), OUTPUT("semimix train " IRIS " -o -"));
}
END_TEST

START_TEST(semi_reports_its_chosen_settings)
{
    const char *summary = OUTPUT("semimix semi " WINE);
    ASSERT_CONTAINS(summary, "178 rows, 13 features");
    ASSERT_CONTAINS(summary, "an unlabelled row has weight ");
    ASSERT_CONTAINS(OUTPUT("semimix semi " WINE " --json"), "\"error_with_unlabelled\"");
    ASSERT_CONTAINS(summary, "no model; name a file with -o");
}
END_TEST

START_TEST(options_override_automatic_choices)
{
    OUTPUT("semimix semi " WINE " --unlabelled-weight 0.25 --per-class 2 --covariance diag -o m");
    smx_model *model = load_model("m");
    ck_assert(model->fit.unlabelled_weight == 0.25 && model->components == 6 &&
              model->family == SMX_DIAG);
    smx_model_free(model);
}
END_TEST

START_TEST(new_classes_finds_an_unlabelled_class)
{
    ASSERT_CONTAINS(OUTPUT("sed 's/setosa//' \"$DATA\"/iris.csv | semimix semi - --label class "
                           "--new-classes 0:1 -q --predictions - | sed -n 2,51p | cut -d, -f1 | "
                           "uniq -c"),
                    " 50 new1\n");
}
END_TEST

START_TEST(sets_and_soft_labels_agree)
{
    write_file("sets.csv", "x,y\n0,a\n1.5,a\n0.7,a\n9,b\n11.2,b\n8.1,b\n4,a|b\n6.3,a|b\n");
    write_file("soft.csv", "x,a,b\n0,1,0\n1.5,1,0\n0.7,1,0\n9,0,1\n11.2,0,1\n8.1,0,1\n4,.5,.5\n"
                           "6.3,.5,.5\n");
    const char *const start = "\"mean\": [";
    ck_assert_double_eq_tol(
        parse_number_after(OUTPUT("semimix semi sets.csv --label y --label-sets '|' --plain -o -"),
                           start),
        parse_number_after(OUTPUT("semimix semi soft.csv --soft-labels a,b --plain -o -"), start),
        1e-6);
}
END_TEST

/* The published best is mclust's EEE with three components. */
START_TEST(cluster_tabulates_its_search)
{
    const char *summary = OUTPUT("semimix cluster " FAITHFUL
                                 " --plain --covariance auto -k 2:3 --table t.csv -o m.json");
    ck_assert_double_le(parse_number_after(summary, "BIC "), 2314.32);
    const char *table = read_file("t.csv");
    ASSERT_CONTAINS(table, "family,components,parameters,log_likelihood,bic,icl,aic,reason,entropy,"
                           "sabic,smallest_class,replications\n"
                           "EEE,3,11,");
    ck_assert_uint_eq(count_lines(table), 1 + 2 * SMX_FAMILY_COUNT);
    ASSERT_CONTAINS(OUTPUT("semimix cluster " FAITHFUL " --covariance tied,VII --criterion icl"),
                    "ICL");
}
END_TEST

START_TEST(cluster_only_scores_with_labels)
{
    make_blobs("blobs.csv", 300);
    const char *summary = OUTPUT("semimix cluster blobs.csv --label class -o with.json");
    ASSERT_CONTAINS(summary, "3 clusters");
    ASSERT_CONTAINS(summary, "adjusted Rand index 1.000");
    OUTPUT("semimix cluster blobs.csv --ignore class -o without.json; cmp with.json without.json");
}
END_TEST

START_TEST(outliers_are_assigned_to_noise)
{
    make_blobs("blobs.csv", 300);
    ASSERT_CONTAINS(OUTPUT("printf '30,25,\\n-15,20,\\n25,-12,\\n' | cat blobs.csv - | "
                           "semimix cluster - -k 3 --noise --predictions - | tail -n 3 | "
                           "cut -d, -f1"),
                    "noise\nnoise\nnoise\n");
}
END_TEST

START_TEST(the_trace_has_each_step)
{
    OUTPUT("semimix cluster " FAITHFUL " -k 3 --plain --max-iter 1 -o start.json");
    OUTPUT("semimix cluster " FAITHFUL " --plain --init start.json --tol 0 --max-iter 7 --trace t");
    const char *trace = read_file("t");
    ASSERT_CONTAINS(trace, "iteration,log_likelihood,objective,q,entropy,bound,kl\n1,");
    ck_assert_uint_eq(count_lines(trace), 8);
    ck_assert_str_eq(OUTPUT("awk -F, 'NR > 1 && $1 == NR - 1 && ($6 + $7 - $2) ^ 2 < 1e-16 && "
                            "($4 + $5 - $6) ^ 2 < 1e-16 && $7 >= 0' t | wc -l"),
                     "7\n");
    ASSERT_FAILS(2, "-k", "semimix cluster " FAITHFUL " --init start.json -k 2");
}
END_TEST

START_TEST(predictions_option_matches_predict_on_piped_input)
{
    const char *written = OUTPUT(
        "cat \"$DATA\"/wine-partial.csv | semimix semi - --label class -o m --predictions -");
    ck_assert_uint_eq(count_lines(written), 179);
    ck_assert_str_eq(written, OUTPUT("semimix predict m \"$DATA\"/wine-partial.csv"));
}
END_TEST

START_TEST(threads_do_not_change_the_model)
{
    ck_assert_str_eq(OUTPUT("semimix semi " WINE " --threads 1 -o -"),
                     OUTPUT("semimix semi " WINE " --threads 7 -o -"));
}
END_TEST

START_TEST(quiet_leaves_only_warnings)
{
    ck_assert_str_eq(OUTPUT("semimix train " IRIS " --quiet -o m.json 2>&1"), "");
    ASSERT_FAILS(0, "had not converged", "semimix semi " WINE " --quiet --plain --max-iter 1");
}
END_TEST

/* The table is absent, so each message shows that the outputs were checked first. */
START_TEST(outputs_are_checked_before_the_data_is_read)
{
    const char *const options[] = {"-o", "--predictions", "--trace", "--table", "--checkpoint"};
    write_file("other.csv", "x\n1\n2\n");
    ASSERT_FAILS(1, "cannot write no/out", "semimix cluster absent.csv %s no/out", options[_i]);
    ASSERT_FAILS(2, "overwrite", "semimix cluster absent.csv other.csv %s ./other.csv",
                 options[_i]);
    ASSERT_FAILS(2, "two outputs", "semimix cluster absent.csv %s out %s ./out", options[_i],
                 options[(_i + 1) % 5]);
    ck_assert_str_eq(OUTPUT("ls -A"), "other.csv\n");
}
END_TEST

START_TEST(a_failed_fit_names_file_and_remedy_and_keeps_old_outputs)
{
    write_file("t.csv", "x,z,y\n0,1,a\n2,7,a\n10,3,b\n17,1,b\n12,8,b\n");
    write_file("m.json", "old");
    const command_result result =
        run_script("semimix train t.csv --label y --plain -o m.json --trace trace");
    ck_assert_int_eq(result.status, 1);
    ASSERT_CONTAINS(result.err, "semimix train: t.csv: ");
    ASSERT_CONTAINS(result.err, "without --plain");
    ck_assert_str_eq(OUTPUT("cat m.json; ls -A"), "oldm.json\nt.csv\n");
    ASSERT_FAILS(1, "no row has a label", "semimix semi t.csv --label y --unlabelled a,b");
}
END_TEST

static const struct {
    const char *arguments, *message;
} usage_errors[] = {
    {"train", "expected a DATA file"},
    {"train t.csv", "--label COL"},
    {"semi t.csv --label y -k 2", "invalid option"},
    {"cluster t.csv -k 0", "-k takes"},
    {"cluster t.csv -k 5:2", "-k takes"},
    {"cluster t.csv -k 2x", "-k takes"},
    {"cluster t.csv --covariance full,round", "not 'round'"},
    {"cluster t.csv --criterion dic", "bic|icl|aic"},
    {"cluster t.csv --seed -1", "--seed takes"},
    {"cluster t.csv --max-iter 99999999999999999999", "--max-iter takes"},
    {"cluster t.csv --tol nan", "--tol takes"},
    {"cluster t.csv --checkpoint -", "name of a file"},
    {"semi t.csv --label y --unlabelled-weight -1", "at least 0"},
};

START_TEST(wrong_usage_exits_2)
{
    ASSERT_FAILS(2, usage_errors[_i].message, "semimix %s", usage_errors[_i].arguments);
}
END_TEST

START_TEST(the_summary_names_the_features)
{
    ASSERT_CONTAINS(OUTPUT("semimix cluster $DATA/faithful.csv -k 1"),
                    "Features   eruptions, waiting\n");
    ASSERT_CONTAINS(OUTPUT("semimix cluster $DATA/wine.csv -k 1"), ", ..., class\n");
}
END_TEST

START_TEST(an_oversized_fit_reports_its_required_memory)
{
    OUTPUT("for row in 1 2 3; do seq -s, -f %%g.$row $row $row $((70000 * row)); done >wide.csv");
    ASSERT_FAILS(1, "70000 features need about",
                 "semimix cluster wide.csv --no-header -k 2 --covariance full");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("fitting");
    TCase *tests = add_command_case(suite, "fitting");
    tcase_add_test(tests, plain_train_is_the_closed_form);
    tcase_add_test(tests, semi_on_a_labelled_table_is_train);
    tcase_add_test(tests, semi_reports_its_chosen_settings);
    tcase_add_test(tests, options_override_automatic_choices);
    tcase_add_test(tests, new_classes_finds_an_unlabelled_class);
    tcase_add_test(tests, sets_and_soft_labels_agree);
    tcase_add_test(tests, cluster_tabulates_its_search);
    tcase_add_test(tests, cluster_only_scores_with_labels);
    tcase_add_test(tests, outliers_are_assigned_to_noise);
    tcase_add_test(tests, the_trace_has_each_step);
    tcase_add_test(tests, predictions_option_matches_predict_on_piped_input);
    tcase_add_test(tests, threads_do_not_change_the_model);
    tcase_add_test(tests, quiet_leaves_only_warnings);
    tcase_add_loop_test(tests, outputs_are_checked_before_the_data_is_read, 0, 5);
    tcase_add_test(tests, a_failed_fit_names_file_and_remedy_and_keeps_old_outputs);
    tcase_add_loop_test(tests, wrong_usage_exits_2, 0, sizeof usage_errors / sizeof *usage_errors);
    tcase_add_test(tests, the_summary_names_the_features);
    tcase_add_test(tests, an_oversized_fit_reports_its_required_memory);
    return suite;
}
