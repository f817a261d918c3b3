/* From the caller's table to a dataset. */
#ifndef SMX_PREPROCESS_PREPROCESS_H
#define SMX_PREPROCESS_PREPROCESS_H

#include "pipeline/context.h"

/* Chooses an encoding, or takes that of `initial` unless that is NULL, and surveys the encoded
 * rows. `dataset` must not move, and the caller frees its pool even after a failure. Collective. */
smx_status smx_preprocess(const smx_context *context, const smx_data *data,
                          const smx_model *initial, smx_dataset *dataset, smx_error *error);

/* Checks, screens and samples rows that need no further encoding. `dataset` must be zero but for
 * its pool, its multinomials and its Jacobians. Collective. */
smx_status smx_survey_rows(const smx_config *config, const smx_data *data, const smx_model *initial,
                           smx_dataset *dataset, smx_error *error);

/* Refuses a fit whose covariances would exceed the memory limit, which would otherwise fail or be
 * killed late. `initial` may be NULL. */
smx_status smx_check_memory(const smx_config *config, const smx_dataset *dataset,
                            const smx_model *initial, smx_error *error);

/* Sets the box of the uniform noise. It bounds the rows, and is shrunk about its centre to the
 * volume of their bounding box along the principal axes if that is smaller (as in mclust). */
smx_status smx_measure_noise_box(const smx_config *config, smx_dataset *dataset, smx_error *error);

#endif
