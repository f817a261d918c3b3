/* A model's free parameters, each as a direction in which the model can move. */
#ifndef SMX_INFER_DIRECTIONS_H
#define SMX_INFER_DIRECTIONS_H

#include "model/mixture.h"

typedef enum smx_direction_kind {
    SMX_MOVE_WEIGHT,
    SMX_MOVE_COEFFICIENT, /* entry `index` of a class's row of the logit */
    SMX_MOVE_LEVEL,       /* level `index`, of category `other` */
    SMX_MOVE_MEAN,
    SMX_MOVE_VOLUME,
    SMX_MOVE_SHAPE, /* widens feature `index` and narrows feature `other` */
    SMX_MOVE_SHEAR  /* adds a multiple of feature `other` to feature `index` */
} smx_direction_kind;

typedef struct smx_direction {
    smx_direction_kind kind;
    size_t component; /* SIZE_MAX moves all of them */
    size_t index;
    size_t other;
} smx_direction;

/* Writes up to `capacity` directions, leaving out the `fixed` parts, and returns their full count.
 * EVE, VVE, EEV and VEV get those of EVV or VVV, which contain them. */
size_t smx_list_directions(const smx_model *model, unsigned fixed, smx_direction *directions,
                           size_t capacity);

/* Whether a component's level probability is in effect 0 or 1, where it has no direction. */
bool smx_is_on_boundary(const smx_model *model, size_t component, double probability);

/* Moves `model` by a small dimensionless `step`. */
void smx_move_model(smx_model *model, smx_direction direction, double step);

#endif
