/* What every command shares: its entry point, its messages and the parsing of its options. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <argp.h>
#include <semimix/semimix.h>
#include <stdio.h>
#include <sys/param.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A command returns its status, and the program prints "semimix NAME: MESSAGE" on failure. The exit
 * code is 2 for SMX_BAD_ARGUMENT and 1 for any other failure. Standard output is closed and checked
 * afterwards, so a command need not test each write to it. */
typedef smx_status command_main(int argc, char **argv, smx_error *error);

command_main train_main, cluster_main, semi_main, update_main, predict_main, show_main,
    evaluate_main, experiment_main, select_main, review_main, impute_main, sample_main, plot_main;

/* Runs the command that argv names, and returns the exit code. */
int run_program(int argc, char **argv);

/* The MPI processes that run this command, or NULL without MPI. */
extern const smx_group *process_group;

/* True for rank 0, the only process that writes files. */
static inline bool is_first_process(void)
{
    return !process_group || process_group->rank == 0;
}

/* Sets the message and evaluates to `status`. A macro, so that static analysers see the status. */
#define FAIL(error, status, ...) (format_error(error, __VA_ARGS__), status)
#define OUT_OF_MEMORY(error) FAIL(error, SMX_NO_MEMORY, "out of memory")

/* Returns early if `call` fails. Use it only where the function has nothing to free. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const smx_status try_status = (call);                                                      \
        if (try_status != SMX_OK)                                                                  \
            return try_status;                                                                     \
    } while (0)

/* Replaces `error->message`, which may be among the arguments. */
void format_error(smx_error *error, const char *format, ...) PRINTF_LIKE(2);

/* Prints "semimix NAME: MESSAGE" on standard error, with control characters escaped. */
void print_note(const char *format, ...) PRINTF_LIKE(1);

/* Prints the library's errors and notes as print_note does, with settings spelt as options. */
void print_messages(const smx_error *messages, size_t count);

/* Spells a library setting as the command's option. */
smx_setting_speller spell_as_option;

/* A summary_output for the command, valid until the end of the enclosing block. */
#define SUMMARY_OUTPUT(file, as_json)                                                              \
    (&(summary_output){.stream = (file), .json = (as_json), .spell = spell_as_option})

/* An argp child for --json. Its input is a bool. */
extern const struct argp json_argp;

/* An argp child, with no input, for --bare-text. */
extern const struct argp csv_argp;

/* smx_output_open for CSV that holds users' text. */
smx_status open_csv(const char *path, smx_output **output, smx_error *error);

/* Runs argp, which exits after --help or wrong usage. */
void parse_arguments(const struct argp *argp, int argc, char **argv, void *input);

/* Each of these parses the value of an option, such as "--seed", and exits with a usage error if it
 * is malformed or out of bounds. A range is "N" or "A:B". */
size_t parse_count(const struct argp_state *state, const char *option, const char *text, size_t min,
                   size_t max);
double parse_number(const struct argp_state *state, const char *option, const char *text,
                    double min, double max);
smx_range parse_range(const struct argp_state *state, const char *option, const char *text,
                      size_t min, size_t max);

/* The index of `text` among `choices`, which are separated by '|'. */
size_t parse_choice(const struct argp_state *state, const char *option, const char *text,
                    const char *choices);

/* Whether --label, --labels-from or --soft-labels was given. */
bool has_label_source(const smx_read_options *options);

/* Reads a list of families for --covariance, or "auto". */
unsigned parse_families(const struct argp_state *state, char *list);

/* A matrix view of `data`. Unlike GSL's views, it may have 0 rows. */
static inline gsl_matrix create_matrix_view(double *data, size_t row_count, size_t column_count)
{
    return (gsl_matrix){
        .size1 = row_count, .size2 = column_count, .tda = column_count, .data = data};
}

constexpr size_t MAX_THREADS = 4096;

#endif
