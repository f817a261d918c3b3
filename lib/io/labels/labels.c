#include "io/labels/labels.h"

#include "base/label.h"

#include "io/bytes/limits.h"
#include "io/csv/cell.h"
#include "io/labels/names.h"

#include <math.h>
#include <semimix/classes.h>

constexpr size_t MAX_UNCHECKED_CLASSES = 50;

smx_status smx_intern_label(smx_dictionary *spellings, smx_span text, const char *source_name,
                            int *spelling_index, smx_error *error)
{
    size_t index;
    SMX_TRY(smx_dictionary_add(spellings, text, 1, &index, error));
    *spelling_index = (int)index;
    if (index < SMX_MAX_CLASSES)
        return SMX_OK;
    return SMX_FAIL(
        error, SMX_BAD_DATA,
        "%s has more distinct labels than the limit of %zu; check that it holds classes",
        source_name, SMX_MAX_CLASSES);
}

/* An alphabetic missing-value marker may be a class name, unless it is one of these. */
static const char *const upper_case_markers[] = {"NA", "NULL"};

static bool is_unambiguous_marker(smx_span name)
{
    bool is_alphabetic = name.length > 0;
    for (size_t i = 0; i < name.length; i++)
        is_alphabetic &= smx_is_letter(name.start[i]);
    return smx_is_missing_marker(name) &&
           (!is_alphabetic || smx_is_text(name, upper_case_markers[0]) ||
            smx_is_text(name, upper_case_markers[1]));
}

smx_read_options smx_get_label_options(const smx_read_options *options, bool is_declared)
{
    smx_read_options label_options = *options;
    if (is_declared && !options->unlabelled)
        label_options.unlabelled = "";
    if (is_declared && options->fold_case == SMX_DETECT)
        label_options.fold_case = SMX_NO;
    return label_options;
}

static bool is_model_class(const char *name, const smx_model *model)
{
    for (size_t k = 0; model && k < model->classes; k++)
        if (strcmp(name, model->class_names[k]) == 0)
            return true;
    return false;
}

static bool is_unlabelled_marker(const char *name, const smx_read_options *options, smx_pool *pool)
{
    if (!*name || smx_is_listed_marker(options->missing, smx_span_of(name)))
        return true;
    if (!options->unlabelled)
        return is_unambiguous_marker(smx_span_of(name)) && !is_model_class(name, options->model);
    smx_span item;
    for (const char *list = options->unlabelled; smx_next_item(&list, ",", &item);)
        if (strcmp(name, smx_make_label_key(pool, item, false)) == 0)
            return true;
    return false;
}

smx_status smx_find_class(smx_span text, const smx_read_options *options, int *label,
                          smx_error *error)
{
    smx_pool pool = {};
    const char *const name = smx_make_label_key(&pool, text, false);
    const bool is_unlabelled = is_unlabelled_marker(name, options, &pool);
    smx_class_map *map = nullptr;
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK && !is_unlabelled)
        status = smx_match_classes(options->model, &(smx_data){.classes = 1, .class_names = &name},
                                   options->fold_case == SMX_NO, &map, error);
    *label = map ? map->of_label[0] : SMX_UNLABELLED;
    smx_class_map_free(map);
    smx_pool_free(&pool);
    return status;
}

/* Converts a `row` of class probabilities to a label: SMX_UNLABELLED if all are 0, a class if only
 * its probability is non-zero and is 1, and otherwise `count` + an index in `patterns`. */
static smx_status encode_pattern(const double *row, size_t count, smx_dictionary *patterns,
                                 int *label, smx_error *error)
{
    size_t allowed_count = 0, index = 0;
    for (size_t k = 0; k < count; k++) {
        allowed_count += row[k] > 0;
        index = row[k] > 0 ? k : index;
    }
    if (allowed_count > 1 || (allowed_count == 1 && row[index] < 1)) {
        SMX_TRY(smx_dictionary_add(patterns, (smx_span){(const char *)row, count * sizeof *row}, 1,
                                   &index, error));
        index += count;
    }
    *label = allowed_count > 0 ? (int)index : SMX_UNLABELLED;
    return SMX_OK;
}

static smx_status store_patterns(const smx_dictionary *patterns, smx_pool *pool,
                                 smx_classes *classes, smx_error *error)
{
    const size_t width = classes->count;
    double *rows = SMX_ALLOCATE(pool, double, smx_multiply_sizes(patterns->size, width));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < patterns->size; i++)
        memcpy(rows + i * width, smx_dictionary_get_key(patterns, i).start, width * sizeof *rows);
    classes->patterns = (gsl_matrix){patterns->size, width, width, rows, nullptr, 0};
    return SMX_OK;
}

smx_status smx_resolve_soft_labels(const smx_dictionary *spellings, const char *const *names,
                                   size_t count, smx_pool *pool, smx_classes *classes,
                                   smx_error *error)
{
    *classes = (smx_classes){.names = SMX_ALLOCATE(pool, const char *, count),
                             .count = count,
                             .labels = SMX_ALLOCATE(pool, int, spellings->size)};
    double *row = SMX_ALLOCATE(pool, double, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    bool is_prefixed = true; /* every name starts with p_, as in the output of predict */
    for (size_t k = 0; k < count; k++)
        is_prefixed &= strncmp(names[k], "p_", 2) == 0 && names[k][2];
    for (size_t k = 0; k < count; k++)
        classes->names[k] = names[k] + (is_prefixed ? 2 : 0);
    size_t *sorted_indices;
    SMX_TRY(smx_sort_names(classes->names, count, pool, &sorted_indices, error));

    smx_dictionary patterns = {};
    smx_status status = SMX_OK;
    for (size_t i = 0; i < spellings->size && status == SMX_OK; i++) {
        for (size_t k = 0; k < count; k++)
            memcpy(&row[sorted_indices[k]],
                   smx_dictionary_get_key(spellings, i).start + k * sizeof *row, sizeof *row);
        status = encode_pattern(row, count, &patterns, &classes->labels[i], error);
    }
    if (status == SMX_OK)
        status = store_patterns(&patterns, pool, classes, error);
    smx_dictionary_free(&patterns);
    return status;
}

typedef struct label_resolver {
    const smx_dictionary *spellings;
    const smx_read_options *options;
    const char *source_name;
    smx_pool *pool;
    size_t row_count;
    bool has_empty;
    const char *upper_case_marker; /* NA or NULL, if it occurs */
    smx_dictionary names;          /* the class names, normalised by smx_make_label_key() */

    smx_dictionary patterns;
} label_resolver;

/* Consumes and returns the next class name in `*rest`, or NULL. Only a label set has more than one.
 */
static const char *read_next_name(const label_resolver *state, const char **rest)
{
    const char *const separator = state->options->label_sets;
    for (smx_span item; smx_next_item(rest, separator ? separator : "\x1f", &item);) {
        const char *const name = smx_make_label_key(state->pool, item, false);
        if (!is_unlabelled_marker(name, state->options, state->pool))
            return name;
    }
    return nullptr;
}

static smx_status collect_names(label_resolver *state, smx_error *error)
{
    for (size_t i = 0; i < state->spellings->size; i++) {
        const smx_span label = smx_dictionary_get_key(state->spellings, i),
                       trimmed = smx_trim(label);
        const size_t count = smx_dictionary_get_entry(state->spellings, i)->count;
        if (!smx_is_utf8(label))
            return SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_DATA,
                                          "%s: '%s' is not UTF-8; give the file's " SMX_SETTING(
                                              "encoding") ", such as CP1252",
                                          state->source_name, SMX_ESCAPE_SPAN(label));
        state->row_count += count;
        state->has_empty |= trimmed.length == 0;
        for (size_t k = 0; k < 2; k++)
            if (smx_is_text(trimmed, upper_case_markers[k]) &&
                !smx_is_listed_marker(state->options->missing, trimmed))
                state->upper_case_marker = upper_case_markers[k];
        for (const char *rest = label.start, *name;
             count > 0 && (name = read_next_name(state, &rest));)
            SMX_TRY(smx_dictionary_add(&state->names, smx_span_of(name), count, nullptr, error));
    }
    return SMX_POOL_STATUS(state->pool, error);
}

/* Returns a label that may be either a class or a marker of unlabelled rows, or "" if there is
 * none. */
static const char *find_ambiguous_marker(const label_resolver *state)
{
    const smx_dictionary *names = &state->names;
    if (state->upper_case_marker &&
        (state->has_empty ||
         (!state->options->model && strcmp(state->upper_case_marker, "NA") == 0 &&
          smx_are_abbreviations(names))))
        return state->upper_case_marker;
    size_t negative_count = 0;
    for (size_t i = 0; i < names->size; i++) {
        const smx_span name = smx_dictionary_get_key(names, i);
        if (name.length > 2 && smx_is_missing_marker(name))
            return name.start;
        negative_count += *name.start == '-';
    }
    const bool are_signs =
        names->size == 2 && smx_dictionary_find(names, smx_span_of("1")) != SMX_NOT_FOUND;
    const bool has_minus_one = smx_dictionary_find(names, smx_span_of("-1")) != SMX_NOT_FOUND;
    return has_minus_one && negative_count == 1 && !are_signs ? "-1" : "";
}

/* Whether all `names` are numbers, and at least one is not an integer. */
static bool are_measurements(const smx_dictionary *names)
{
    bool are_integers = true;
    for (size_t i = 0; i < names->size; i++) {
        double value;
        if (!smx_parse_any_decimal(smx_dictionary_get_key(names, i), &value))
            return false;
        are_integers &= value == trunc(value);
    }
    return !are_integers;
}

static smx_status reject_ambiguous_labels(const label_resolver *state, smx_error *error)
{
    const char *const marker = state->options->unlabelled ? "" : find_ambiguous_marker(state);
    if (*marker && !is_model_class(marker, state->options->model))
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA,
            "%s: %s may be a class or may mean unlabelled; give " SMX_SETTING(
                "unlabelled=%s") " if it "
                                 "means unlabelled, or " SMX_SETTING(
                                     "unlabelled=") " if it is a class",
            state->source_name, marker, marker);
    const size_t count = state->names.size;
    if (count > MAX_UNCHECKED_CLASSES && !state->options->many_classes &&
        (2 * count > state->row_count || are_measurements(&state->names)))
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA,
            "%s has %zu distinct values in %zu rows, so it looks like identifiers or measurements, "
            "not classes; give " SMX_SETTING("many_classes") " if they are classes",
            state->source_name, count, state->row_count);
    return SMX_OK;
}

static smx_status resolve_classes(label_resolver *state, smx_classes *classes, smx_error *error)
{
    const smx_choice fold = state->options->fold_case;
    smx_name_groups groups;
    SMX_TRY(collect_names(state, error));
    SMX_TRY(reject_ambiguous_labels(state, error));
    SMX_TRY(smx_group_names(&state->names, fold != SMX_NO, state->pool, &groups, error));
    if (groups.folded_example[0] && fold == SMX_DETECT)
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA,
            "%s: '%s' and '%s' differ only in case or form; give %s if they are one "
            "class, or %s if they are two",
            state->source_name, SMX_ESCAPE_NAME(groups.folded_example[0]),
            SMX_ESCAPE_NAME(groups.folded_example[1]), SMX_SETTING("fold_case=yes"),
            SMX_SETTING("fold_case=no"));
    classes->names = groups.names;
    classes->count = groups.count;
    classes->labels = SMX_ALLOCATE(state->pool, int, state->spellings->size);
    double *row = SMX_ALLOCATE(state->pool, double, classes->count);
    SMX_TRY(SMX_POOL_STATUS(state->pool, error));

    for (size_t i = 0; i < state->spellings->size; i++) {
        classes->labels[i] = SMX_UNLABELLED;
        const char *rest = smx_dictionary_get_key(state->spellings, i).start;
        for (const char *name; (name = read_next_name(state, &rest));) {
            const size_t index = smx_dictionary_find(&state->names, smx_span_of(name));
            if (index == SMX_NOT_FOUND)
                continue;
            classes->labels[i] = (int)groups.group_indices[index];
            row[classes->labels[i]] = 1;
        }
        if (state->options->label_sets) {
            SMX_TRY(
                encode_pattern(row, classes->count, &state->patterns, &classes->labels[i], error));
            memset(row, 0, classes->count * sizeof *row);
        }
    }
    return store_patterns(&state->patterns, state->pool, classes, error);
}

smx_status smx_resolve_labels(const smx_dictionary *spellings, const smx_read_options *options,
                              const char *source_name, smx_pool *pool, smx_classes *classes,
                              smx_error *error)
{
    label_resolver state = {
        .spellings = spellings, .options = options, .source_name = source_name, .pool = pool};
    *classes = (smx_classes){};
    const smx_status status = resolve_classes(&state, classes, error);
    smx_dictionary_free(&state.names);

    smx_dictionary_free(&state.patterns);
    return status;
}

const char *smx_find_placeholder_class(const smx_classes *classes)
{
    const char *placeholder = nullptr;
    for (size_t k = 0; k < classes->count; k++) {
        if (strcmp(classes->names[k], "+") == 0)
            return nullptr;
        if (smx_is_placeholder(smx_span_of(classes->names[k])))
            placeholder = classes->names[k];
    }
    return placeholder;
}
