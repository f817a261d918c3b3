#include "common/classes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

smx_status find_class(const smx_model *model, const char *option, const char *name, size_t length,
                      size_t *index, smx_error *error)
{
    char *const terminated_name = strndup(name, length);
    if (!terminated_name)
        return OUT_OF_MEMORY(error);
    smx_class_map *map;
    const smx_data label_data = {.classes = 1, .class_names = (const char *[]){terminated_name}};
    const smx_status status = smx_match_classes(model, &label_data, false, &map, error);
    free(terminated_name);
    TRY(status);
    *index = (size_t)map->of_label[0];
    smx_class_map_free(map);
    if (*index < model->classes)
        return SMX_OK;
    return FAIL(error, SMX_BAD_DATA,
                "%s: the model has no class '%.*s'; its classes, such as '%s', are listed by "
                "'semimix show'",
                option, (int)length, name, model->class_names[0]);
}

/* Fills `priors`, which is NaN on entry and stays NaN for any class that `list` omits. */
static smx_status parse_priors(const smx_model *model, const char *list, double *priors,
                               smx_error *error)
{
    for (size_t position = 0; list; position++) {
        const char *const end = list + strcspn(list, ",");
        const char *const equals = memrchr(list, '=', (size_t)(end - list));
        const char *const number = equals ? equals + 1 : list;
        size_t index = position;
        if (equals)
            TRY(find_class(model, "--priors", list, (size_t)(equals - list), &index, error));
        char *number_end;
        const double prior = strtod(number, &number_end);
        if (number_end == number || number_end != end || !(prior >= 0 && prior < INFINITY))
            return FAIL(error, SMX_BAD_ARGUMENT, "--priors: '%.*s' is not a non-negative number",
                        (int)(end - number), number);
        if (index >= model->classes)
            return FAIL(error, SMX_BAD_ARGUMENT,
                        "--priors has more than %zu values; expected one for each of %zu classes",
                        model->classes, model->classes);
        if (!isnan(priors[index]))
            return FAIL(error, SMX_BAD_ARGUMENT, "--priors has two values for class '%s'",
                        model->class_names[index]);
        priors[index] = prior;
        list = *end ? end + 1 + strspn(end + 1, " ") : nullptr;
    }
    return SMX_OK;
}

/* Modifies the model itself, so that --outliers uses the new priors too. */
static smx_status set_priors(smx_model *model, const double *priors, smx_error *error)
{
    double total = 0;
    for (size_t c = 0; c < model->classes; c++) {
        if (isnan(priors[c]))
            return FAIL(error, SMX_BAD_ARGUMENT, "--priors has no value for class '%s'",
                        model->class_names[c]);
        total += priors[c];
    }
    if (!(total > 0 && total < INFINITY))
        return FAIL(error, SMX_BAD_ARGUMENT, "--priors sums to %g; expected a finite sum above 0",
                    total);
    return smx_model_set_shares(model, priors, error);
}

smx_status apply_priors(smx_model *model, const char *list, smx_error *error)
{
    double *priors = calloc(model->classes, sizeof *priors);
    if (!priors)
        return OUT_OF_MEMORY(error);
    const bool is_uniform = strcmp(list, "equal") == 0;
    for (size_t c = 0; c < model->classes; c++)
        priors[c] = is_uniform ? 1 : NAN;
    smx_status status = is_uniform ? SMX_OK : parse_priors(model, list, priors, error);
    if (status == SMX_OK)
        status = set_priors(model, priors, error);
    free(priors);
    return status;
}

/* `table` holds the file's cells as kept columns. `costs` is NaN on entry. */
static smx_status parse_costs(const smx_model *model, const smx_table *table, double *costs,
                              smx_error *error)
{
    const size_t class_count = model->classes;
    if (table->rows != class_count + 1)
        return FAIL(error, SMX_BAD_DATA,
                    "it has %zu rows; expected a header and a row for each of %zu classes",
                    table->rows, class_count);
    for (size_t i = 0; i < class_count * class_count; i++) {
        const size_t row = 1 + i / class_count, column = 1 + i % class_count;
        const char *row_name = smx_table_kept(table, row, 0), *path,
                   *column_name = smx_table_kept(table, 0, column),
                   *text = smx_table_kept(table, row, column);
        size_t actual, predicted;
        TRY(find_class(model, "in the first column", row_name, strlen(row_name), &actual, error));
        TRY(find_class(model, "in the header", column_name, strlen(column_name), &predicted,
                       error));
        double *cost = &costs[actual * class_count + predicted];
        if (!isnan(*cost))
            return FAIL(error, SMX_BAD_DATA, "it has two costs for predicting '%s' for '%s'",
                        column_name, row_name);
        char *end;
        *cost = strtod(text, &end);
        if (end == text || *end || !isfinite(*cost))
            return FAIL(error, SMX_BAD_DATA, "line %zu, column %zu has '%s'; expected a number",
                        smx_table_line(table, row, &path), column + 1, text);
    }
    return SMX_OK;
}

smx_status read_costs(const smx_model *model, const char *path, double *costs, smx_error *error)
{
    constexpr size_t number_size = 21;
    char *columns = calloc(model->classes + 1, number_size);
    if (!columns)
        return OUT_OF_MEMORY(error);
    for (size_t j = 0, length = 0; j <= model->classes; j++)
        length += (size_t)snprintf(columns + length, number_size, j ? ",%zu" : "%zu", j + 1);
    for (size_t i = 0; i < model->classes * model->classes; i++)
        costs[i] = NAN;
    /* Read as text with no header, since class names may look like costs. */
    const smx_read_options options = {.header = SMX_NO,
                                      .columns = "1",
                                      .categories = "1",
                                      .category_use = SMX_CATEGORIES_ALL,
                                      .keep = columns,
                                      .missing = "",
                                      .group_column = ""};
    smx_table *table = nullptr;
    smx_status status = smx_table_load(&path, 1, &options, &table, error);
    if (status == SMX_OK)
        status = parse_costs(model, table, costs, error);
    else if (status == SMX_BAD_ARGUMENT)
        status = FAIL(error, SMX_BAD_DATA,
                      "expected a column of true classes and a column for each of %zu classes",
                      model->classes);
    smx_table_free(table);
    free(columns);
    return status == SMX_OK ? status : FAIL(error, status, "--costs %s: %s", path, error->message);
}

smx_status estimate_priors(smx_model *model, const char *path, const smx_read_options *options,
                           smx_error *error)
{
    struct stat file;
    if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return FAIL(error, SMX_BAD_ARGUMENT,
                    "--priors estimate reads DATA twice, so it must be a regular file");
    double *priors = calloc(model->classes, sizeof *priors);
    smx_table *table = nullptr;
    if (!priors)
        return OUT_OF_MEMORY(error);
    smx_status status = smx_table_load(&path, 1, options, &table, error);
    if (status == SMX_OK)
        status = smx_estimate_class_priors(model, &table->data,
                                           &(smx_analysis_options){.threads = options->threads},
                                           priors, error);
    for (size_t c = 0; status == SMX_OK && c < model->classes; c++)
        print_note("the estimated prior of class '%s' is %.4g", model->class_names[c], priors[c]);
    if (status == SMX_OK)
        status = smx_model_set_shares(model, priors, error);
    smx_table_free(table);
    free(priors);
    return status;
}
