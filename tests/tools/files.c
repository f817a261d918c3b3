/* The commands' use of the readers and writers: notes, options and file descriptors. */
#include "tools/harness.h"

#include <sys/socket.h>
#include <unistd.h>

static void train_model(void)
{
    write_file("t.csv", "a,y\n1,+ve\n2,+ve\n# 3,+ve\n8,None\n9.5,None\n");
    ASSERT_FAILS(0, "give --unlabelled=None", "semimix train t.csv --label y -o m.json");
}

START_TEST(notes_rows_that_are_commented_out)
{
    train_model();
    ASSERT_FAILS(0, "skipped line 4", "semimix predict m.json t.csv");
    ASSERT_FAILS(0, "skipped line 4", "semimix evaluate m.json t.csv --label y");
}
END_TEST

START_TEST(writes_bare_text_only_if_asked)
{
    train_model();
    ASSERT_CONTAINS(OUTPUT("semimix predict m.json t.csv"), "\n'+ve,");
    ASSERT_CONTAINS(OUTPUT("semimix predict m.json t.csv --bare-text"), "\n+ve,");
    ASSERT_CONTAINS(OUTPUT("semimix train t.csv --label y --predictions - --bare-text"), "\n+ve,");
}
END_TEST

START_TEST(reads_a_model_from_a_socket)
{
    train_model();
    const char *const model = read_file("m.json");
    int sockets[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    ck_assert_int_eq(write(sockets[1], model, strlen(model)), (ssize_t)strlen(model));
    close(sockets[1]);
    ck_assert_int_eq(dup2(sockets[0], 9), 9);
    ASSERT_CONTAINS(OUTPUT("semimix show - <&9"), "+ve");
}
END_TEST

START_TEST(plot_ignores_gnuterm)
{
    train_model();
    OUTPUT("GNUTERM=no-such semimix plot m.json t.csv -o p.svg");
    ASSERT_CONTAINS(read_file("p.svg"), "</svg>");
}
END_TEST

START_TEST(applies_each_commands_category_default)
{
    OUTPUT("awk 'BEGIN { print \"a,side,y\"; for (i = 0; i < 80; i++) print i * 7 %% 11 / 4 \",\" "
           "substr(\"NSEW\", i %% 4 + 1, 1) \",\" i %% 2 }' >t.csv");
    OUTPUT("semimix train t.csv --label y -o m.json");
    write_file("new.csv", "a,side\n1,n\n1,W\n1,up\n");
    const command_result predicted = run_script("semimix predict m.json new.csv | cut -d, -f1");
    ASSERT_CONTAINS(predicted.out, "class\n0\n1\n");
    ASSERT_CONTAINS(predicted.err, "'up' in column 'side'");
    ASSERT_CONTAINS(OUTPUT("semimix impute m.json new.csv"), "1,up\n");

    ASSERT_CONTAINS(OUTPUT("semimix train t.csv --label y --plain"), "side (text)\n");
    ASSERT_CONTAINS(OUTPUT("semimix train t.csv --label y --plain --categories side"), "a, side\n");
    ASSERT_CONTAINS(OUTPUT("semimix cluster t.csv --ignore y"), "side (text); --categories");
    ASSERT_CONTAINS(OUTPUT("semimix cluster t.csv --ignore y --categories side"), "a, side\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("files");
    TCase *tests = add_command_case(suite, "files");
    tcase_add_test(tests, notes_rows_that_are_commented_out);
    tcase_add_test(tests, writes_bare_text_only_if_asked);
    tcase_add_test(tests, reads_a_model_from_a_socket);
    tcase_add_test(tests, plot_ignores_gnuterm);
    tcase_add_test(tests, applies_each_commands_category_default);
    return suite;
}
