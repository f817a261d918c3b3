/* Sampling of the first records, and detection of the separator. */
#include "io/sniff/sample.h"

#include "io/bytes/limits.h"

#include <time.h>

constexpr size_t MIN_SAMPLE_ROWS = 16;
constexpr ptrdiff_t SAMPLE_BYTES = 1 << 18; /* exceeded only to reach MIN_SAMPLE_ROWS */
constexpr size_t TRIAL_ROWS = 64;           /* rows on which each separator is scored */
constexpr char WHOLE_LINES = '\n';          /* a separator that makes each record a single field */

/* Whether a line that starts with # or % may be data, such as "#7,1.5". A space after the prefix
 * makes it a comment, except in a cell like "# 7" below the first line. */
static bool may_be_data_row(const smx_record *record, char separator, bool is_first_line)
{
    smx_field_iterator iterator = smx_iterate_fields(record, separator);
    smx_next_field(&iterator);
    const smx_span cell = iterator.field.text;
    if (record->start[1] == ' ' && (is_first_line || cell.length < 2 ||
                                    !smx_is_integer((smx_span){cell.start + 2, cell.length - 2})))
        return false;
    while (smx_next_field(&iterator))
        if (smx_classify_cell(iterator.field.text) == SMX_CELL_NUMBER)
            return true;
    return false;
}

static void measure_row(smx_sampled_row *row, char separator)
{
    for (smx_field_iterator iterator = smx_iterate_fields(&row->record, separator);
         smx_next_field(&iterator);) {
        row->field_count++;
        if (iterator.field.text.length > 0)
            row->used_width = row->field_count;
    }
}

static size_t count_with_width(const smx_record_sample *sample, size_t width)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->row_count; i++)
        count += sample->rows[i].field_count == width;
    return count;
}

/* Returns the most frequent field count. A tie goes to the later rows, because titles come first.
 */
static size_t find_modal_width(const smx_record_sample *sample)
{
    size_t width = 0, best = 0;
    for (size_t i = 0; i < sample->row_count; i++) {
        const size_t field_count = sample->rows[i].field_count;
        const size_t count = field_count == width ? best : count_with_width(sample, field_count);
        if (count >= best) {
            best = count;
            width = field_count;
        }
    }
    return width;
}

static void collect_rows(smx_cursor cursor, char separator, size_t max_rows,
                         smx_record_sample *sample)
{
    const char *const position = cursor.position;
    sample->separator = separator;
    sample->row_count = 0;
    smx_sampled_row row = {};
    while (sample->row_count < max_rows &&
           (sample->row_count < MIN_SAMPLE_ROWS || cursor.position - position < SAMPLE_BYTES) &&
           smx_read_record(&cursor, separator, &row.record)) {
        const char mark = *row.record.start;
        smx_record_kind kind = smx_classify_record(&row.record, separator);
        if (mark == '#' || (mark == '%' && sample->row_count == 0))
            kind = may_be_data_row(&row.record, separator, sample->row_count == 0)
                       ? SMX_RECORD_DATA
                       : SMX_RECORD_COMMENT;
        if (kind == SMX_RECORD_DATA) {
            measure_row(&row, separator);
            sample->rows[sample->row_count++] = row;
            row = (smx_sampled_row){};
        } else if (kind == SMX_RECORD_COMMENT) {
            row.comment = row.record;
        } else {
            row = (smx_sampled_row){.follows_blank = true};
        }
    }
    sample->width = find_modal_width(sample);
}

typedef struct separator_score {
    bool has_numbers;
    double regularity;      /* the fraction of rows that have the modal width */
    double number_fraction; /* the fraction of cells that are numbers */
} separator_score;

/* Excludes "1,", which results from splitting "1, 2" at the space. */
static bool is_clean_number(smx_span cell)
{
    return smx_classify_cell(cell) == SMX_CELL_NUMBER && cell.start[cell.length - 1] != ',';
}

static separator_score score_separator(const smx_record_sample *sample)
{
    size_t cell_count = 0, number_count = 0;
    for (size_t i = 0; i < sample->row_count; i++)
        for (smx_field_iterator iterator =
                 smx_iterate_fields(&sample->rows[i].record, sample->separator);
             smx_next_field(&iterator); cell_count += iterator.field.text.length > 0)
            number_count += is_clean_number(iterator.field.text);
    return (separator_score){number_count > 0,
                             (double)count_with_width(sample, sample->width) /
                                 (double)sample->row_count,
                             (double)number_count / (double)smx_max(cell_count, 1)};
}

static bool is_better(separator_score a, separator_score b)
{
    if (a.has_numbers != b.has_numbers)
        return a.has_numbers;
    return a.regularity * a.number_fraction > b.regularity * b.number_fraction;
}

/* With `expects_text`, spaces separate words, and not columns. */
static char choose_separator(smx_cursor cursor, bool expects_text, smx_record_sample *sample)
{
    char best = '\0';
    separator_score best_score = {};
    for (const char *separator = "\t;,| "; *separator; separator++) {
        collect_rows(cursor, *separator, TRIAL_ROWS, sample);
        if (sample->width < 2)
            continue;
        const separator_score score = score_separator(sample);
        const bool is_free_text = score.number_fraction < 0.25 && score.regularity < 0.75;
        if (*separator == ' ' && (expects_text || is_free_text))
            continue;
        /* Spaces also occur within cells, so they replace a separator that yields numbers only if
         * it is a comma, which may be a decimal mark. */
        if (*separator == ' ' &&
            ((best_score.has_numbers && best != ',') || score.regularity < best_score.regularity))
            continue;
        if (!best || is_better(score, best_score)) {
            best = *separator;
            best_score = score;
        }
    }
    return (char)(best ? best : ',');
}

/* Whether the sampled lines include a data row, and not only what may be a header. */
static bool has_data_row(const smx_record_sample *sample, const smx_read_options *options)
{
    if (sample->row_count != 1)
        return sample->row_count > smx_max(options->header_rows, 1);
    const smx_record *line = &sample->rows[0].record;
    return options->header == SMX_NO ||
           (options->header == SMX_DETECT &&
            line->start + strspn(line->start, "0123456789.+-eE,;| \t") >= line->end);
}

static int64_t get_time_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static smx_status fill_window(smx_window *window, const smx_read_options *options,
                              smx_record_sample *sample, smx_error *error)
{
    for (const int64_t deadline = get_time_ms() + SMX_LOOKAHEAD_TIMEOUT_MS;;) {
        const smx_cursor *cursor = &window->cursor;
        collect_rows(*cursor, WHOLE_LINES, MIN_SAMPLE_ROWS, sample);
        const size_t size = (size_t)(cursor->end - cursor->position);
        if (cursor->is_final || size > SMX_MAX_LINE_BYTES ||
            (sample->row_count == MIN_SAMPLE_ROWS && size >= (size_t)SAMPLE_BYTES) ||
            strlen(cursor->position) < size)
            return SMX_OK;
        const int64_t timeout = deadline - get_time_ms();
        if (cursor->is_incremental && has_data_row(sample, options) &&
            !smx_stream_poll(&window->stream, timeout > 0 ? (int)timeout : 0))
            return SMX_OK;
        SMX_TRY(smx_window_refill(window, error));
    }
}

/* Consumes Excel's "sep=X" line and returns X, or returns NUL if there is no such line. */
static char read_separator_line(smx_cursor *cursor)
{
    smx_cursor lookahead = *cursor;
    smx_record line;
    if (!smx_read_record(&lookahead, WHOLE_LINES, &line))
        return '\0';
    const char *const text = line.start + (*line.start == '"');
    if (strncmp(text, "sep=", 4) != 0 || !text[4] || !strchr(",;:|\t ", text[4]))
        return '\0';
    *cursor = lookahead;
    return text[4];
}

smx_status smx_buffer_sample(smx_window *window, const smx_read_options *options,
                             smx_record_sample *sample, smx_error *error)
{
    SMX_TRY(smx_window_refill(window, error));
    smx_record line;
    bool has_more = true;
    for (; has_more && window->cursor.line <= options->skip; has_more = line.start)
        SMX_TRY(smx_window_read_record(window, WHOLE_LINES, &line, error));
    return fill_window(window, options, sample, error);
}

smx_status smx_read_sample(smx_window *window, const smx_read_options *options,
                           smx_record_sample *sample, smx_error *error)
{

    sample->missing_markers = options->missing;
    char separator = read_separator_line(&window->cursor);
    if (options->separator)
        separator = options->separator;
    if (!separator)
        separator = choose_separator(
            window->cursor, options->text || (options->model && options->model->terms), sample);
    collect_rows(window->cursor, separator, SMX_MAX_SAMPLE_ROWS, sample);

    if (sample->width > SMX_MAX_COLUMNS)
        return SMX_FAIL(error, SMX_BAD_DATA, "%s has %zu columns; the limit is %zu",
                        window->stream.name, sample->width, SMX_MAX_COLUMNS);
    if (sample->row_count > 0)
        return SMX_OK;
    /* If the sample is empty because a record is malformed, reading to the end reports it. */
    for (smx_record line = {.start = window->cursor.position}; line.start;)
        SMX_TRY(smx_window_read_record(window, separator, &line, error));
    return SMX_FAIL(error, SMX_BAD_DATA, "%s is empty: it has no header and no rows",
                    window->stream.name);
}
