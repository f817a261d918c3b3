#include "encode/encoding.h"

#include <stdio.h>
#include <string.h>

smx_encoding *smx_encoding_create(smx_pool *pool, size_t input_count, const smx_levels *levels)
{
    const smx_encoding encoding = {.input_count = input_count,
                                   .inputs = SMX_ALLOCATE(pool, smx_input, input_count),
                                   .category_starts = SMX_ALLOCATE(pool, size_t, input_count + 1)};
    for (size_t j = 0; levels && j < input_count && !pool->failed_bytes; j++) {
        const size_t level_count = levels[j].count;
        if (level_count == 0)
            continue;
        encoding.inputs[j] =
            (smx_input){.kind = SMX_INPUT_CATEGORY,
                        .levels = level_count,
                        .groups = SMX_ALLOCATE(pool, size_t, level_count),
                        .level_fractions = SMX_ALLOCATE(pool, double, level_count)};
        for (size_t l = 0; l < level_count && !pool->failed_bytes; l++)
            encoding.inputs[j].groups[l] = SMX_NO_GROUP;
    }
    return pool->failed_bytes ? nullptr : smx_pool_copy(pool, &encoding, 1, sizeof encoding);
}

void smx_projection_create(smx_pool *pool, size_t column_count, size_t component_count,
                           smx_projection *projection)
{
    *projection = (smx_projection){
        .columns = column_count,
        .components = component_count,
        .centres = SMX_ALLOCATE(pool, double, smx_padded(column_count)),
        .scales = SMX_ALLOCATE(pool, double, smx_padded(column_count)),
        .axes = SMX_ALLOCATE(pool, double,
                             smx_multiply_sizes(column_count, smx_padded(component_count))),
        .variances = SMX_ALLOCATE(pool, double, component_count)};
}

#define COPY(pool, array, count) ((array) = smx_pool_copy(pool, array, count, sizeof *(array)))

smx_encoding *smx_encoding_clone(smx_pool *pool, const smx_encoding *source)
{
    smx_encoding copy = *source;
    COPY(pool, copy.inputs, copy.input_count);
    COPY(pool, copy.category_starts, copy.input_count + 1);
    for (size_t j = 0; j < copy.input_count && !pool->failed_bytes; j++)
        if (copy.inputs[j].kind == SMX_INPUT_CATEGORY) {
            COPY(pool, copy.inputs[j].groups, copy.inputs[j].levels);
            COPY(pool, copy.inputs[j].level_fractions, copy.inputs[j].levels);
        }
    smx_projection *projection = &copy.projection;
    if (projection->columns > 0) {
        COPY(pool, projection->centres, smx_padded(projection->columns));
        COPY(pool, projection->scales, smx_padded(projection->columns));
        COPY(pool, projection->axes, projection->columns * smx_padded(projection->components));
        COPY(pool, projection->variances, projection->components);
    }
    return pool->failed_bytes ? nullptr : smx_pool_copy(pool, &copy, 1, sizeof copy);
}

/* Sets each category's `group_count`, and each flag's `column` to its index within its set. */
static void count_groups(const smx_encoding *encoding)
{
    for (size_t j = 0; j < encoding->input_count; j++) {
        smx_input *input = &encoding->inputs[j];
        input->group_count = input->kind == SMX_INPUT_FLAG && input->first_flag == j;
        input->column = 0;
        for (size_t l = 0; l < input->levels; l++)
            if (input->groups[l] != SMX_NO_GROUP)
                input->group_count = smx_max(input->group_count, input->groups[l] + 1);
        if (input->kind == SMX_INPUT_FLAG)
            input->column = encoding->inputs[input->first_flag].group_count++ - 1;
    }
}

/* Appends the columns of the numeric inputs, and then of the others, that bypass a projection or
 * that do not. */
static void append_columns(smx_encoding *encoding, bool bypasses)
{
    for (size_t j = 0; j < encoding->input_count; j++) {
        smx_input *input = &encoding->inputs[j];
        if (smx_is_numeric(input) && input->bypasses_projection == bypasses) {
            input->column = encoding->columns++;
            input->width = 1;
            encoding->numbers++;
        }
    }
    for (size_t j = 0; j < encoding->input_count; j++) {
        smx_input *input = &encoding->inputs[j];
        if (smx_is_numeric(input) ||
            (input->bypasses_projection || encoding->multinomial) != bypasses)
            continue;
        const bool is_follower = input->kind == SMX_INPUT_FLAG && input->first_flag != j;
        const size_t group_count = input->group_count;
        input->column +=
            is_follower ? encoding->inputs[input->first_flag].column : encoding->columns;
        input->width = group_count < 2                              ? 0
                       : group_count == 2 && !encoding->multinomial ? 1
                                                                    : group_count;
        encoding->columns += input->width;
        if (encoding->multinomial && input->width > 0)
            encoding->category_starts[++encoding->categories] =
                encoding->columns - encoding->numbers;
    }
}

void smx_encoding_lay_out(smx_encoding *encoding)
{
    count_groups(encoding);
    encoding->columns = encoding->numbers = encoding->categories = 0;
    append_columns(encoding, false);
    encoding->projectable_count = encoding->columns;
    append_columns(encoding, true);
    for (size_t j = 0; j < encoding->input_count; j++)
        if (encoding->inputs[j].has_missing_indicator)
            encoding->inputs[j].missing_column = encoding->columns++;
    encoding->levels = encoding->multinomial ? encoding->columns - encoding->numbers : 0;
    encoding->features = smx_get_coordinate(encoding, encoding->columns - encoding->levels);
}

bool smx_encoding_is_identity(const smx_encoding *encoding)
{
    for (size_t j = 0; j < encoding->input_count; j++)
        if (encoding->inputs[j].kind != SMX_INPUT_NUMBER ||
            encoding->inputs[j].has_missing_indicator)
            return false;
    return encoding->projection.columns == 0;
}

typedef struct name_table {
    smx_pool *pool;
    const smx_encoding *encoding;
    const char *const *input_names;
    const char **names;
} name_table;

static bool contains_name(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return true;
    return false;
}

/* Concatenates three strings, and appends primes until no input or coordinate has that name. */
static void derive_name(const name_table *table, size_t coordinate, const char *prefix,
                        const char *stem, const char *suffix)
{
    const size_t width = smx_encoded_width(table->encoding),
                 input_count = table->encoding->input_count;
    size_t length = strlen(prefix) + strlen(stem) + strlen(suffix);
    for (size_t prime_count = 0; !table->pool->failed_bytes; prime_count++, length++) {
        char *name = SMX_ALLOCATE(table->pool, char, length + 1);
        if (!name)
            return;
        snprintf(name, length + 1, "%s%s%s", prefix, stem, suffix);
        memset(name + length - prime_count, '\'', prime_count);
        if (!contains_name(name, table->input_names, input_count) &&
            !contains_name(name, table->names, width)) {
            table->names[coordinate] = name;
            return;
        }
    }
}

static const char *get_group_name(const smx_input *input, const smx_levels *levels, size_t group)
{
    const char *name = nullptr;
    for (size_t l = 0; l < input->levels; l++)
        if (input->groups[l] == group)
            name = name ? "(other)" : levels->names[l];
    return name ? name : "(other)";
}

static void name_input(const name_table *table, size_t j, const smx_levels *levels)
{
    const smx_input *input = &table->encoding->inputs[j];
    const char *name = table->input_names[j];
    const size_t first_coordinate = smx_get_coordinate(table->encoding, input->column);
    if (input->kind == SMX_INPUT_NUMBER)
        table->names[first_coordinate] = name;
    else if (input->kind == SMX_INPUT_SKEWED)
        derive_name(table, first_coordinate, "asinh(", name, ")");
    else if (!table->encoding->multinomial)
        for (size_t group = 0; group < input->width; group++)
            derive_name(table, first_coordinate + group, name, "=",
                        get_group_name(input, levels + j, group));
    else /* multinomial indicators are not features; these names appear only in messages */
        for (size_t group = 0; group < input->width; group++)
            table->names[first_coordinate + group] = name;
}

const char **smx_encoding_names(smx_pool *pool, const smx_encoding *encoding,
                                const char *const *input_names, const smx_levels *levels)
{
    const name_table table = {pool, encoding, input_names,
                              SMX_ALLOCATE(pool, const char *, smx_encoded_width(encoding))};
    for (size_t c = 0; c < encoding->projection.components && !pool->failed_bytes; c++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", c + 1);
        derive_name(&table, c, "pc", number, "");
    }
    for (size_t j = 0; j < encoding->input_count && !pool->failed_bytes; j++) {
        const smx_input *input = &encoding->inputs[j];
        if (input->column >= encoding->projection.columns)
            name_input(&table, j, levels);
        if (input->has_missing_indicator)
            derive_name(&table, smx_get_coordinate(encoding, input->missing_column), "missing(",
                        input_names[j], ")");
    }
    return table.names;
}
