/* The rows of a request. A matrix `x` is used without a copy. A data frame arrives as `cells`, with
 * one row for each of its columns, and is read by the same rules as the command's files. */
#include "operations.h"

#include <math.h>
#include <string.h>

static const char label_column_name[] = "(label)";

/* Sets `*items` to null if the value is absent, and fails unless it has this kind and count. */
static smx_status get_items(call *self, const char *name, value_kind kind, size_t count,
                            const void **items)
{
    const value argument = frontend_get_value(self->frontend, name);
    *items = argument.kind == VALUE_ABSENT ? nullptr : argument.items;
    if (argument.kind != VALUE_ABSENT && (argument.kind != kind || argument.count != count))
        return FAIL(self, "there are %zu %s; expected %zu", argument.count, name, count);
    return SMX_OK;
}

static smx_status get_labels_and_weights(call *self, smx_data *data)
{
    const void *labels, *weights;
    TRY(get_items(self, "labels", VALUE_INTEGERS, self->row_count, &labels));
    TRY(get_items(self, "weights", VALUE_DOUBLES, self->row_count, &weights));
    const value classes = frontend_get_value(self->frontend, "class_names");
    data->labels = labels;
    data->weights = weights;
    data->classes = classes.kind == VALUE_STRINGS ? classes.count : 0;
    data->class_names = data->classes ? classes.items : nullptr;
    return SMX_OK;
}

/* Converts codes to the cells of a column, in which a negative code is NaN. */
static double *convert_codes(call *self, const int *codes)
{
    double *cells = frontend_allocate(self->frontend, self->row_count * sizeof *cells);
    for (size_t i = 0; cells && i < self->row_count; i++)
        cells[i] = codes[i] < 0 ? NAN : (double)codes[i];
    return cells;
}

/* The groups' keys seed random draws, so the reader derives them, as it does for the command. */
static smx_status get_groups(call *self)
{
    const void *codes;
    TRY(get_items(self, "groups", VALUE_INTEGERS, self->row_count, &codes));
    const value names = frontend_get_value(self->frontend, "group_names");
    if (!codes || names.kind != VALUE_STRINGS || names.count == 0)
        return SMX_OK;
    const double *cells = convert_codes(self, codes);
    if (!cells)
        return SMX_NO_MEMORY;
    const smx_column columns[] = {{.name = "feature", .values = cells}, /* a table needs one */
                                  {.name = "group",
                                   .values = cells,
                                   .levels = {names.count, names.items},
                                   .has_declared_levels = true}};
    const smx_read_options read = {
        .columns = "feature", .group_column = "group", .memory = SIZE_MAX, .threads = 1};
    TRY_UNLOCKED(self, smx_table_from_columns(columns, COUNT_OF(columns), self->row_count, &read,
                                              &self->group_table, &self->error));
    self->data.row_groups = self->group_table->data.row_groups;
    return SMX_OK;
}

static smx_status read_matrix(call *self, value x)
{
    const void *names;
    const size_t column_count = x.column_count;
    TRY(get_items(self, "names", VALUE_STRINGS, column_count, &names));
    self->row_count = x.count / column_count;
    self->data = (smx_data){.feature_names = names};
    if (x.kind == VALUE_FLOATS) {
        self->x_float = (gsl_matrix_float){self->row_count, column_count, column_count,
                                           .data = (float *)x.items};
        self->data.x_float = &self->x_float;
    } else {
        self->x = view_matrix((double *)x.items, self->row_count, column_count);
        self->data.x = &self->x;
    }
    return SMX_OK;
}

/* `starts` arrives as doubles, as its entries may exceed the range of int. */
static smx_status read_sparse(call *self, value starts)
{
    const double *offsets = starts.items;
    size_t *indices = frontend_allocate(self->frontend, starts.count * sizeof *indices);
    if (!indices)
        return SMX_NO_MEMORY;
    for (size_t i = 0; i < starts.count; i++)
        indices[i] = (size_t)fmin(fmax(offsets[i], 0), 0x1p53);
    self->row_count = starts.count - 1;
    const void *columns, *values;
    size_t column_count = 0;
    TRY(get_count(self, "sparse_column_count", 1, &column_count));
    TRY(get_items(self, "sparse_columns", VALUE_INTEGERS, indices[self->row_count], &columns));
    TRY(get_items(self, "sparse_values", VALUE_DOUBLES, indices[self->row_count], &values));
    self->sparse = (smx_sparse){self->row_count, column_count, indices, columns, values, nullptr};
    self->data = (smx_data){.sparse = &self->sparse};
    return SMX_OK;
}

static smx_status get_columns(call *self, value cells, size_t count, smx_column *columns)
{
    const void *names, *level_counts, *is_declared;
    TRY(get_items(self, "names", VALUE_STRINGS, count, &names));
    TRY(get_items(self, "level_counts", VALUE_INTEGERS, count, &level_counts));
    TRY(get_items(self, "is_declared", VALUE_INTEGERS, count, &is_declared));
    const value levels = frontend_get_value(self->frontend, "levels");
    for (size_t j = 0, offset = 0; j < count; j++) {
        columns[j] = (smx_column){.name = names ? ((const char *const *)names)[j] : nullptr,
                                  .values = (const double *)cells.items + j * self->row_count};
        const size_t level_count = level_counts ? (size_t)((const int *)level_counts)[j] : 0;
        if (level_count == 0)
            continue;
        if (levels.kind != VALUE_STRINGS || level_count > levels.count - offset)
            return FAIL(self, "the levels of a column must be strings");
        columns[j].levels = (smx_levels){level_count, (const char *const *)levels.items + offset};
        columns[j].has_declared_levels = is_declared && ((const int *)is_declared)[j];
        columns[j].may_be_numbers = !columns[j].has_declared_levels;
        offset += level_count;
    }
    return SMX_OK;
}

/* The reader needs the labels only to find a column that duplicates them. It gets synthetic class
 * names, which it cannot take for missing-value markers or for each other. */
static smx_status get_label_column(call *self, const smx_data *data, smx_column *column)
{
    const double *codes = convert_codes(self, data->labels);
    const char **names = frontend_allocate(self->frontend, data->classes * sizeof *names);
    char (*buffers)[24] = frontend_allocate(self->frontend, data->classes * sizeof *buffers);
    if (!codes || !names || !buffers)
        return SMX_NO_MEMORY;
    for (size_t c = 0; c < data->classes; c++) {
        snprintf(buffers[c], sizeof *buffers, "c%zu", c);
        names[c] = buffers[c];
    }
    *column =
        (smx_column){.name = label_column_name, .values = codes, .levels = {data->classes, names}};
    return SMX_OK;
}

/* Formats `indices`, or if that is null the first `count`, as the reader's list of column numbers.
 * The reader prefers a name to a number, so zero padding keeps the two apart. */
static smx_status format_column_list(call *self, const int *indices, size_t count,
                                     const char **list)
{
    constexpr size_t entry_length = sizeof "0000000001";
    char *text = frontend_allocate(self->frontend, count * entry_length + 1);
    if (!text)
        return SMX_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        snprintf(text + i * entry_length, entry_length + 1, "%010u,",
                 1 + (indices ? (unsigned)indices[i] : (unsigned)i));
    text[count * entry_length - 1] = '\0';
    *list = text;
    return SMX_OK;
}

static smx_status get_column_list(call *self, const char *field, const char **list)
{
    const value indices = get_setting(self, field);
    if (indices.kind == VALUE_INTEGERS && indices.count > 0)
        return format_column_list(self, indices.items, indices.count, list);
    if (indices.kind != VALUE_ABSENT && strcmp(field, "columns") == 0)
        return FAIL(self, "`columns` selects no column");
    return SMX_OK;
}

/* Joins the missing-value markers with commas. */
static smx_status get_missing_markers(call *self, const char **list)
{
    const value argument = get_setting(self, "missing");
    if (argument.kind != VALUE_STRINGS)
        return SMX_OK;
    const char *const *markers = argument.items;
    size_t size = 1;
    for (size_t i = 0; i < argument.count; i++) {
        if (strchr(markers[i], ','))
            return FAIL(self, "`%s` lists '%s', but a marker cannot contain a comma",
                        get_parameter_name("missing"), markers[i]);
        size += strlen(markers[i]) + 1;
    }
    char *end = frontend_allocate(self->frontend, size);
    if (!end)
        return SMX_NO_MEMORY;
    *end = '\0';
    *list = end;
    for (size_t i = 0; i < argument.count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? "," : ""), markers[i]);
    return SMX_OK;
}

static void put_reader_notes(call *self)
{
    const smx_table *table = self->table;
    if (table->left_out_count > 0) {
        PUT_STRINGS(self, "excluded.column", table->left_out_count, table->left_out[i].name);
        PUT_STRINGS(self, "excluded.reason", table->left_out_count, table->left_out[i].reason);
    }
    if (table->note_count == 0)
        return;
    smx_error *notes = frontend_allocate(self->frontend, table->note_count * sizeof *notes);
    if (!notes)
        return;
    for (size_t i = 0; i < table->note_count; i++) {
        notes[i] = table->notes[i];
        translate_message(&notes[i]);
    }
    PUT_STRINGS(self, "notes", table->note_count, notes[i].message);
}

/* Converts each column that is named as one of the model's inputs to that input's type. */
static smx_status match_inputs(call *self, const smx_model *model, smx_column *columns,
                               size_t count)
{
    const smx_levels inputs = {model->inputs, (const char *const *)model->input_names};
    for (size_t j = 0; j < count && columns[j].name; j++) {
        const bool is_in_order = j < inputs.count && strcmp(columns[j].name, inputs.names[j]) == 0;
        const int input = is_in_order ? (int)j : find_name(columns[j].name, inputs);
        if (input < 0)
            continue;
        TRY(match_booleans(self, model->input_levels[input], self->row_count, &columns[j]));
        if (model->input_levels[input].count == 0) {
            columns[j].has_declared_levels = false;
            columns[j].may_be_numbers = true;
        }
    }
    return SMX_OK;
}

/* `options` is null unless the rows are to be fitted. */
static smx_status read_frame(call *self, value cells, const smx_options *options,
                             const smx_model *model)
{
    self->row_count = cells.column_count;
    size_t count = cells.count / self->row_count;
    smx_column *columns = frontend_allocate(self->frontend, (count + 1) * sizeof *columns);
    if (!columns)
        return SMX_NO_MEMORY;
    smx_data targets = {};
    smx_read_options read = {.model = model, .memory = SIZE_MAX, .adds_levels = self->adds_levels};
    TRY(get_columns(self, cells, count, columns));
    TRY(get_labels_and_weights(self, &targets));
    TRY(get_thread_count(self, &read.threads));
    TRY(get_column_list(self, "columns", &read.columns));
    TRY(get_column_list(self, "categories", &read.categories));
    TRY(get_missing_markers(self, &read.missing));
    if (frontend_get_value(self->frontend, "groups").kind != VALUE_ABSENT)
        read.group_column = ""; /* disables the search for one */
    if (options && !(options->plain && (targets.labels || self->uses_all_categories)))
        read.category_use = targets.labels || self->uses_all_categories ? SMX_CATEGORIES_ALL
                                                                        : SMX_CATEGORIES_IF_NEEDED;
    if (model) {
        TRY(match_inputs(self, model, columns, count));
    } else if (targets.labels) {
        TRY(get_label_column(self, &targets, &columns[count++]));
        read.label = label_column_name;
        read.many_classes = true;
    }
    TRY_UNLOCKED(self, smx_table_from_columns(columns, count, self->row_count, &read, &self->table,
                                              &self->error));
    self->data = self->table->data;
    put_reader_notes(self);
    return SMX_OK;
}

static smx_status get_rows(call *self, const smx_options *options, const smx_model *model)
{
    const value x = frontend_get_value(self->frontend, "x");
    const value cells = frontend_get_value(self->frontend, "cells");
    const value starts = frontend_get_value(self->frontend, "sparse_starts");
    const bool is_sparse = starts.kind == VALUE_DOUBLES && starts.count > 1;
    if (model && is_sparse != (model->terms != nullptr))
        return FAIL(self, "the table is %s; expected a %s one, as in the model's fit",
                    is_sparse ? "sparse" : "dense", is_sparse ? "dense" : "sparse");
    if (is_sparse)
        TRY(read_sparse(self, starts));
    else if ((x.kind == VALUE_DOUBLES || x.kind == VALUE_FLOATS) && x.column_count > 0)
        TRY(read_matrix(self, x));
    else if (cells.kind == VALUE_DOUBLES && cells.column_count > 0 && cells.count > 0)
        TRY(read_frame(self, cells, options, model));
    else
        return FAIL(self, "the table has no rows or no columns");
    return get_labels_and_weights(self, &self->data);
}

smx_status get_training_rows(call *self, const smx_options *options)
{
    TRY(get_rows(self, options, options->init));
    return get_groups(self);
}

smx_status get_model_rows(call *self, const smx_model *model)
{
    TRY(get_rows(self, nullptr, model));
    if (self->data.sparse)
        return SMX_OK;
    const size_t column_count = self->data.x ? self->data.x->size2 : self->data.x_float->size2;
    if (column_count != model->inputs)
        return FAIL(self, "the table has %zu columns; expected %zu", column_count, model->inputs);
    return SMX_OK;
}

void copy_rows(const call *self, double *cells)
{
    const gsl_matrix *doubles = self->data.x;
    const gsl_matrix_float *floats = self->data.x_float;
    const size_t count = self->row_count * (doubles ? doubles->size2 : floats->size2);
    for (size_t i = 0; i < count; i++)
        cells[i] = doubles ? doubles->data[i] : floats->data[i];
}

/* Adds the names that a model has for these columns, which the reader trims and normalises. */
smx_status normalise_names(call *self)
{
    static const double cell = 0;
    const value names = frontend_get_value(self->frontend, "names");
    if (names.kind != VALUE_STRINGS || names.count == 0)
        return FAIL(self, "the columns have no names");
    smx_column *columns = frontend_allocate(self->frontend, names.count * sizeof *columns);
    if (!columns)
        return SMX_NO_MEMORY;
    for (size_t j = 0; j < names.count; j++)
        columns[j] = (smx_column){.name = ((const char *const *)names.items)[j], .values = &cell};
    smx_read_options read = {.threads = 1};
    TRY(format_column_list(self, nullptr, names.count, &read.columns));
    TRY(smx_table_from_columns(columns, names.count, 1, &read, &self->table, &self->error));
    frontend_put_strings(self->frontend, "names", self->table->data.feature_names,
                         self->table->features);
    return SMX_OK;
}
