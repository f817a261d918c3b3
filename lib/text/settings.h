/* The initial models and the objectives of fits to documents. */
#ifndef SMX_TEXT_SETTINGS_H
#define SMX_TEXT_SETTINGS_H

#include "pipeline/context.h"

/* The norm of a weighted document acts as an inverse temperature in the E-step. Clustering takes
 * the lowest that separates clusters, as soft responsibilities avoid poor local maxima. */
constexpr double SMX_CLASSIFIER_NORM = 2;
constexpr double SMX_MIN_TOPIC_NORM = 1;
constexpr double SMX_MAX_TOPIC_NORM = 4;

typedef struct smx_text_setting {
    double unlabelled_weight;
    double smoothing;  /* a term's pseudo-count in a component of average size, per unit of norm */
    size_t step_count; /* 0 runs to convergence */
} smx_text_setting;

/* With `plain`, only the unlabelled weight applies, and the smoothing is Laplace's. */
smx_em_config smx_make_text_config(const smx_config *config, const smx_dataset *dataset,
                                   smx_text_setting setting);

/* Creates a model in which component k has class k modulo `class_count`. The components of a class
 * start at random, unless labels tell them apart. `stream` names the random draws. Returns NULL if
 * the pool is out of memory. */
smx_model *smx_create_text_model(smx_pool *pool, const smx_config *config,
                                 const smx_dataset *dataset, size_t class_count,
                                 size_t component_count, uint64_t stream);

#endif
