/* Atomic file output, and the escaping of CSV text. */
#include "io/tables.h"

#include <unistd.h>

#include <signal.h>
#include <sys/resource.h>

static const char *const fields[][2] = {
    {"cat", "cat"},       {"a,b", "\"a,b\""}, {"5\" \"x\"", "\"5\"\" \"\"x\"\"\""},
    {"a\nb", "\"a\nb\""}, {"=1+1", "'=1+1"},  {"@x", "'@x"},
    {"-2+3", "'-2+3"},    {"'=1", "''=1"},    {"'tis", "'tis"},
    {"-1", "-1"},         {"+", "+"},         {"#1", "\"#1\""},
};

START_TEST(round_trips_text)
{
    smx_output *output;
    smx_error error;
    ASSERT_OK(smx_output_open("t.csv", &output, &error));
    fputs("y,a\n", smx_output_stream(output));
    smx_put_text(output, fields[_i][0]);
    smx_put_number(output, 0.5);
    smx_end_row(output);
    ASSERT_OK(smx_output_close(output, SMX_OK, &error));
    char expected[64];
    snprintf(expected, sizeof expected, "y,a\n%s,0.5\n", fields[_i][1]);
    ck_assert_str_eq(read_file("t.csv"), expected);
    snprintf(expected, sizeof expected, "a;0.5:%s", fields[_i][0]);
    check_files((const char *[]){"t.csv"}, 1, &(smx_read_options){.label = "y", .unlabelled = ""},
                expected);
}
END_TEST

static void put_index(smx_output *output, size_t row, const void *context)
{
    (void)context;
    smx_put_number(output, (double)row);
}

static smx_status write_indices(const char *path, smx_error *error)
{
    smx_output *output;
    smx_status status = smx_output_open(path, &output, error);
    if (status == SMX_OK)
        status = smx_put_rows(output, 10000, put_index, nullptr, 3, error);
    return smx_output_close(output, status, error);
}

START_TEST(writes_through_a_dangling_link)
{
    smx_error error;
    OUTPUT("mkdir d; ln -s second d/first; ln -s ../t d/second; ln -s loop loop");
    ASSERT_OK(write_indices("d/first", &error));
    OUTPUT("test -L d/first && test -L d/second");
    ck_assert_uint_eq(count_lines(read_file("t")), 10000);
    ck_assert_int_eq(write_indices("loop", &error), SMX_IO_ERROR);
}
END_TEST

START_TEST(writes_at_descriptor_offset)
{
    FILE *log = fopen("log", "w");
    ck_assert_ptr_nonnull(log);
    fputs("before\n", log);
    fflush(log);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(log));
    smx_error error;
    ASSERT_OK(write_indices(path, &error));
    fputs("after\n", log);
    fclose(log);
    ck_assert_str_eq(OUTPUT("sed -n '1,2p; 10001,$p' log"), "before\n0\n9999\nafter\n");
}
END_TEST

/* This test needs root, to create a file that another user owns. */
START_TEST(preserves_owner)
{
    OUTPUT("seq 99999 >t; chmod 666 t; chmod 777 .; chown 12345:12345 t");
    ck_assert_int_eq(seteuid(_i ? 54321 : 0), 0);
    smx_error error;
    const smx_status status = write_indices("t", &error);
    ck_assert_int_eq(seteuid(0), 0);
    ASSERT_OK(status);
    ck_assert_str_eq(OUTPUT("stat -c %%u:%%g:%%a t; wc -l <t; ls -A | grep -c semimix || :"),
                     "12345:12345:666\n10000\n0\n");
}
END_TEST

START_TEST(writes_unescaped_text_on_request)
{
    smx_output *output;
    smx_error error;
    ASSERT_OK(smx_output_open("t", &output, &error));
    smx_output_write_bare_text(output);
    smx_put_text(output, "+ve");
    ASSERT_OK(smx_output_close(output, SMX_OK, &error));
    ck_assert_str_eq(read_file("t"), "+ve");
}
END_TEST

START_TEST(preserves_symlink_and_mode)
{
    smx_error error;
    OUTPUT("echo old >real; chmod 600 real; ln -s real link");
    ASSERT_OK(write_indices("link", &error));
    ck_assert_str_eq(OUTPUT("seq 0 9999 | cmp - real && test -L link && stat -c %%a real"),
                     "600\n");
}
END_TEST

START_TEST(preserves_target_on_write_error)
{
    OUTPUT("mkdir d; echo old >d/t");
    struct rlimit original_limit;
    getrlimit(RLIMIT_FSIZE, &original_limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, original_limit.rlim_max});
    smx_error error;
    const smx_status status = write_indices("d/t", &error);
    setrlimit(RLIMIT_FSIZE, &original_limit);
    ck_assert_int_eq(status, SMX_IO_ERROR);
    ASSERT_CONTAINS(error.message, "cannot write d/t");
    ck_assert_str_eq(OUTPUT("ls -A d; cat d/t"), "t\nold\n");
}
END_TEST

START_TEST(makes_text_printable)
{
    ck_assert_str_eq(SMX_PRINTABLE("é\x1b[2J\xc2\x9b\xff"), "é\\x1b[2J\\x9b\\xff");
    ck_assert_str_eq(smx_printable("ééééé", (char[9]){}, 9), "éé...");
    ck_assert_uint_eq(smx_text_width("é猫"), 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("output");
    TCase *tests = add_command_case(suite, "output");
    tcase_add_loop_test(tests, round_trips_text, 0, COUNT(fields));
    tcase_add_test(tests, preserves_symlink_and_mode);
    tcase_add_test(tests, preserves_target_on_write_error);
    tcase_add_test(tests, makes_text_printable);
    tcase_add_test(tests, writes_through_a_dangling_link);
    tcase_add_test(tests, writes_at_descriptor_offset);
    if (geteuid() == 0)
        tcase_add_loop_test(tests, preserves_owner, 0, 2);
    tcase_add_test(tests, writes_unescaped_text_on_request);
    return suite;
}
