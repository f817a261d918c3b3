/* The CSV writer. */
#include "base/number.h"
#include "base/threads.h"
#include "io/bytes/output.h"

#include <errno.h>
#include <stdlib.h>

constexpr size_t FLUSH_BYTES = 1 << 16;
constexpr size_t MIN_TASK_ROWS = 64;
constexpr size_t TASKS_PER_THREAD = 4;  /* lets one thread write while the others format */
constexpr size_t MAX_ESCAPE_LENGTH = 4; /* the length of \xNN */

/* Reserves `size` bytes in `output->pending` and returns their start, or NULL if allocation fails.
 */
static char *reserve_pending(smx_output *output, size_t size)
{
    smx_byte_buffer *pending = &output->pending;
    if (size <= pending->capacity - pending->size || !smx_buffer_reserve(pending, size, nullptr))
        return smx_buffer_end(pending);
    output->error_number = ENOMEM;
    return nullptr;
}

static char *start_field(smx_output *output, size_t size)
{
    char *field = reserve_pending(output, size + 1);
    if (field && output->is_in_row)
        *field++ = ',';
    output->is_in_row = true;
    return field;
}

static void end_field(smx_output *output, const char *end)
{
    output->pending.size = (size_t)(end - (char *)output->pending.bytes);
}

/* Text with apostrophes before a formula is escaped too, so that escaping is always reversible. */
static bool is_formula(smx_span text)
{
    size_t i = 0;
    while (i < text.length && (text.start[i] == '\'' || text.start[i] == ' '))
        i++;
    if (i + 1 >= text.length)
        return false;
    const char c = text.start[i];
    double number;
    return (c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r') &&
           !smx_parse_number(text.start, text.length, '.', &number);
}

smx_span smx_unescape_formula(smx_span text)
{
    if (text.length == 0 || *text.start != '\'' || smx_is_single_quoted(text) || !is_formula(text))
        return text;
    return (smx_span){text.start + 1, text.length - 1};
}

/* Semicolons and tabs are quoted too, because some spreadsheets split fields at them. */
static bool needs_quotes(smx_span text)
{
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.start[i];
        if (c == ',' || c == '"' || c == ';' || c == '\t' || c == '\n' || c == '\r')
            return true;
    }
    return text.length > 0 &&
           (*text.start == '#' || *text.start == ' ' || text.start[text.length - 1] == ' ');
}

static void put_field(smx_output *output, smx_span text)
{
    char *end = start_field(output, 2 * text.length + sizeof "\"'\"");
    if (!end)
        return;
    const bool is_quoted = needs_quotes(text);
    if (is_quoted)
        *end++ = '"';
    if (!output->is_unescaped && is_formula(text))
        *end++ = '\'';
    for (size_t i = 0; i < text.length; i++) {
        if (text.start[i] == '"')
            *end++ = '"';
        *end++ = text.start[i];
    }
    if (is_quoted)
        *end++ = '"';
    end_field(output, end);
}

void smx_put_span(smx_output *output, smx_span text)
{
    if (!output->is_terminal) {
        put_field(output, text);
        return;
    }
    const size_t size = MAX_ESCAPE_LENGTH * text.length + 1;
    char *printable = malloc(size);
    if (printable)
        put_field(output, smx_span_of(smx_escape_span(text, printable, size)));
    else
        output->error_number = ENOMEM;
    free(printable);
}

void smx_output_write_bare_text(smx_output *output)
{
    output->is_unescaped = true;
}

void smx_put_text(smx_output *output, const char *text)
{
    smx_put_span(output, smx_span_of(text));
}

void smx_put_number(smx_output *output, double value)
{
    char *field = start_field(output, SMX_NUMBER_BUFFER_SIZE);
    if (field)
        end_field(output, field + smx_format_number(value, field));
}

void smx_end_row(smx_output *output)
{
    char *end = reserve_pending(output, 1);
    if (end) {
        *end = '\n';
        output->pending.size++;
    }
    output->is_in_row = false;
    if (output->stream && output->pending.size >= FLUSH_BYTES)
        smx_output_write(output, &output->pending);
}

typedef struct row_job {
    smx_output *output;
    size_t row_count, rows_per_task;
    smx_row_writer *writer;
    const void *context;
    smx_output *thread_outputs; /* one for each thread */
} row_job;

static void format_rows(void *context, size_t index, size_t thread)
{
    const row_job *job = context;
    for (size_t row = index * job->rows_per_task;
         row < smx_min(job->row_count, (index + 1) * job->rows_per_task); row++) {
        job->writer(&job->thread_outputs[thread], row, job->context);
        smx_end_row(&job->thread_outputs[thread]);
    }
}

static void write_rows(void *context, size_t, size_t thread)
{
    const row_job *job = context;
    if (job->thread_outputs[thread].error_number)
        job->output->error_number = job->thread_outputs[thread].error_number;
    smx_output_write(job->output, &job->thread_outputs[thread].pending);
}

smx_status smx_put_rows(smx_output *output, size_t rows, smx_row_writer *writer,
                        const void *context, size_t threads, smx_error *error)
{
    SMX_REQUIRE(error, output && writer);
    smx_output_write(output, &output->pending);
    const size_t thread_count = smx_max(
        1, smx_min(smx_resolve_thread_count(threads), rows / MIN_TASK_ROWS / TASKS_PER_THREAD));
    const size_t rows_per_task = smx_max(MIN_TASK_ROWS, rows / thread_count / TASKS_PER_THREAD + 1);
    smx_output *thread_outputs = calloc(thread_count, sizeof *thread_outputs);
    if (!thread_outputs)
        return SMX_OUT_OF_MEMORY(error, thread_count * sizeof *thread_outputs);
    for (size_t t = 0; t < thread_count; t++)
        thread_outputs[t] =
            (smx_output){.is_terminal = output->is_terminal, .is_unescaped = output->is_unescaped};
    row_job job = {output, rows, rows_per_task, writer, context, thread_outputs};
    smx_parallel_for((rows + rows_per_task - 1) / rows_per_task, thread_count, format_rows,
                     write_rows, &job);
    for (size_t t = 0; t < thread_count; t++)
        free(thread_outputs[t].pending.bytes);
    free(thread_outputs);
    if (fflush(output->stream) != 0 && !output->error_number)
        output->error_number = errno;
    return smx_output_get_status(output, error);
}
