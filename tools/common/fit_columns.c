/* Loads the table of a fit, and the columns that an option takes out of its features. */
#include "common/fit.h"
#include "common/input.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_listed(const char *item, size_t length, const char *list)
{
    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : nullptr)
        if (strcspn(list, ",") == length && strncmp(list, item, length) == 0)
            return true;
    return false;
}

/* Writes the items of `list` that `other` also has to `common`, which is as large as `list`. */
static void intersect_lists(const char *list, const char *other, char *common)
{
    char *end = common;
    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : nullptr) {
        const size_t length = strcspn(list, ",");
        if (is_listed(list, length, other))
            end += sprintf(end, "%s%.*s", end > common ? "," : "", (int)length, list);
    }
}

/* Reads the files again for the columns of `list`, which `option` gave. */
static smx_status load_columns(const fit_request *request, const char *option, const char *list,
                               smx_table **table, smx_error *error)
{
    for (size_t i = 0; i < request->input_count; i++) {
        const char *path = request->input_paths[i];
        struct stat file;
        if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
            return FAIL(error, SMX_BAD_ARGUMENT,
                        "%s reads DATA twice, but '%s' is not a regular file; save it to one",
                        option, path);
    }
    char *categories = calloc(strlen(list) + 1, 1);
    if (!categories)
        return OUT_OF_MEMORY(error);
    smx_read_options options = request->read_options;
    intersect_lists(list, options.categories, categories);
    options.columns = list;
    options.categories = *categories ? categories : nullptr;
    options.category_use = SMX_CATEGORIES_ALL;
    options.group_column = "";
    options.ignore = options.label = options.labels_from = options.weight = options.keep = nullptr;
    options.model = nullptr;
    const smx_status status =
        smx_table_load(request->input_paths, request->input_count, &options, table, error);
    free(categories);
    return status;
}

/* Sets `*list` to `first` followed by `second`, which may be NULL. */
static smx_status join_lists(const char *first, const char *second, char **list, smx_error *error)
{
    if (asprintf(list, "%s%s%s", first, second ? "," : "", second ? second : "") >= 0)
        return SMX_OK;
    *list = nullptr;
    return OUT_OF_MEMORY(error);
}

static smx_status mark_covariates(const smx_table *covariates, fit_result *result, smx_error *error)
{
    const smx_table *table = result->table;
    result->is_covariate = calloc(table->features, sizeof *result->is_covariate);
    if (!result->is_covariate)
        return OUT_OF_MEMORY(error);
    for (size_t c = 0; c < covariates->features; c++) {
        const char *name = covariates->data.feature_names[c];
        size_t j = 0;
        while (j < table->features && strcmp(table->data.feature_names[j], name) != 0)
            j++;
        if (j == table->features)
            return FAIL(error, SMX_BAD_ARGUMENT,
                        "the covariate '%s' was left out of the table; list the items in "
                        "--columns, and do not --ignore it",
                        name);
        result->is_covariate[j] = true;
    }
    return SMX_OK;
}

/* Covariates are loaded alone only for their names, and are then added to any --columns. */
static smx_status load_tables(const fit_request *request, char *lists[static 2],
                              smx_table **covariates, fit_result *result, smx_error *error)
{
    smx_read_options options = request->read_options;
    if (request->outcomes) {
        TRY(load_columns(request, "--outcomes", request->outcomes, &result->outcomes, error));
        TRY(join_lists(request->outcomes, options.ignore, &lists[0], error));
        options.ignore = lists[0];
    }
    if (request->covariates)
        TRY(load_columns(request, "--covariates", request->covariates, covariates, error));
    if (request->covariates && options.columns) {
        TRY(join_lists(options.columns, request->covariates, &lists[1], error));
        options.columns = lists[1];
    } else if (request->covariates) {
        options.category_use = SMX_CATEGORIES_ALL;
    }
    TRY(load_table(request->input_paths, request->input_count, &options, &result->table, error));
    return *covariates ? mark_covariates(*covariates, result, error) : SMX_OK;
}

smx_status load_fit_tables(const fit_request *request, fit_result *result, smx_error *error)
{
    char *lists[2] = {};
    smx_table *covariates = nullptr;
    const smx_status status = load_tables(request, lists, &covariates, result, error);
    smx_table_free(covariates);
    free(lists[0]);
    free(lists[1]);
    return status;
}
