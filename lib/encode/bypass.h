/* Chooses the columns that bypass a projection, and the indicators of missing cells, which always
 * do. Principal components find structure that many columns share, but lose a signal that is
 * confined to a few. */
#ifndef SMX_ENCODE_BYPASS_H
#define SMX_ENCODE_BYPASS_H

#include "encode/encoding.h"
#include "encode/relevance.h"

typedef struct smx_ranked_column {
    double priority;
    size_t index;
    size_t input; /* the indicators of a category have the same input, and stay together */
} smx_ranked_column;

typedef struct smx_column_ranking {
    size_t count;
    smx_ranked_column *columns; /* by descending priority */
    size_t significant_count;   /* leading columns that depend on the class or are multimodal */
    size_t preferred_count;     /* those, and the indicators that are better kept as they are */
} smx_column_ranking;

/* Ranks the sample's columns, of which the first `numeric_count` are not indicators. `inputs` gives
 * each column's input. `raw` has the same rows before any transform, which could create a dip
 * beside a point mass. Only the significant columns are ranked by means of the labels. */
smx_status smx_rank_columns(smx_pool *pool, const smx_tested_rows *sample,
                            const smx_tested_rows *raw, size_t numeric_count, const size_t *inputs,
                            smx_column_ranking *ranking, smx_error *error);

/* Lets the first `count` ranked columns bypass the projection, and lays out `encoding`, which has
 * one numeric input for each column. */
void smx_set_bypassing_columns(const smx_column_ranking *ranking, size_t count,
                               smx_encoding *encoding);

/* Gives an indicator of missing cells to each input of `encoding` whose missingness depends on the
 * class. `inputs` gives the input of each of the sample's columns. */
smx_status smx_add_missing_indicators(smx_pool *pool, const smx_tested_rows *sample,
                                      const size_t *inputs, smx_encoding *encoding,
                                      smx_error *error);

#endif
