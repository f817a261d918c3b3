/* Chooses, on a sample, what an encoding does beyond giving levels their indicators. */
#ifndef SMX_PREPROCESS_ENCODING_H
#define SMX_PREPROCESS_ENCODING_H

#include "encode/encoding.h"
#include "encode/relevance.h"
#include "pipeline/context.h"

/* `dataset` has the rows as `base` encodes them. Sets `*chosen` to a further encoding in the
 * context's pool, or to NULL if `base` is enough. Every rank makes the same choice. */
smx_status smx_choose_encoding(const smx_context *context, const smx_dataset *dataset,
                               const smx_encoding *base, smx_encoding **chosen, smx_error *error);

/* The inputs of every encoding that is tried: the numbers, untransformed, and then any Gaussian
 * indicators. */
typedef struct smx_encoding_sample {
    const smx_context *context;
    const smx_dataset *dataset;
    smx_batch rows; /* the labelled ones first; `stride` is the number of columns */
    size_t number_count;
    double *spacings; /* of each column's lattice, or 0 */
    size_t *inputs;   /* the index of each column's input */
} smx_encoding_sample;

smx_tested_rows smx_get_tested_rows(const smx_encoding_sample *sample);

/* Marks as skewed those inputs of `candidate`, the sample's columns, that are worth transforming.
 */
smx_status smx_choose_transforms(const smx_encoding_sample *sample, smx_encoding *candidate,
                                 smx_error *error);

/* Gives `candidate` a projection in the context's pool, if the sample's columns need one. */
smx_status smx_choose_projection(smx_pool *scratch, const smx_encoding_sample *sample,
                                 smx_encoding *candidate, smx_error *error);

/* Copies up to `max_count` evenly spaced rows, of which the labelled ones may be half. `columns`,
 * unless NULL, lists those to copy, with SIZE_MAX for one to leave at 0. The result is empty if the
 * pool is out of memory. */
smx_batch smx_thin_rows(smx_pool *pool, const smx_batch *rows, size_t max_count, size_t width,
                        const size_t *columns);

/* Lays out an encoding and applies it. Unless NULL, `log_jacobian` gets the rows' weighted sum. */
smx_status smx_encode_batch(smx_pool *pool, smx_encoding *encoding, smx_batch rows,
                            smx_batch *encoded, double *log_jacobian, smx_error *error);

#endif
