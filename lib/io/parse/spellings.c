#include "io/parse/spellings.h"

#include "base/label.h"
#include "io/bytes/limits.h"
#include "io/csv/cell.h"

#include <semimix/table.h>
#include <stdlib.h>

/* No program writes Na for a missing value, but it is the symbol of sodium. */
bool smx_is_missing_level(const smx_vocabulary *vocabulary, const smx_column_spellings *spellings,
                          smx_span text)
{
    if (smx_is_single_quoted(text))
        text = (smx_span){text.start + 1, text.length - 2};
    return text.length == 0 || (vocabulary->uses_default_markers && !spellings->is_declared &&
                                smx_is_missing_marker(text) && !smx_is_text(text, "Na"));
}

static smx_span make_level_key(smx_pool *pool, smx_span text, size_t match)
{
    return match == SMX_MATCH_EXACT
               ? text
               : smx_span_of(smx_make_label_key(pool, text, match == SMX_MATCH_FOLDED));
}

/* Gives `name`, which must outlive the vocabulary, the next code. */
static smx_status add_level(const char *name, smx_pool *pool, smx_column_spellings *spellings,
                            smx_error *error)
{
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    const size_t code = spellings->level_names.size / sizeof name;
    if (!*name)
        spellings->missing_value = (double)code;
    for (size_t match = 0; match < SMX_MATCH_COUNT; match++) {
        const smx_span key = make_level_key(pool, smx_span_of(name), match);
        if (smx_dictionary_find(&spellings->levels[match], key) == SMX_NOT_FOUND)
            SMX_TRY(smx_dictionary_add(&spellings->levels[match], key, code + 1, nullptr, error));
    }
    SMX_TRY(smx_buffer_append(&spellings->level_names, (const void *)&name, sizeof name, error));
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_vocabulary_alloc(smx_vocabulary *vocabulary, size_t count,
                                const smx_read_options *options, smx_error *error)
{
    vocabulary->columns = SMX_ALLOCATE(&vocabulary->pool, smx_column_spellings, count);
    SMX_TRY(SMX_POOL_STATUS(&vocabulary->pool, error));
    vocabulary->count = count;
    vocabulary->folds_case = options->fold_case != SMX_NO;
    vocabulary->uses_default_markers = !options->missing;
    for (size_t j = 0; j < count; j++)
        vocabulary->columns[j].missing_value = NAN;
    for (size_t j = 0; options->model && j < count; j++)
        for (size_t k = 0; k < options->model->input_levels[j].count; k++)
            SMX_TRY(add_level(options->model->input_levels[j].names[k], &vocabulary->pool,
                              &vocabulary->columns[j], error));
    return SMX_OK;
}

static smx_status look_up_level(const smx_column_spellings *spellings, smx_span text, bool fold,
                                double *code, smx_error *error)
{
    smx_pool scratch = {};
    *code = NAN;
    for (size_t match = 0;
         match <= (fold ? SMX_MATCH_FOLDED : SMX_MATCH_NORMALISED) && isnan(*code); match++) {
        const smx_dictionary *levels = &spellings->levels[match];
        const size_t index = smx_dictionary_find(levels, make_level_key(&scratch, text, match));
        if (index != SMX_NOT_FOUND)
            *code = (double)(smx_dictionary_get_entry(levels, index)->count - 1);
    }
    const smx_status status = SMX_POOL_STATUS(&scratch, error);
    smx_pool_free(&scratch);
    return status;
}

static smx_status find_level(smx_vocabulary *vocabulary, smx_column_spellings *spellings,
                             smx_span text, double *cell, smx_error *error)
{
    const size_t spelling = smx_unbox_spelling(*cell);
    if (spelling < spellings->codes.size / sizeof *cell) {
        *cell = smx_decode_cell(spellings, *cell);
    } else {
        const bool is_marker = smx_is_missing_level(vocabulary, spellings, text);
        const bool fold = vocabulary->folds_case && !spellings->is_declared && !is_marker;
        SMX_TRY(look_up_level(spellings, text, fold, cell, error));
        if (isnan(*cell) && vocabulary->adds_levels && !is_marker && spelling != SMX_NOT_FOUND) {
            SMX_TRY(add_level(smx_copy_span(&vocabulary->pool, text), &vocabulary->pool, spellings,
                              error));
            SMX_TRY(look_up_level(spellings, text, false, cell, error));
        }
        if (spelling != SMX_NOT_FOUND)
            SMX_TRY(smx_buffer_append(&spellings->codes, cell, sizeof *cell, error));
    }
    if (isnan(*cell) && smx_is_missing_level(vocabulary, spellings, text))
        *cell = spellings->missing_value;
    else if (isnan(*cell) && spellings->unseen_count++ == 0)
        spellings->first_unseen = smx_copy_span(&vocabulary->pool, text);
    return SMX_POOL_STATUS(&vocabulary->pool, error);
}

smx_status smx_intern_spelling(smx_vocabulary *vocabulary, size_t feature, smx_span text,
                               double *cell, smx_error *error)
{
    smx_column_spellings *spellings = &vocabulary->columns[feature];
    size_t spelling = smx_unbox_spelling(*cell);
    if (spelling == SMX_NOT_FOUND && !spellings->has_overflowed)
        spelling = smx_dictionary_find(&spellings->spellings, text);
    if (spelling != SMX_NOT_FOUND)
        smx_dictionary_get_entry(&spellings->spellings, spelling)->count++;
    else if (spellings->spellings.size < SMX_MAX_LEVELS)
        SMX_TRY(smx_dictionary_add(&spellings->spellings, text, 1, &spelling, error));
    else
        spellings->has_overflowed = true;
    *cell = spelling == SMX_NOT_FOUND ? NAN : smx_box_spelling(spelling);
    return spellings->levels[0].size > 0 ? find_level(vocabulary, spellings, text, cell, error)
                                         : SMX_OK;
}

bool smx_format_unseen_levels_note(const smx_vocabulary *vocabulary, const char *file,
                                   char *const *names, smx_error *note)
{
    size_t cell_count = 0, first = SMX_NOT_FOUND;
    for (size_t j = vocabulary->count; j-- > 0;) {
        cell_count += vocabulary->columns[j].unseen_count;
        first = vocabulary->columns[j].first_unseen ? j : first;
    }
    if (first != SMX_NOT_FOUND)
        smx_format_error(
            note,
            "%s: %zu %s read as missing because the level is not in the model, such as '%s' "
            "in column '%s'",
            file, cell_count, cell_count == 1 ? "cell is" : "cells are",
            SMX_ESCAPE_NAME(vocabulary->columns[first].first_unseen),
            SMX_ESCAPE_NAME(names[first]));
    return first != SMX_NOT_FOUND;
}

void smx_vocabulary_free(smx_vocabulary *vocabulary)
{
    for (size_t j = 0; j < vocabulary->count; j++) {
        smx_dictionary_free(&vocabulary->columns[j].spellings);
        for (size_t match = 0; match < SMX_MATCH_COUNT; match++)
            smx_dictionary_free(&vocabulary->columns[j].levels[match]);
        free(vocabulary->columns[j].codes.bytes);
        free(vocabulary->columns[j].level_names.bytes);
    }
    smx_pool_free(&vocabulary->pool);
    *vocabulary = (smx_vocabulary){};
}
