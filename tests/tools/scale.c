/* Long fits: several files, tables on disk, signals, checkpoints and progress. */
#include "tools/blobs.h"

#include <signal.h>

#define NON_TERMINATING_FIT                                                                        \
    "semimix cluster blobs.csv -k 4 --covariance full " NON_TERMINATING_OPTIONS

START_TEST(several_files_are_one_table)
{
    make_blobs("blobs.csv", 300);
    OUTPUT("head -n 101 blobs.csv >1.csv; sed 2,101d blobs.csv >2.csv");
    ck_assert_str_eq(OUTPUT("semimix train 1.csv 2.csv --label class -o -"),
                     OUTPUT("semimix train blobs.csv --label class -o -"));
}
END_TEST

START_TEST(a_table_on_disk_gives_the_same_bytes)
{
    const char *const commands[] = {"train", "semi", "cluster -k 3 --covariance full"};
    make_blobs("blobs.csv", 20000);
    OUTPUT("sed -i '200,$s/[abc]$//' blobs.csv\n"
           "for size in 1G 64K; do\n"
           "  semimix %s blobs.csv --label class --memory $size -o $size.json \\\n"
           "    --predictions $size.csv >$size.txt || exit\n"
           "done\n"
           "cmp 1G.json 64K.json && cmp 1G.csv 64K.csv && cmp 1G.txt 64K.txt",
           commands[_i]);
}
END_TEST

START_TEST(a_signal_saves_a_partial_model_that_resumes)
{
    const int signal_number = _i ? SIGINT : SIGTERM;
    make_blobs("blobs.csv", 500);
    write_file("m.json", "old");
    ASSERT_FAILS(128 + signal_number, "--init m.json.partial",
                 NON_TERMINATING_FIT
                 " -o m.json --trace t.csv --checkpoint c.json &\n" WAIT_FOR_FILE(
                     "c.json") "kill -%d $!; wait $!",
                 signal_number);
    ck_assert_str_eq(OUTPUT("cat m.json; ls -A"), "oldblobs.csv\nc.json\nm.json\nm.json.partial\n");
    smx_model *partial = load_model("m.json.partial");
    ck_assert(!partial->fit.converged && partial->components == 4 && partial->fit.iterations > 0);

    OUTPUT("semimix cluster blobs.csv --init m.json.partial -o m.json");
    smx_model *resumed = load_model("m.json");
    ck_assert(resumed->fit.converged && resumed->components == 4);
    ck_assert_double_gt(resumed->fit.log_likelihood, partial->fit.log_likelihood - 1);
    smx_model_free(partial);
    smx_model_free(resumed);
}
END_TEST

START_TEST(a_kill_at_any_moment_leaves_a_checkpoint)
{
    make_blobs("blobs.csv", 500);
    ASSERT_FAILS(128 + SIGKILL, "",
                 NON_TERMINATING_FIT " --checkpoint c.json &\n" WAIT_FOR_FILE(
                     "c.json") "sleep 0.0%d; kill -KILL $!; wait $!",
                 _i);
    OUTPUT("semimix cluster blobs.csv --init c.json --checkpoint c.json -o m.json");
    ck_assert_str_eq(read_file("c.json"), read_file("m.json"));
}
END_TEST

START_TEST(progress_is_printed_only_to_a_terminal)
{
    make_blobs("blobs.csv", 500);
    OUTPUT(NON_TERMINATING_FIT " 2>piped & piped=$!\n"
                               "script -qfc 'echo $$ >pid; exec " NON_TERMINATING_FIT
                               "' terminal >/dev/null &\n"
                               "until grep -qs 'iteration [0-9]' terminal; do\n"
                               "  kill -0 $! || break; sleep 0.05\n"
                               "done\n"
                               "kill $piped $(cat pid); wait");
    ASSERT_CONTAINS(read_file("terminal"), "\riteration ");
    ck_assert_ptr_null(strchr(read_file("piped"), '\r'));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scale");
    TCase *tests = add_command_case(suite, "scale");
    tcase_add_test(tests, several_files_are_one_table);
    tcase_add_loop_test(tests, a_table_on_disk_gives_the_same_bytes, 0, 3);
    tcase_add_loop_test(tests, a_signal_saves_a_partial_model_that_resumes, 0, 2);
    tcase_add_loop_test(tests, a_kill_at_any_moment_leaves_a_checkpoint, 0, 4);
    tcase_add_test(tests, progress_is_printed_only_to_a_terminal);
    return suite;
}
