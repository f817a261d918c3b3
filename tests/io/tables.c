#include "io/tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void render_label(FILE *out, const smx_data *data, int label)
{
    if (label < (int)data->classes) {
        fprintf(out, ":%s", label == SMX_UNLABELLED ? "?" : data->class_names[label]);
        return;
    }
    for (size_t k = 0; k < data->classes; k++)
        fprintf(out, "%s%g", k ? " " : ":[",
                gsl_matrix_get(data->soft_labels, (size_t)label - data->classes, k));
    fputc(']', out);
}

static void render_cell(FILE *out, const smx_data *data, size_t j, double value)
{
    fputc(j ? ',' : ';', out);
    if (data->levels && data->levels[j].count > 0 && !isnan(value))
        fprintf(out, "%g=%s", value, data->levels[j].names[(size_t)value]);
    else
        fprintf(out, "%.15g", value);
}

char *render_table(const smx_table *table, bool with_columns)
{
    const smx_data *data = &table->data;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    double *x = calloc(table->features, sizeof *x);
    for (size_t j = 0; with_columns && j < table->features; j++)
        fprintf(out, "%s%s", j ? "," : "", data->feature_names[j]);
    for (size_t j = 0; with_columns && j < table->left_out_count; j++)
        fprintf(out, " -%s(%s)", table->left_out[j].name, table->left_out[j].reason);
    for (size_t i = 0; with_columns && i < table->note_count; i++)
        fprintf(out, " [%s]", table->notes[i].message);
    for (size_t i = 0; i < table->rows; i++) {
        int label = INT32_MIN;
        double weight = NAN;
        if (smx_table_rows(table, i, 1, x, &label, &weight, nullptr) != SMX_OK)
            fputs("unreadable", out);
        for (size_t j = 0; j < table->features; j++)
            render_cell(out, data, j, x[j]);
        if (label != INT32_MIN)
            render_label(out, data, label);
        if (!isnan(weight))
            fprintf(out, "*%g", weight);
        if (data->row_groups)
            fprintf(out, "@%" PRIx64, data->row_groups[i]);
    }
    free(x);
    fclose(out);
    return text;
}

void check_files(const char *const *paths, size_t count, const smx_read_options *options,
                 const char *expected)
{
    smx_table *table;
    smx_error error;
    if (smx_table_load(paths, count, options, &table, &error) != SMX_OK) {
        ck_assert_msg(*expected == '!' && strstr(error.message, expected + 1),
                      "expected %s, but: %s", expected, error.message);
        return;
    }
    char *text = render_table(table, true);
    smx_table_free(table);
    ck_assert_str_eq(text, expected);
    free(text);
}

void check_generated_table(const generated_table *test)
{
    OUTPUT("awk -v OFS=, 'BEGIN { print \"%s\"; for (i = 0; i < %d; i++) print %s }' >t",
           test->header, test->row_count, test->cells);
    smx_table *table;
    smx_error error;
    const bool is_loaded =
        smx_table_load((const char *[]){"t"}, 1, &test->options, &table, &error) == SMX_OK;
    char *text = is_loaded ? render_table(table, true) : strdup(error.message);
    smx_table_free(table);
    const bool expects_error = *test->expected_prefix == '!';
    ck_assert_msg(expects_error ? !is_loaded && strstr(text, test->expected_prefix + 1)
                                : strstr(text, test->expected_prefix) == text,
                  "expected %s, but: %.300s", test->expected_prefix, text);
    free(text);
}

void check_read_case(const read_case *test)
{
    write_file("t.csv", test->text);
    check_files((const char *[]){"t.csv"}, 1, &test->options, test->expected);
}

void write_npy(const char *path, const char *type, bool is_fortran_order, const char *shape,
               const void *cells, size_t size)
{
    enum {
        HEADER_LENGTH = 118
    };
    char header[HEADER_LENGTH];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", type,
             is_fortran_order ? "True" : "False", shape);
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_LENGTH, 0, HEADER_LENGTH - 1, header);
    fwrite(cells, 1, size, file);
    ck_assert_int_eq(fclose(file), 0);
}
