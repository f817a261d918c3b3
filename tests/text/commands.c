/* Free text and sparse LIBSVM files, through the command. */
#include "tools/harness.h"

#define GLOSSES "$DATA/glosses.csv"
#define TRAIN "semimix train " GLOSSES " --label class -o model.json"
#define HIDE_LABELS "sed '42,$s/[a-z]*$//' " GLOSSES " > partial.csv"
#define WIDE_FILE "printf '1 1:1 999999:2\\n2 2:1\\n1 1:2\\n2 2:3 5:1\\n' > wide.svm"

static double evaluate_model(void)
{
    return parse_number_after(OUTPUT("semimix evaluate model.json " GLOSSES " --label class"),
                              "Error");
}

START_TEST(unlabelled_text_reduces_the_error)
{
    OUTPUT(HIDE_LABELS "; semimix train partial.csv --label class -o model.json");
    const double supervised_error = evaluate_model();
    OUTPUT("semimix semi partial.csv --label class -o model.json");
    ck_assert_double_lt(evaluate_model(), 0.75 * supervised_error);
}
END_TEST

START_TEST(summaries_list_distinctive_words)
{
    ASSERT_CONTAINS(OUTPUT(TRAIN " | grep '^plant .*,'"), "flowers");
    ASSERT_CONTAINS(OUTPUT("semimix show model.json --json"), "\"flowers\"");
    ASSERT_CONTAINS(OUTPUT("semimix cluster " GLOSSES " --label class -k 4"), "flowers");
}
END_TEST

START_TEST(streamed_predictions_equal_those_of_the_fit)
{
    OUTPUT("(cat " GLOSSES "; for i in $(seq 24); do sed 1d " GLOSSES "; done) > long.csv\n"
           "semimix train long.csv --label class --plain -o model.json --predictions fit.csv &&\n"
           "semimix predict model.json long.csv | cmp - fit.csv");
}
END_TEST

START_TEST(a_word_of_one_document_is_not_saved)
{
    write_file("notes.csv", "id,subject,body,class\n1,Pear,ripe xyzzy xyzzy,a\n2,pear,ripe,a\n"
                            "3,tin,ore,b\n4,TIN,ore,b\n5,pear,,a\n");
    OUTPUT("semimix train notes.csv --label class --text subject,body --plain -o model.json");
    ASSERT_CONTAINS(read_file("model.json"), "[\"ore\", \"pear\", \"ripe\", \"tin\"]");

    /* With Laplace's smoothing, P(tin | a) = 1/9 and P(tin | b) = 3/8; the priors are 3:2. */
    write_file("new.csv", "body,subject\nxyzzy,plugh\nTin,\n");
    const command_result result = run_script("semimix predict model.json new.csv");
    ASSERT_CONTAINS(result.err, "1 row has no word that the model knows");
    ck_assert_double_eq_tol(parse_number_after(result.out, "\na,"), 0.6, 1e-12);
    ck_assert_double_eq_tol(parse_number_after(result.out, "\nb,"), 0.75 / (0.75 + 1 / 3.0), 1e-12);
}
END_TEST

START_TEST(text_competes_with_the_other_features)
{
    OUTPUT(
        "awk '{ print (NR == 1 ? \"size\" : NR %% 7 + 0.5) \",\" $0 }' " GLOSSES " > noise.csv\n"
        "awk -F, '{ print (NR == 1 ? \"size\" : length($NF) + ($NF == \"food\") * 9 + rand() / 2) "
        "\",\" $0 }' " GLOSSES " > signal.csv");
    ASSERT_CONTAINS(OUTPUT("semimix train noise.csv --label class"), "size (numbers)");
    const command_result result = run_script("semimix train signal.csv --label class");
    ASSERT_CONTAINS(result.out, "Features   size");
    ASSERT_CONTAINS(result.err, "list it in --text");
    ASSERT_CONTAINS(OUTPUT("semimix train signal.csv --label class --text text"),
                    "Features   text");
}
END_TEST

START_TEST(text_files_need_no_header_or_separator)
{
    OUTPUT("sed -E '1d; s/(.*),(.*)/\\2\\t\\1/; s/[\",;|]//g' " GLOSSES " > labelled.tsv\n"
           "cut -f2 labelled.tsv > lines.txt; (echo text; cat lines.txt) > named.csv");
    ASSERT_CONTAINS(OUTPUT("semimix train labelled.tsv --label 1"), "1600 rows");
    ASSERT_CONTAINS(OUTPUT("semimix cluster lines.txt -k 2"), "1600 rows");
    ASSERT_CONTAINS(OUTPUT("semimix cluster named.csv -k 2 -o model.json"), "1600 rows");
    write_file("new.csv", "text\nlarge bird\nsweet sauce\n");
    ck_assert_uint_eq(count_lines(OUTPUT("semimix predict model.json new.csv")), 3);
}
END_TEST

START_TEST(a_wide_libsvm_file_stays_sparse)
{
    OUTPUT(WIDE_FILE "; semimix train wide.svm --label label -o model.json");
    ck_assert_double_lt(parse_number_after(OUTPUT("echo size $(wc -c < model.json)"), "size"),
                        4000);
    write_file("new.svm", "0 2:1 7:9\n0 1:1\n");
    ck_assert_str_eq(OUTPUT("semimix predict model.json new.svm | cut -d, -f1 | xargs"),
                     "class 2 1\n");
    ASSERT_CONTAINS(OUTPUT("semimix train new.svm wide.svm --label label"), "sparse columns");
    ASSERT_CONTAINS(OUTPUT("semimix train new.svm --label label"), "7 features");
    ASSERT_FAILS(1, "line 2: unexpected '3:1'",
                 "printf '1 1:1\\n1 5:1 3:1\\n' | semimix predict model.json -");
    ASSERT_FAILS(1, "limit of 16777216", "echo '1 16777216:1' | semimix train - --label label");
    ASSERT_FAILS(1, "expected LIBSVM", "semimix predict model.json " GLOSSES);
}
END_TEST

START_TEST(operations_on_dense_rows_are_refused)
{
    const char *const commands[] = {"sample model.json",
                                    "impute model.json " GLOSSES,
                                    "plot model.json " GLOSSES " -o plot.png",
                                    "predict model.json " GLOSSES " --outliers 0.1",
                                    "evaluate model.json " GLOSSES " --label class --importance",
                                    "train " GLOSSES " --label class --init model.json",
                                    "train " GLOSSES " --label class --memory 64K",
                                    "train " GLOSSES " --label class --text text --covariance diag",
                                    "cluster " GLOSSES " --label class -k 2 --bootstrap 20"};
    OUTPUT(TRAIN);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const command_result result = run_script("semimix %s", commands[i]);
        ck_assert_int_ne(result.status, 0);
        ASSERT_CONTAINS(result.err, "sparse rows");
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("text commands");
    TCase *tests = add_command_case(suite, "text commands");
    tcase_add_test(tests, unlabelled_text_reduces_the_error);
    tcase_add_test(tests, summaries_list_distinctive_words);
    tcase_add_test(tests, streamed_predictions_equal_those_of_the_fit);
    tcase_add_test(tests, a_word_of_one_document_is_not_saved);
    tcase_add_test(tests, text_competes_with_the_other_features);
    tcase_add_test(tests, text_files_need_no_header_or_separator);
    tcase_add_test(tests, a_wide_libsvm_file_stays_sparse);
    tcase_add_test(tests, operations_on_dense_rows_are_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
