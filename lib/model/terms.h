/* The vocabulary of a model of documents, and the weighting of sparse rows by it. */
#ifndef SMX_MODEL_TERMS_H
#define SMX_MODEL_TERMS_H

#include "base/memory.h"

#include <semimix/model.h>

/* A multinomial needs positive values, so a column's negative values are a second term. */
static inline size_t smx_get_term_key(size_t column, double value)
{
    return 2 * column + (value < 0);
}

/* Returns a deep copy, or NULL. */
const smx_terms *smx_terms_clone(smx_pool *pool, const smx_terms *terms);

/* Makes a mixture with no features multinomial over `terms`, which it borrows. */
void smx_mixture_add_terms(smx_pool *pool, smx_model *model, const smx_terms *terms);

/* Fails unless the terms ascend and their weights are positive. `terms` may be NULL. */
smx_status smx_check_terms(const smx_terms *terms, smx_error *error);

/* Fails if `model` is one of documents. `operation` is the subject of the message. */
smx_status smx_reject_documents(const smx_model *model, const char *operation, smx_error *error);

/* Some rows of a sparse matrix. Cell i × stride of `indices` gives the index of row i, or NaN for
 * an empty row. NULL `indices` select the first `count` rows. */
typedef struct smx_document_list {
    const smx_sparse *sparse;
    size_t count;
    const double *indices;
    size_t stride;
} smx_document_list;

/* Fails unless the listed rows exist, and have valid columns and finite values. */
smx_status smx_check_documents(const smx_document_list *list, smx_error *error);

/* Sets the range of cells of row `row` of a checked list. */
void smx_get_cell_range(const smx_document_list *list, size_t row, size_t *start, size_t *end);

/* Documents as the engine reads them. */
typedef struct smx_weighted_documents {
    smx_sparse sparse;  /* its columns are indices of terms */
    gsl_matrix indices; /* one column: 0, 1, ... */
} smx_weighted_documents;

/* Weights the rows of a checked list as smx_terms describes, dropping unknown terms. */
smx_status smx_weight_documents(smx_pool *pool, const smx_terms *terms,
                                const smx_document_list *list, smx_weighted_documents *weighted,
                                smx_error *error);

#endif
