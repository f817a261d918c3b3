/* The stages of loading a table. Every rank runs each stage, or none does. */
#include "data/group.h"
#include "io/features/selection.h"
#include "io/file/partition.h"
#include "io/table/notes.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef struct table_state {
    smx_table table; /* must be first: a pointer to it is cast to table_state */
    smx_loader loader;
    smx_category *categories; /* one for each feature of `loader.selection` */
    smx_classes classes;
    smx_row_groups row_groups;
    gsl_matrix x;
    gsl_matrix_float x_float;
    smx_source source;
} table_state;

/* The input: `paths`, or else in-memory `columns`. */
typedef struct table_source {
    const char *const *paths;
    size_t count;
    const smx_column *columns;
    size_t row_count;
} table_source;

static smx_status check_options(const smx_read_options *options, size_t path_count,
                                smx_error *error)
{
    const char *problem = nullptr;
    if (path_count == 0)
        problem = "`path_count` or `count` is 0; expected at least 1";
    else if (options->model && options->model->inputs == 0)
        problem = "`options->model` has 0 inputs";
    else if (!!options->label + !!options->labels_from + !!options->soft_labels > 1)
        problem = "give only one of " SMX_SETTING("label") ", " SMX_SETTING(
            "labels_from") " and " SMX_SETTING("soft_labels");
    else if (options->label_sets && !options->label && !options->labels_from)
        problem = SMX_SETTING("label_sets") " needs " SMX_SETTING("label") " or " SMX_SETTING(
            "labels_from");
    else if (options->label_sets && !*options->label_sets)
        problem = SMX_SETTING("label_sets") " needs a separator, such as '|'";
    return problem ? SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_ARGUMENT, "%s", problem) : SMX_OK;
}

static smx_status set_display_names(table_state *state, const char *path, smx_error *error)
{
    const smx_read_options *options = state->loader.options;
    char *label_source_name = SMX_ALLOCATE(&state->loader.pool, char, sizeof error->message);
    state->loader.name = smx_make_display_name(&state->loader.pool, path);
    state->loader.label_source_name =
        options->labels_from ? smx_make_display_name(&state->loader.pool, options->labels_from)
                             : label_source_name;
    SMX_TRY(SMX_POOL_STATUS(&state->loader.pool, error));
    if (options->label)
        snprintf(label_source_name, sizeof error->message, "%s%s: label column '%s'",
                 state->loader.name, state->loader.path_count > 1 ? " and the other files" : "",
                 SMX_ESCAPE_NAME(options->label));
    return SMX_OK;
}

/* Any of several LIBSVM files may have the largest index. Pipes are skipped, as they cannot be read
 * twice. Errors are reported later, when each file is loaded. */
static smx_status add_all_sparse_columns(smx_file *first, const table_source *source,
                                         const smx_read_options *options, smx_error *error)
{
    smx_status status = SMX_OK;
    for (size_t i = 1; i < source->count && first->schema.format == SMX_LIBSVM &&
                       !first->schema.is_sparse && status == SMX_OK;
         i++) {
        smx_file other = {};
        struct stat file_status;
        if (stat(source->paths[i], &file_status) == 0 && S_ISREG(file_status.st_mode) &&
            smx_file_open(&other, source->paths[i], options, nullptr) == SMX_OK)
            status = other.schema.is_sparse
                         ? smx_file_make_sparse(first, error)
                         : smx_file_add_sparse_columns(first, other.names,
                                                       other.schema.column_count, error);
        smx_file_close(&other);
    }
    return status;
}

static smx_status open_first_file(const table_source *source, const smx_read_options *options,
                                  smx_partition *partition, smx_file *file, smx_error *error)
{
    const smx_group *group = options->group;
    *partition = (smx_partition){0, 1};
    if (source->columns)
        return smx_allreduce_status(group,
                                    smx_file_open_frame(file, source->columns, source->count,
                                                        source->row_count, options, error),
                                    error);
    SMX_TRY(smx_open_partition(source->paths, source->count, options, partition, file, error));
    const bool selects_columns = smx_group_rank(group) == 0 && !options->model;
    return smx_allreduce_status(
        group, selects_columns ? add_all_sparse_columns(file, source, options, error) : SMX_OK,
        error);
}

static smx_status read_files(table_state *state, const table_source *source, smx_file *file,
                             smx_error *error)
{
    smx_loader *loader = &state->loader;
    const smx_read_options *options = loader->options;
    smx_partition partition;
    SMX_TRY(smx_compute_row_budget(options, &loader->store.budget, error));
    SMX_TRY(open_first_file(source, options, &partition, file, error));
    SMX_TRY(smx_select_columns(file, options, &state->loader.pool, &loader->selection, error));
    loader->store.width = loader->selection.feature_count;
    loader->store.is_float = options->allow_floats;
    state->categories =
        SMX_ALLOCATE(&state->loader.pool, smx_category, loader->selection.feature_count);
    smx_status status =
        set_display_names(state, source->columns ? file->name : source->paths[0], error);
    if (status == SMX_OK)
        status = smx_vocabulary_alloc(&loader->vocabulary, loader->selection.feature_count, options,
                                      error);
    loader->vocabulary.adds_levels = options->adds_levels && !options->group;
    for (size_t i = 0; i < partition.count && status == SMX_OK; i++) {
        if (i > 0)
            status = smx_file_open(file, source->paths[partition.first + i], options, error);
        if (status == SMX_OK)
            status = smx_load_file(loader, file, error);
        smx_file_close(file);
    }
    return smx_allreduce_status(options->group, status, error);
}

/* Collective: sets the loader's `total_row_count` and `row_offset`. */
static smx_status count_rows(table_state *state, smx_error *error)
{
    smx_loader *loader = &state->loader;
    const smx_group *group = loader->options->group;
    const size_t rank = smx_group_rank(group), size = smx_group_size(group);
    double *counts = SMX_ALLOCATE(&state->loader.pool, double, size + 2);
    SMX_TRY(SMX_GROUP_POOL_STATUS(group, &state->loader.pool, error));
    counts[rank] = (double)loader->store.row_count;
    counts[size] = loader->has_label_column;
    counts[size + 1] = loader->has_declared_labels;
    smx_group_sum(group, counts, size + 2);
    loader->has_declared_labels = counts[size + 1] > 0;
    for (size_t other = 0; other < size; other++) {
        loader->row_offset += other < rank ? (size_t)counts[other] : 0;
        loader->total_row_count += (size_t)counts[other];
    }
    if (loader->total_row_count == 0)
        return SMX_FAIL(error, SMX_BAD_DATA, "%s has no rows of data", state->loader.name);
    if (loader->options->label && counts[size] == 0)
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA, "none of the files has a column '%s' for " SMX_SETTING("label"),
            SMX_ESCAPE_NAME(loader->options->label));
    return SMX_OK;
}

/* Resolves the classes, and sets `classes.labels` to the label of each of this rank's spellings. */
static smx_status resolve_labels(table_state *state, const smx_dictionary *global_spellings,
                                 smx_error *error)
{
    const smx_loader *loader = &state->loader;
    const smx_column_selection *selection = &loader->selection;
    smx_classes *classes = &state->classes;
    int *local_labels = SMX_ALLOCATE(&state->loader.pool, int, loader->spellings.size);
    const smx_read_options options =
        smx_get_label_options(loader->options, loader->has_declared_labels);
    SMX_TRY(options.soft_labels
                ? smx_resolve_soft_labels(
                      global_spellings, selection->names + selection->feature_count,
                      selection->soft_label_count, &state->loader.pool, classes, error)
                : smx_resolve_labels(global_spellings, &options, loader->label_source_name,
                                     &state->loader.pool, classes, error));
    for (size_t i = 0; i < loader->spellings.size; i++)
        local_labels[i] = classes->labels[smx_dictionary_find(
            global_spellings, smx_dictionary_get_key(&loader->spellings, i))];
    classes->labels = local_labels;
    return SMX_OK;
}

static smx_status read_label_file(smx_loader *loader, smx_error *error)
{
    smx_row_store *store = &loader->store;
    SMX_TRY(smx_store_spill_if_full(store, store->row_count * sizeof(int), error));
    return smx_read_label_file(loader->options, loader->row_offset, store->row_count,
                               loader->total_row_count, &loader->spellings, &store->labels,
                               &store->label_offset, error);
}

static smx_status find_classes(table_state *state, smx_error *error)
{
    smx_loader *loader = &state->loader;
    const smx_read_options *options = loader->options;
    if (options->labels_from)
        SMX_TRY(smx_allreduce_status(options->group, read_label_file(loader, error), error));
    else if (!options->label && !options->soft_labels)
        return SMX_OK;
    smx_dictionary global_spellings = {};
    smx_status status =
        smx_dictionary_allgather(&loader->spellings, options->group, &global_spellings, error);
    if (status == SMX_OK)
        status = smx_allreduce_status(options->group,
                                      resolve_labels(state, &global_spellings, error), error);
    smx_dictionary_free(&global_spellings);
    return status;
}

static smx_status copy_levels(const smx_column_spellings *spellings, smx_pool *pool,
                              smx_levels *destination, smx_error *error)
{
    const smx_levels *source = &(smx_levels){spellings->level_names.size / sizeof(char *),
                                             (const char *const *)spellings->level_names.bytes};
    const char **names = SMX_ALLOCATE(pool, const char *, source->count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t k = 0; k < source->count; k++)
        names[k] = smx_pool_copy_text(pool, source->names[k]);
    *destination = (smx_levels){source->count, names};
    return SMX_POOL_STATUS(pool, error);
}

static smx_status export_columns(table_state *state, smx_error *error)
{
    static const char *const reasons[SMX_COLUMN_TYPE_COUNT] = {[SMX_EMPTY] = "empty",
                                                               [SMX_TEXT] = "text",
                                                               [SMX_DATES] = "dates",
                                                               [SMX_LABELS] = "labels",
                                                               [SMX_ROW_NAMES] = "row names",
                                                               [SMX_ROW_NUMBERS] = "row numbers",
                                                               [SMX_IDENTIFIERS] = "identifiers",
                                                               [SMX_LABEL_COPY] =
                                                                   "the label again"};
    const smx_column_selection *selection = &state->loader.selection;
    const smx_model *model = state->loader.options->model;
    const bool omits_categories = state->loader.options->category_use == SMX_CATEGORIES_IF_NEEDED &&
                                  smx_count_features(selection, SMX_NUMBERS) > 0;
    smx_table *table = &state->table;
    const char **names = SMX_ALLOCATE(&state->loader.pool, const char *, selection->feature_count);
    smx_levels *levels = SMX_ALLOCATE(&state->loader.pool, smx_levels, selection->feature_count);
    smx_column_list kept = {SMX_ALLOCATE(&state->loader.pool, size_t, selection->feature_count), 0};
    smx_left_out *left_out = SMX_ALLOCATE(&state->loader.pool, smx_left_out, selection->count);
    SMX_TRY(SMX_POOL_STATUS(&state->loader.pool, error));
    for (size_t i = 0;
         i < selection->feature_count + selection->soft_label_count + selection->excluded_count;
         i++) {
        const smx_column_type type = selection->types[i];

        if (type == SMX_NUMBERS && selection->types[0] == SMX_DOCUMENTS &&
            i >= selection->feature_count + selection->soft_label_count) {
            left_out[table->left_out_count++] =
                (smx_left_out){selection->names[i], "numbers", false};
        } else if (reasons[type]) {
            left_out[table->left_out_count++] = (smx_left_out){
                selection->names[i], reasons[type], type == SMX_TEXT && omits_categories};
        } else if (i < selection->feature_count) {
            levels[kept.count] = state->categories[i].levels;
            if (model && type == SMX_CATEGORY)
                SMX_TRY(copy_levels(&state->loader.vocabulary.columns[i], &state->loader.pool,
                                    &levels[kept.count], error));
            names[kept.count] = selection->names[i];
            kept.columns[kept.count++] = i;
        }
    }
    if (kept.count == 0)
        return SMX_FAIL(
            error, SMX_BAD_DATA, "%s has no numbers%s in any column that could be a feature",
            state->loader.name, state->loader.options->category_use ? " or categories" : "");
    table->data.levels = smx_count_features(selection, SMX_CATEGORY) > 0 ? levels : nullptr;
    SMX_TRY(smx_corpus_get_rows(&state->loader.corpus, &table->data.sparse, error));
    table->left_out = left_out;
    table->free_text = selection->unused_text;
    table->features = kept.count;
    table->data.feature_names = names;
    smx_store_finish(&state->loader.store, kept, model ? nullptr : &state->loader.vocabulary,
                     state->classes.labels);
    return SMX_OK;
}

static void export_table(table_state *state)
{
    static const double empty[1]; /* avoids NULL pointers on a rank with no rows */
    smx_row_store *store = &state->loader.store;
    smx_table *table = &state->table;
    smx_data *data = &table->data;
    const bool has_labels = state->classes.labels, has_weights = state->loader.options->weight;
    table->rows = store->row_count;
    table->gaps = state->loader.gaps.bytes;
    table->gap_count = state->loader.gaps.size / sizeof *table->gaps;
    table->notes = state->loader.notes.bytes;
    table->note_count = state->loader.notes.size / sizeof *table->notes;
    table->kept_names = state->loader.kept_names;
    table->kept_count = state->loader.kept_count;
    data->group = state->loader.options->group;
    data->row_groups = state->row_groups.keys;
    data->classes = state->classes.count;
    data->class_names = state->classes.names;
    data->soft_labels = state->classes.patterns.size1 > 0 ? &state->classes.patterns : nullptr;
    if (store->is_on_disk) {
        state->source = (smx_source){table->rows, table->features, has_labels,
                                     has_weights, smx_store_read,  store};
        data->source = &state->source;
        return;
    }
    void *const x = table->rows ? smx_store_get_cells(store, 0) : (void *)empty;
    state->x = (gsl_matrix){table->rows, table->features, table->features, x, nullptr, 0};
    state->x_float =
        (gsl_matrix_float){table->rows, table->features, table->features, x, nullptr, 0};
    data->x = store->is_float ? nullptr : &state->x;
    data->x_float = store->is_float ? &state->x_float : nullptr;
    if (has_labels)
        data->labels = table->rows ? (int *)store->labels.buffer.bytes + store->label_offset
                                   : state->classes.labels;
    if (has_weights)
        data->weights = table->rows ? store->weights.buffer.bytes : empty;
}

static smx_status load_table(table_state *state, const table_source *source, smx_error *error)
{
    smx_loader *loader = &state->loader;
    smx_file file = {};
    const smx_status status = read_files(state, source, &file, error);
    smx_file_close(&file);
    SMX_TRY(status);
    SMX_TRY(count_rows(state, error));
    SMX_TRY(find_classes(state, error));
    if (!loader->options->model && loader->selection.types[0] != SMX_DOCUMENTS)
        SMX_TRY(smx_select_features(loader, state->categories, &state->classes, error));
    SMX_TRY(smx_find_row_groups(loader, state->classes.count, &state->row_groups, error));
    SMX_TRY(smx_write_notes(loader, state->categories, &state->classes, &state->row_groups, error));
    SMX_TRY(smx_allreduce_status(loader->options->group, export_columns(state, error), error));
    export_table(state);
    smx_dictionary_free(&loader->spellings);
    return SMX_OK;
}

static smx_status make_table(const table_source *source, const smx_read_options *options,
                             smx_table **table, smx_error *error)
{
    static const smx_read_options defaults;
    options = options ? options : &defaults;
    SMX_TRY(check_options(options, source->count, error));
    table_state *state = calloc(1, sizeof *state);
    smx_status status = smx_allreduce_status(
        options->group, state ? SMX_OK : SMX_OUT_OF_MEMORY(error, sizeof *state), error);
    if (state && status == SMX_OK) {
        state->loader =
            (smx_loader){.options = options, .path_count = source->columns ? 1 : source->count};
        status = load_table(state, source, error);
    }
    if (status == SMX_OK)
        *table = (smx_table *)state;
    else
        smx_table_free((smx_table *)state);
    return status;
}

smx_status smx_table_load(const char *const *paths, size_t path_count,
                          const smx_read_options *options, smx_table **table, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, table);
    SMX_REQUIRE(error, paths);
    for (size_t i = 0; i < path_count; i++)
        SMX_REQUIRE(error, paths[i]);
    return make_table(&(table_source){.paths = paths, .count = path_count}, options, table, error);
}

smx_status smx_table_from_columns(const smx_column *columns, size_t count, size_t rows,
                                  const smx_read_options *options, smx_table **table,
                                  smx_error *error)
{
    SMX_REQUIRE_RESULT(error, table);
    SMX_REQUIRE(error, columns);
    return make_table(&(table_source){.columns = columns, .count = count, .row_count = rows},
                      options, table, error);
}

const char *smx_table_kept(const smx_table *table, size_t row, size_t kept_column)
{
    if (!table || row >= table->rows || kept_column >= table->kept_count)
        return nullptr;
    const smx_loader *loader = &((const table_state *)table)->loader;
    const size_t *offsets = loader->kept_offsets.bytes;
    return (const char *)loader->kept_text.bytes + offsets[row * table->kept_count + kept_column];
}

static smx_row_store *get_store(const smx_table *table)
{
    return &((table_state *)table)->loader.store;
}

smx_status smx_table_rows(const smx_table *table, size_t first, size_t count, double *x,
                          int *labels, double *weights, smx_error *error)
{
    SMX_REQUIRE(error, table);
    return smx_store_read(get_store(table), first, count, x, labels, weights, error);
}

size_t smx_table_line(const smx_table *table, size_t row, const char **path)
{
    return smx_store_get_line(get_store(table), row, path);
}

void smx_table_free(smx_table *table)
{
    table_state *state = (table_state *)table;
    if (!state)
        return;
    smx_loader_free(&state->loader);
    free(state);
}
