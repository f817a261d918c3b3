/* What a fit makes of the caller's initial model. */
#ifndef SMX_FIT_WARM_START_H
#define SMX_FIT_WARM_START_H

#include "pipeline/solution.h"

typedef enum smx_warm_start_mode {
    SMX_COLD_START, /* the model is not used, as what suited its rows may not suit these */
    SMX_RECLUSTER,  /* it competes with new starts, and lends its clusters' names to the winner */
    SMX_RESUME,     /* it replaces selection */
    SMX_UPDATE      /* it is updated, as it knows classes that no row is labelled with */
} smx_warm_start_mode;

typedef struct smx_warm_start {
    smx_warm_start_mode mode;
    const smx_model *reference; /* for SMX_RECLUSTER: the model, without its noise */
    bool is_checkpoint;         /* for SMX_COLD_START: it is an unfinished fit of these rows */
} smx_warm_start;

/* The new index of each of the initial model's classes, or SIZE_MAX for one that is dropped. */
typedef struct smx_class_mapping {
    size_t *indices;
    size_t count; /* of the new classes */
} smx_class_mapping;

/* Chooses the mode. For SMX_RECLUSTER and SMX_RESUME, `solution` gets the model and its classes.
 * Collective. */
smx_status smx_prepare_warm_start(const smx_context *context, const smx_dataset *dataset,
                                  smx_solution *solution, smx_warm_start *warm, smx_error *error);

/* Maps the initial model's classes to the dataset's, followed by the others, and names them. */
smx_status smx_keep_all_classes(const smx_context *context, const smx_dataset *dataset,
                                smx_class_mapping *mapping, smx_solution *solution,
                                smx_error *error);

/* The components of `source` in their new classes, followed by `added_counts[c]` more at labelled
 * rows of each class c of the dataset. NULL if the pool is out of memory. */
smx_model *smx_remap_classes(smx_pool *pool, const smx_dataset *dataset, const smx_model *source,
                             const smx_class_mapping *mapping, const size_t *added_counts);

/* Starts the final run from the initial model, if that has progressed further. Collective. */
smx_stage smx_adopt_checkpoint;

/* Gives each cluster of `solution` the index of the most similar cluster of `reference`. */
smx_status smx_match_clusters(const smx_context *context, const smx_dataset *dataset,
                              const smx_model *reference, smx_solution *solution, smx_error *error);

#endif
