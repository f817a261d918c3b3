#include "common/splits.h"
#include "common/stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const role_names[] = {[SMX_SPLIT_LABELLED] = "labelled",
                                         [SMX_SPLIT_UNLABELLED] = "unlabelled",
                                         [SMX_SPLIT_TEST] = "test"};

static const char *get_budget_suffix(const smx_design *design)
{
    if (design->at_random)
        return design->percentages ? "% in all" : " in all";
    return design->percentages ? "%" : "";
}

const char *format_budget(const smx_design *design, size_t budget, char name[static 48])
{
    snprintf(name, 48, "%.10g%s", design->budgets[budget], get_budget_suffix(design));
    return name;
}

smx_status write_splits(const smx_design *design, const uint8_t *roles, const smx_table *table,
                        const char *path, smx_error *error)
{
    smx_output *output;
    TRY(open_csv(path, &output, error));
    const smx_status status = put_csv_header(output, table, "labels,repeat,row,role", error);
    for (size_t split = 0; split < design->budget_count * design->repeats; split++) {
        const char *name = FORMAT_BUDGET(design, split / design->repeats);
        for (size_t i = 0; i < table->rows; i++, roles++) {
            if (*roles == SMX_SPLIT_UNUSED)
                continue;
            put_kept_cells(output, table, i);
            smx_put_text(output, name);
            smx_put_number(output, (double)(split % design->repeats + 1));
            smx_put_number(output, (double)(i + 1));
            smx_put_text(output, role_names[*roles]);
            smx_end_row(output);
        }
    }
    return smx_output_close(output, status, error);
}

/* The reader parses one text column per load, so the file is loaded twice. */
typedef struct split_file {
    smx_table *by_role, *by_budget;
    size_t budget_indices[MAX_BUDGETS]; /* for each class of `by_budget` */
} split_file;

static smx_status load_split_table(const char *path, const char *label, smx_table **table,
                                   smx_error *error)
{
    const smx_read_options options = {.columns = "repeat,row", .label = label};
    const smx_status status = smx_table_load(&path, 1, &options, table, error);
    if (status == SMX_BAD_DATA)
        format_error(error, "%.*s; --splits takes a file with the columns labels,repeat,row,role",
                     (int)strcspn(error->message, ";"), error->message);
    TRY(status);
    if (!(*table)->data.x)
        return FAIL(error, SMX_NO_MEMORY, "--splits %s is too large for memory", path);
    return SMX_OK;
}

static smx_status reject_cell(const smx_table *table, size_t row, const char *column,
                              const char *expected, smx_error *error)
{
    const char *path;
    const size_t line = smx_table_line(table, row, &path);
    return FAIL(error, SMX_BAD_DATA, "%s: line %zu, column '%s': expected %s", path, line, column,
                expected);
}

static smx_status read_index(const smx_table *table, size_t row, const char *column, size_t max,
                             size_t *index, smx_error *error)
{
    const double value =
        gsl_matrix_get(table->data.x, row, strcmp(table->data.feature_names[0], column) != 0);
    if (value >= 1 && value <= (double)max && value == floor(value)) {
        *index = (size_t)value - 1;
        return SMX_OK;
    }
    char expected[96];
    snprintf(expected, sizeof expected, "an integer from 1 to %zu, not %g", max, value);
    return reject_cell(table, row, column, expected, error);
}

/* Indexes the label budgets in order of first appearance, and counts the repeats. */
static smx_status read_design(split_file *file, smx_design *design, double *budgets,
                              smx_error *error)
{
    const smx_table *table = file->by_budget;
    bool seen[MAX_BUDGETS] = {};
    design->budgets = budgets;
    design->budget_count = design->repeats = 0;
    for (size_t i = 0, repeat = 0; i < table->rows; i++) {
        TRY(read_index(table, i, "repeat", MAX_REPEATS, &repeat, error));
        design->repeats = MAX(design->repeats, repeat + 1);
        const size_t label = (size_t)table->data.labels[i];
        if (label >= MAX_BUDGETS)
            return reject_cell(table, i, "labels", "one of up to 32 budgets, such as 5 or 10%",
                               error);
        if (seen[label])
            continue;
        char *suffix;
        budgets[design->budget_count] = strtod(table->data.class_names[label], &suffix);
        if (design->budget_count == 0) {
            design->percentages = strchr(suffix, '%');
            design->at_random = strstr(suffix, "in all");
        }
        if (!(budgets[design->budget_count] > 0) || strcmp(suffix, get_budget_suffix(design)) != 0)
            return reject_cell(table, i, "labels", "budgets of one kind, such as 5 or 10%", error);
        seen[label] = true;
        file->budget_indices[label] = design->budget_count++;
    }
    return SMX_OK;
}

static uint8_t parse_role(const smx_data *data, size_t row)
{
    for (uint8_t role = SMX_SPLIT_LABELLED; data->labels[row] >= 0 && role <= SMX_SPLIT_TEST;
         role++)
        if (strcmp(data->class_names[data->labels[row]], role_names[role]) == 0)
            return role;
    return SMX_SPLIT_UNUSED;
}

static smx_status read_roles(const split_file *file, size_t row_count, const smx_design *design,
                             uint8_t *roles, smx_error *error)
{
    const smx_table *table = file->by_role;
    for (size_t i = 0, repeat = 0, row = 0; i < table->rows; i++) {
        TRY(read_index(table, i, "repeat", design->repeats, &repeat, error));
        TRY(read_index(table, i, "row", row_count, &row, error));
        const size_t budget = file->budget_indices[file->by_budget->data.labels[i]];
        uint8_t *role = &roles[(budget * design->repeats + repeat) * row_count + row];
        if (*role != SMX_SPLIT_UNUSED)
            return reject_cell(table, i, "row", "each row only once in a split", error);
        *role = parse_role(&table->data, i);
        if (*role == SMX_SPLIT_UNUSED)
            return reject_cell(table, i, "role", "labelled, unlabelled or test", error);
    }
    return SMX_OK;
}

static smx_status read_split_file(split_file *file, const char *path, size_t row_count,
                                  smx_design *design, double *budgets, uint8_t **roles,
                                  smx_error *error)
{
    TRY(load_split_table(path, "role", &file->by_role, error));
    TRY(load_split_table(path, "labels", &file->by_budget, error));
    if (!file->by_role->data.labels || !file->by_budget->data.labels ||
        file->by_role->rows != file->by_budget->rows)
        return FAIL(error, SMX_BAD_DATA,
                    "%s: expected a value in the columns 'labels' and 'role' on every line", path);
    TRY(read_design(file, design, budgets, error));
    design->splits = *roles = calloc(design->budget_count * design->repeats + 1, row_count);
    if (!*roles)
        return OUT_OF_MEMORY(error);
    return read_roles(file, row_count, design, *roles, error);
}

smx_status read_splits(const char *path, size_t row_count, smx_design *design,
                       double budgets[static MAX_BUDGETS], uint8_t **roles, smx_error *error)
{
    split_file file = {};
    const smx_status status =
        read_split_file(&file, path, row_count, design, budgets, roles, error);
    smx_table_free(file.by_role);
    smx_table_free(file.by_budget);
    return status;
}
