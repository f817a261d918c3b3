#include "common/input.h"

#include "common/command.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KEY_ENCODING = 0x7000,
    KEY_SEPARATOR,
    KEY_DECIMAL,
    KEY_HEADER,
    KEY_NO_HEADER,
    KEY_SKIP,
    KEY_HEADER_ROWS,
    KEY_MISSING,
    KEY_LABEL,
    KEY_LABELS_FROM,
    KEY_UNLABELLED,
    KEY_LABEL_CASE,
    KEY_MANY_CLASSES,
    KEY_LABEL_SETS,
    KEY_SOFT_LABELS,
    KEY_COLUMNS,
    KEY_CATEGORIES,
    KEY_TEXT,
    KEY_IGNORE,
    KEY_WEIGHT,
    KEY_GROUP,
    KEY_MEMORY,
    KEY_THREADS
};

constexpr size_t MAX_HEADER_ROWS = 100;

static char parse_separator(const struct argp_state *state, const char *text)
{
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    if (strcmp(text, "space") == 0)
        return ' ';
    if (strlen(text) != 1 || !strchr(",;:|~^!&/ \t", *text))
        argp_error(state, "--separator is '%s'; expected tab, space or one of , ; : | ~ ^ ! & /",
                   SMX_PRINTABLE(text));
    return *text;
}

static size_t parse_size(const struct argp_state *state, const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    const char *const unit = *end ? strchr(units, toupper((unsigned char)*end)) : nullptr;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end++;
    }
    const bool is_valid = !*end || strcasecmp(end, "B") == 0 || strcasecmp(end, "iB") == 0;
    if (!is_valid || !(bytes >= 1024 && bytes < 0x1p63))
        argp_error(state, "--memory is '%s'; expected a size of at least 1K, such as 256M or 4G",
                   SMX_PRINTABLE(text));
    return (size_t)bytes;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    smx_read_options *options = state->input;
    switch (key) {
    case KEY_ENCODING:
        options->encoding = text;
        break;
    case KEY_SEPARATOR:
        options->separator = parse_separator(state, text);
        break;
    case KEY_DECIMAL:
        options->decimal = ".,"[parse_choice(state, "--decimal", text, ".|,")];
        break;
    case KEY_HEADER:
    case KEY_NO_HEADER:
        options->header = key == KEY_HEADER ? SMX_YES : SMX_NO;
        break;
    case KEY_SKIP:
        options->skip = parse_count(state, "--skip", text, 0, INT32_MAX);
        break;
    case KEY_HEADER_ROWS:
        options->header_rows = parse_count(state, "--header-rows", text, 1, MAX_HEADER_ROWS);
        break;
    case KEY_MISSING:
        options->missing = text;
        break;
    case KEY_LABEL:
        options->label = text;
        break;
    case KEY_LABELS_FROM:
        options->labels_from = text;
        break;
    case KEY_UNLABELLED:
        options->unlabelled = text;
        break;
    case KEY_LABEL_CASE:
        options->fold_case =
            parse_choice(state, "--label-case", text, "keep|fold") ? SMX_YES : SMX_NO;
        break;
    case KEY_MANY_CLASSES:
        options->many_classes = true;
        break;
    case KEY_LABEL_SETS:
        options->label_sets = text;
        break;
    case KEY_SOFT_LABELS:
        options->soft_labels = text;
        break;
    case KEY_COLUMNS:
        options->columns = text;
        break;
    case KEY_CATEGORIES:
        options->categories = text;
        break;
    case KEY_TEXT:
        options->text = text;
        break;
    case KEY_IGNORE:
        options->ignore = text;
        break;
    case KEY_WEIGHT:
        options->weight = text;
        break;
    case KEY_GROUP:
        options->group_column = text;
        break;
    case KEY_MEMORY:
        options->memory = parse_size(state, text);
        break;
    case KEY_THREADS:
        options->threads = parse_count(state, "--threads", text, 1, MAX_THREADS);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option file_options[] = {
    {"encoding", KEY_ENCODING, "NAME", 0, "Encoding of DATA, such as CP1252 (default: UTF-8)", 0},
    {"separator", KEY_SEPARATOR, "CHAR", 0,
     "Separator: a character, tab or space (default: detected)", 0},
    {"decimal", KEY_DECIMAL, "CHAR", 0, "Decimal mark: . or , (default: detected)", 0},
    {"header", KEY_HEADER, nullptr, 0, "The first row names the columns (default: detected)", 0},
    {"no-header", KEY_NO_HEADER, nullptr, 0, "The first row is data", 0},
    {"skip", KEY_SKIP, "N", 0, "Skip the first N lines (default: titles and comments)", 0},
    {"header-rows", KEY_HEADER_ROWS, "N", 0,
     "The header has N rows: the names, then units or question texts to skip (default: 1)", 0},
    {"missing", KEY_MISSING, "LIST", 0,
     "Markers of a missing cell, such as NA,-99 (default: ?, NA, NULL and the like)", 0},
    {0}};

/* The options that need the whole table come first, so that `label_column_argp` can use the rest.
 */
constexpr size_t WHOLE_TABLE_OPTIONS = 2;
static const struct argp_option label_options[] = {
    {"labels-from", KEY_LABELS_FROM, "FILE", 0, "Take the classes from lines of text, or .npy", 0},
    {"many-classes", KEY_MANY_CLASSES, nullptr, 0,
     "Accept labels that look like identifiers or measurements", 0},
    {"label", KEY_LABEL, "COL", 0, "The column of classes, by name or number", 0},
    {"unlabelled", KEY_UNLABELLED, "LIST", 0,
     "Markers of an unlabelled row, besides an empty cell (default: ?, NA, NULL and the like)", 0},
    {"label-case", KEY_LABEL_CASE, "keep|fold", 0,
     "Whether 'a' and 'A' are two classes or levels, or one (default: stop if both are classes)",
     0},
    {0}};

static const struct argp_option soft_label_options[] = {
    {"label-sets", KEY_LABEL_SETS, "SEP", 0,
     "Read labels such as cat|dog, split at SEP, as \"one of these classes\"", 0},
    {"soft-labels", KEY_SOFT_LABELS, "COLS", 0,
     "Columns with a probability for each class, in place of --label", 0},
    {0}};

static const struct argp_option feature_options[] = {
    {"columns", KEY_COLUMNS, "LIST", 0,
     "The features (default: the numeric columns and categories; cluster uses categories only if "
     "they are the majority)",
     0},
    {"categories", KEY_CATEGORIES, "LIST", 0,
     "Columns to use as categories, such as numeric codes, or text when clustering", 0},
    {"text", KEY_TEXT, "LIST", 0,
     "Columns of free text, whose words are then the only features (default: chosen)", 0},
    {"ignore", KEY_IGNORE, "LIST", 0, "Columns to exclude", 0},
    {"weight", KEY_WEIGHT, "COL", 0, "The column of row weights (default: all 1)", 0},
    {"group", KEY_GROUP, "COL", 0,
     "Rows that are equal in COL are replicates of one specimen; '' for none (default: an "
     "identifier column that repeats)",
     0},
    {"memory", KEY_MEMORY, "SIZE", 0,
     "Keep the rows on disk to stay within SIZE, such as 256M (default: 3/4 of the available "
     "memory)",
     0},
    {0}};

static const struct argp_option model_options[] = {
    {"columns", KEY_COLUMNS, "LIST", 0,
     "The columns that hold the model's features, in order (default: matched by name)", 0},
    {"threads", KEY_THREADS, "N", 0, "Threads to use (default: all cores)", 0},
    {0}};

const struct argp file_argp = {.options = file_options, .parser = parse_option};
const struct argp label_argp = {.options = label_options, .parser = parse_option};
const struct argp label_column_argp = {.options = label_options + WHOLE_TABLE_OPTIONS,
                                       .parser = parse_option};
const struct argp soft_label_argp = {.options = soft_label_options, .parser = parse_option};
const struct argp feature_argp = {.options = feature_options, .parser = parse_option};
const struct argp model_input_argp = {.options = model_options, .parser = parse_option};

static char truncation_message[512];

/* The kernel raises SIGBUS on access to a mapped page that its file no longer has. */
static void report_truncated_file(int)
{
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_reported))
        pause(); /* another thread is about to exit */
    [[maybe_unused]] const ssize_t size =
        write(STDERR_FILENO, truncation_message, strlen(truncation_message));
    _exit(EXIT_FAILURE);
}

/* The library maps a .npy file if it is the only input, and leaves signals to the program. */
static void handle_truncation(const char *path)
{
    snprintf(truncation_message, sizeof truncation_message,
             "%s: %s was truncated or became unreadable while in use; run again on a file that "
             "nothing else writes\n",
             program_invocation_short_name, SMX_PRINTABLE(path));
    signal(SIGBUS, report_truncated_file);
}

void print_free_text_note(const smx_table *table)
{
    if (table->free_text)
        print_note("the free text in '%s' is left out; to fit its words instead of the other "
                   "columns, list it in --text",
                   table->free_text);
}

bool allows_documents(const smx_options *options)
{
    return !options->families && !options->dimensions && !options->noise &&
           !options->new_classes.most && !options->components.most &&
           options->transform != SMX_TRANSFORM_ASINH;
}

smx_status load_table(const char *const *paths, size_t count, const smx_read_options *options,
                      smx_table **table, smx_error *error)
{
    if (count == 1)
        handle_truncation(paths[0]);
    smx_read_options float_options = *options;
    float_options.allow_floats = true;
    TRY(smx_table_load(paths, count, &float_options, table, error));
    if (is_first_process())
        print_messages((*table)->notes, (*table)->note_count);
    return SMX_OK;
}
