/* A model's classes: their priors (`shares`), and their mapping to a table's labels. */
#ifndef SEMIMIX_CLASSES_H
#define SEMIMIX_CLASSES_H

#include <semimix/data.h>
#include <semimix/model.h>

SMX_BEGIN_DECLS

/* Whether the classes are numbered clusters, which no label can be expected to equal. */
bool smx_model_has_clusters(const smx_model *model);

/* The number of a class's Gaussian components, which is 0 for noise. */
size_t smx_class_components(const smx_model *model, size_t class_index);

/* A class's prior: the sum of its components' weights, or the noise weight. */
double smx_class_share(const smx_model *model, size_t class_index);

/* Sets the class priors to `shares`, normalised to sum to 1, by rescaling the components' weights.
 * Fails with SMX_BAD_ARGUMENT, and changes nothing, if one is negative or all are 0. */
smx_status smx_model_set_shares(smx_model *model, const double *shares, smx_error *error);

/* A mapping from a table's classes to a model's. Classes that the model lacks are appended. */
typedef struct smx_class_map {
    size_t count;       /* the model's classes plus the appended ones */
    const char **names; /* the name of each of those classes */
    int *of_label;      /* for each of the table's classes, its index in `names` */
    size_t matched;     /* how many of the table's classes the model has */
} smx_class_map;

/* Matches by name if `data` names its classes, and otherwise by index. Unless `exact` is set, a
 * name that the model lacks matches the one class that differs from it only in case or form, as
 * "Été" does from "été" and "01" from "1". No two of the data's classes get the same index. */
smx_status smx_match_classes(const smx_model *model, const smx_data *data, bool exact,
                             smx_class_map **map, smx_error *error);

/* Frees a map, or does nothing given NULL. */
void smx_class_map_free(smx_class_map *map);

SMX_END_DECLS

#endif
