/* Interning of the text cells of features. During loading, such a cell holds a spelling index,
 * because the levels are known only after the last row. */
#ifndef SMX_IO_PARSE_SPELLINGS_H
#define SMX_IO_PARSE_SPELLINGS_H

#include "io/bytes/dictionary.h"

#include <math.h>

/* How closely a cell must match one of a model's levels, from the strictest rule to the loosest. */
typedef enum smx_level_match {
    SMX_MATCH_EXACT,
    SMX_MATCH_NORMALISED, /* equal under smx_make_label_key() */
    SMX_MATCH_FOLDED,     /* equal under its loose, case-folded form */
    SMX_MATCH_COUNT
} smx_level_match;

/* The spellings of one feature column. */
typedef struct smx_column_spellings {
    smx_dictionary spellings;
    bool has_overflowed; /* over SMX_MAX_LEVELS spellings occurred, so some have no index */

    bool is_declared; /* the format declares the levels, so none is folded or is a marker */
    bool is_checkbox; /* a missing cell decodes to level 0, and any other to level 1 */

    /* These three fields describe a column that was empty in the sampled rows. */
    size_t number_count;
    const char *first_file; /* the file of the first text cell, or NULL */
    size_t first_line;

    /* Per spelling, a double: its level code, or NaN. With a model, it is filled during parsing. */
    smx_byte_buffer codes;
    /* The model's levels under each rule; an entry's count is 1 + its code. */
    smx_dictionary levels[SMX_MATCH_COUNT];
    smx_byte_buffer level_names; /* a `const char *` for each of those */
    double missing_value; /* NaN, or the code of the model's empty level, which a checkbox has */
    size_t unseen_count;  /* cells whose level is not in the model */
    const char *first_unseen;
} smx_column_spellings;

/* The spellings of all features. */
typedef struct smx_vocabulary {
    smx_pool pool;
    size_t count;
    smx_column_spellings *columns;
    bool folds_case;
    bool adds_levels;          /* to the model's */
    bool uses_default_markers; /* smx_read_options.missing is NULL */
} smx_vocabulary;

/* A spelling index is NaN-boxed, so that one array of doubles can hold numbers and text. */
constexpr uint64_t SMX_SPELLING_NAN_BITS = 0x7ffc'0000'0000'0000;

static inline double smx_box_spelling(size_t spelling)
{
    const uint64_t bits = SMX_SPELLING_NAN_BITS | spelling;
    double cell;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

/* Returns the spelling index that is boxed in `cell`, or SMX_NOT_FOUND. */
static inline size_t smx_unbox_spelling(double cell)
{
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return (bits ^ SMX_SPELLING_NAN_BITS) <= UINT32_MAX ? (uint32_t)bits : SMX_NOT_FOUND;
}

/* Returns the level code of a boxed spelling or of a checkbox, and any other `cell` unchanged. */
static inline double smx_decode_cell(const smx_column_spellings *spellings, double cell)
{
    const size_t spelling = smx_unbox_spelling(cell);
    if (spelling != SMX_NOT_FOUND)
        cell = spelling < spellings->codes.size / sizeof cell
                   ? ((const double *)spellings->codes.bytes)[spelling]
                   : NAN;
    return spellings->is_checkbox ? !isnan(cell) : cell;
}

/* Whether `text` is a missing-value marker in the category column `spellings`. */
bool smx_is_missing_level(const smx_vocabulary *vocabulary, const smx_column_spellings *spellings,
                          smx_span text);

struct smx_read_options;

/* Initialises a zeroed `vocabulary` for `count` features, which are the inputs of `options->model`
 * if that is set. */
smx_status smx_vocabulary_alloc(smx_vocabulary *vocabulary, size_t count,
                                const struct smx_read_options *options, smx_error *error);

/* Counts `text` in column `feature`, and sets `*cell` to its boxed index or, with a model, its
 * level code. On entry, `*cell` is NaN or the boxed index if parsing found it. */
smx_status smx_intern_spelling(smx_vocabulary *vocabulary, size_t feature, smx_span text,
                               double *cell, smx_error *error);

/* Formats the note on levels that are not in the model. Returns false if there were none. */
bool smx_format_unseen_levels_note(const smx_vocabulary *vocabulary, const char *file,
                                   char *const *names, smx_error *note);

void smx_vocabulary_free(smx_vocabulary *vocabulary);

#endif
