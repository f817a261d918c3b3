/* Runs whole commands as a user would, each test in its own empty directory. */
#ifndef TESTS_CLI_HARNESS_H
#define TESTS_CLI_HARNESS_H

#include "support/suite.h"

#include <string.h>

typedef struct command_result {
    int status; /* as the shell reports it: the exit code, or 128 plus a signal */
    const char *out;
    const char *err;
} command_result;

/* Adds a test case whose tests may use the functions below. All text that those return is valid
 * until the test ends. */
TCase *add_command_case(Suite *suite, const char *name);

/* Runs a shell script, formatted as by printf. It finds the built programs on its PATH, the bundled
 * tables in $DATA and the source tree in $SOURCE. A sanitiser's report fails the test. */
command_result run_script(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs a script that must succeed, and returns its standard output. */
#define OUTPUT(...) assert_exit_status(run_script(__VA_ARGS__), 0, "", __FILE__, __LINE__)

/* Runs a script that must exit with `status` and have `message` in its standard error. */
#define ASSERT_FAILS(status, message, ...)                                                         \
    assert_exit_status(run_script(__VA_ARGS__), status, message, __FILE__, __LINE__)

#define ASSERT_CONTAINS(text, part) assert_contains(text, part, __FILE__, __LINE__)

void write_file(const char *path, const char *text);
const char *read_file(const char *path);
size_t count_lines(const char *text);

/* The number that follows the first `marker` in `text`. */
double parse_number_after(const char *text, const char *marker);

const char *assert_exit_status(command_result result, int status, const char *message,
                               const char *file, int line);
void assert_contains(const char *text, const char *part, const char *file, int line);

#endif
