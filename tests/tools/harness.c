#include "tools/harness.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char case_directory[PATH_MAX];

/* The strings returned to the current test, newest first. end_test frees them. */
static struct text_node {
    char *text;
    size_t size;
    struct text_node *next;
} *text_list;

static FILE *begin_text(void)
{
    struct text_node *node = calloc(1, sizeof *node);
    ck_assert_ptr_nonnull(node);
    node->next = text_list;
    text_list = node;
    return open_memstream(&text_list->text, &text_list->size);
}

static const char *end_text(FILE *stream)
{
    ck_assert_int_eq(fclose(stream), 0);
    return text_list->text;
}

static void create_case_directory(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(case_directory, sizeof case_directory, "%s/semimix-XXXXXX",
             parent ? parent : P_tmpdir);
    ck_assert_ptr_nonnull(mkdtemp(case_directory));
}

static int remove_entry(const char *path, const struct stat *status, int type,
                        struct FTW *walk_state)
{
    (void)status, (void)type, (void)walk_state;
    return remove(path);
}

static void remove_case_directory(void)
{
    nftw(case_directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void begin_test(void)
{
    char directory[] = "XXXXXX";
    ck_assert(chdir(case_directory) == 0 && mkdtemp(directory) && chdir(directory) == 0);
}

static void end_test(void)
{
    while (text_list) {
        struct text_node *next = text_list->next;
        free(text_list->text);
        free(text_list);
        text_list = next;
    }
}

TCase *add_command_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_unchecked_fixture(tests, create_case_directory, remove_case_directory);
    tcase_add_checked_fixture(tests, begin_test, end_test);
    suite_add_tcase(suite, tests);
    return tests;
}

command_result run_script(const char *format, ...)
{
    setenv("SOURCE", SOURCE_DIR, 1);
    setenv("BUILD", BUILD_DIR, 1);
    FILE *script = begin_text();
    fputs("export PATH=\"$BUILD/tools:$PATH\" DATA=\"$SOURCE/datasets\" LC_ALL=C\n"
          "exec </dev/null >../out 2>../err\n",
          script);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(script, format, arguments);
    va_end(arguments);

    /* NOLINTNEXTLINE(bugprone-command-processor): the tests are shell scripts */
    const int status = system(end_text(script));
    const command_result result = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                                   read_file("../out"), read_file("../err")};
    ck_assert_msg(!strstr(result.err, "Sanitizer") && !strstr(result.err, "runtime error:"),
                  "%.3000s", result.err);
    return result;
}

const char *assert_exit_status(command_result result, int status, const char *message,
                               const char *file, int line)
{
    ck_assert_msg(result.status == status, "%s:%d: exit status %d, expected %d: %.3000s", file,
                  line, result.status, status, result.err);
    assert_contains(result.err, message, file, line);
    return result.out;
}

void assert_contains(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(strstr(text, part), "%s:%d: no \"%s\" in: %.3000s", file, line, part, text);
}

void write_file(const char *path, const char *text)
{
    FILE *stream = fopen(path, "w");
    ck_assert_msg(stream && fputs(text, stream) >= 0 && fclose(stream) == 0, "cannot write %s",
                  path);
}

const char *read_file(const char *path)
{
    FILE *stream = fopen(path, "r");
    ck_assert_msg(stream, "cannot read %s", path);
    FILE *copy = begin_text();
    for (int byte = getc(stream); byte != EOF; byte = getc(stream))
        putc(byte, copy);
    fclose(stream);
    return end_text(copy);
}

size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

double parse_number_after(const char *text, const char *marker)
{
    const char *start = strstr(text, marker);
    ck_assert_msg(start, "no \"%s\" in: %.3000s", marker, text);
    start += strlen(marker);
    char *end;
    const double number = strtod(start, &end);
    ck_assert_msg(end != start, "no number after \"%s\" in: %.3000s", marker, text);
    return number;
}
