/* predict as a coprocess: each row is answered before the next is sent. */
#include "tools/harness.h"

static const char *const dialogues[][2] = {
    {"",
     "head -1 $DATA/iris.csv; sed -n '2p;60p' $DATA/iris.csv; echo ,,,,; tail -1 $DATA/iris.csv"},
    {"--encoding CP1252", "sed -n '1,3s/$/\\r/p' $DATA/iris.csv"},
};

/* A row that is held back blocks `read` until the test times out. */
START_TEST(each_row_is_answered_before_the_next_is_sent)
{
    OUTPUT("semimix train $DATA/iris.csv --label class --plain -o model.json; (%s) > rows.csv",
           dialogues[_i][1]);
    const char *actual = OUTPUT("mkfifo requests replies\n"
                                "semimix predict model.json - %s < requests > replies &\n"
                                "exec 3> requests 4< replies\n"
                                "head -2 rows.csv >&3; read -r line <&4; echo \"$line\"\n"
                                "tail -n +3 rows.csv | while read -r row; do\n"
                                "  read -r line <&4; echo \"$line\"; echo \"$row\" >&3\n"
                                "done\n"
                                "read -r line <&4; echo \"$line\"; exec 3>&-; wait $!",
                                dialogues[_i][0]);
    ck_assert_str_eq(actual, OUTPUT("semimix predict model.json rows.csv"));
}
END_TEST

START_TEST(a_row_that_arrives_in_pieces_is_read_whole)
{
    OUTPUT("semimix train $DATA/iris.csv --label class --plain -o model.json");
    ck_assert_str_eq(
        OUTPUT("(head -c 3 $DATA/iris.csv; sleep 0.05; head -c 100 $DATA/iris.csv | tail -c +4;"
               "sleep 0.05; tail -c +101 $DATA/iris.csv) | semimix predict model.json -"),
        OUTPUT("semimix predict model.json $DATA/iris.csv"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("serving");
    TCase *tests = add_command_case(suite, "serving");
    tcase_add_loop_test(tests, each_row_is_answered_before_the_next_is_sent, 0, 2);
    tcase_add_test(tests, a_row_that_arrives_in_pieces_is_read_whole);
    return suite;
}
