/* The stages that replace preprocessing and selection for documents. Each row's one cell is the
 * index of a weighted sparse row, so samples, folds and the engine treat it as any other row. */
#ifndef SMX_TEXT_TEXT_H
#define SMX_TEXT_TEXT_H

#include "pipeline/solution.h"

/* Chooses the terms of data->sparse, weights its rows and surveys them. The sample is the whole
 * table. The caller frees the dataset's pool even after a failure. */
smx_status smx_preprocess_documents(const smx_context *context, const smx_data *data,
                                    smx_dataset *dataset, smx_error *error);

/* Selects the smoothing, the unlabelled weight, the number of EM steps and any refinement by
 * cross-validation, and calibrates the result. */
smx_stage smx_select_document_classifier;

/* Whether EM leaves its random start at the documents' current norm. If the norm is too small, all
 * clusters converge to the mean. */
smx_status smx_test_topic_separation(const smx_context *context, const smx_dataset *dataset,
                                     bool *is_separated, smx_error *error);

/* Selects the number of clusters by held-out likelihood, and the best of several starts. */
smx_stage smx_select_topics;

#endif
