/* The mapping from a table's inputs to a mixture's coordinates.
 *
 * A row is first expanded into columns: the numeric inputs, transformed if skewed, and then a 0/1
 * indicator for each group of levels. A projection may replace the leading
 * columns by their principal components; the inputs that bypass it come after those. Indicators of
 * missing cells come last. An encoded row holds the Gaussian features and then, if the categories
 * are multinomial, the level indicators. */
#ifndef SMX_ENCODE_ENCODING_H
#define SMX_ENCODE_ENCODING_H

#include "kernel/kernel.h"

#include <semimix/inputs.h>

/* The maximum number of level groups in a category. */
constexpr size_t SMX_MAX_GROUPS = 64;

/* The group of a level that did not occur in the fit. */
constexpr size_t SMX_NO_GROUP = SIZE_MAX;

typedef struct smx_input {
    smx_input_kind kind;
    bool bypasses_projection;
    bool has_missing_indicator; /* a further 0/1 column; never in a multinomial encoding */

    /* Skewed: the column is asinh((x − origin) / scale). */
    double origin;
    double scale;

    /* Categorical input. Rare levels are pooled into one group. */
    size_t levels;
    size_t *groups;          /* group index of each level */
    double *level_fractions; /* each level's fraction of its group */

    /* Flag (binary numeric input). Mutually exclusive flags form the groups of one category, with a
     * final group for rows in which none is on. */
    double off;
    double on;
    size_t first_flag; /* input index of the first flag of its exclusive set */

    /* Set by smx_encoding_lay_out. A set's first flag holds the set's `group_count` and `width`. */
    size_t group_count;
    size_t missing_column;
    size_t column;
    size_t width; /* one less than `group_count` if the last group needs no indicator */
} smx_input;

/* Probabilistic PCA: (column − centre) / scale = axes · components + isotropic noise. */
typedef struct smx_projection {
    size_t columns; /* 0 if there is no projection */
    size_t components;
    double *centres; /* length padded for the kernels */
    double *scales;
    double *axes;      /* orthonormal: a padded row of `components` for each column */
    double *variances; /* of each component */
    double residual;   /* the variance in each direction orthogonal to `axes` */
} smx_projection;

struct smx_encoding {
    size_t input_count;
    smx_input *inputs;
    bool multinomial; /* level probabilities per component, instead of Gaussian indicators */
    smx_projection projection;

    /* Set by smx_encoding_lay_out. */
    size_t numbers;           /* columns that are not indicators */
    size_t columns;           /* numeric columns and indicators */
    size_t projectable_count; /* leading columns, of the inputs that do not bypass a projection */
    size_t features;          /* coordinates of the Gaussians */
    size_t levels;            /* multinomial indicators */
    size_t categories;
    size_t *category_starts; /* offset of each category's first indicator, then the total */
};

/* Creates an encoding with untransformed numeric inputs, and no level assigned to a group. `levels`
 * may be NULL. Returns NULL if allocation fails. */
smx_encoding *smx_encoding_create(smx_pool *pool, size_t input_count, const smx_levels *levels);

smx_encoding *smx_encoding_clone(smx_pool *pool, const smx_encoding *source);

void smx_projection_create(smx_pool *pool, size_t column_count, size_t component_count,
                           smx_projection *projection);

/* Assigns each input's column indices and computes the sizes. Call it after any change. */
void smx_encoding_lay_out(smx_encoding *encoding);

/* Whether the coordinates equal the inputs. */
bool smx_encoding_is_identity(const smx_encoding *encoding);

/* The number of cells in an encoded row. */
static inline size_t smx_encoded_width(const smx_encoding *encoding)
{
    return encoding->features + encoding->levels;
}

/* The index of an unprojected column in an encoded row. */
static inline size_t smx_get_coordinate(const smx_encoding *encoding, size_t column)
{
    return column - encoding->projection.columns + encoding->projection.components;
}

static inline bool smx_is_numeric(const smx_input *input)
{
    return input->kind == SMX_INPUT_NUMBER || input->kind == SMX_INPUT_SKEWED;
}

static inline bool smx_is_code(double cell, size_t level_count)
{
    return cell >= 0 && cell < (double)level_count && (double)(size_t)cell == cell;
}

/* The group of a category's cell, or SMX_NO_GROUP. */
static inline size_t smx_get_level_group(const smx_input *input, double cell)
{
    return smx_is_code(cell, input->levels) ? input->groups[(size_t)cell] : SMX_NO_GROUP;
}

/* Creates distinct names for the coordinates. Only an untransformed input keeps its name. */
const char **smx_encoding_names(smx_pool *pool, const smx_encoding *encoding,
                                const char *const *input_names, const smx_levels *levels);

#endif
