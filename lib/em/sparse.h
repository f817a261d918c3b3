/* The multinomial block of the E-step and of its statistics, for documents. A row's one cell is its
 * index in smx_batch.documents, and the levels are the model's terms. Sums are stored by term, so
 * that one non-zero cell reads or writes one padded row. */
#ifndef SMX_EM_SPARSE_H
#define SMX_EM_SPARSE_H

#include "em/estep.h"
#include "em/statistics.h"

/* Fills density->log_level_probabilities. */
void smx_set_term_probabilities(const smx_density *density, const smx_model *model);

/* Adds Σ value × ln p to the current tile's scores. */
void smx_score_documents(const smx_estep *estep);

/* Adds Σ weight × responsibility × value to `sums`, which is terms × padded components. */
void smx_count_terms(const smx_estep *estep, double *sums);

/* Divides those sums by moments->counts, into the level means of `moments`. */
void smx_read_term_sums(const double *sums, smx_statistics *moments);

/* The rows for which a pass costs far more than merging one thread's sums. */
size_t smx_get_min_chunk_rows(const smx_sparse *documents);

#endif
