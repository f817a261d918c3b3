/* The candidates for a classifier of one structure: strengths of the covariance prior, crossed with
 * weights for the unlabelled rows. */
#ifndef SMX_SELECT_VALIDATION_GRID_H
#define SMX_SELECT_VALIDATION_GRID_H

#include "select/init/kmeans.h"
#include "select/validation/folds.h"

constexpr size_t SMX_MAX_SHRINKAGES = 8;
constexpr size_t SMX_MAX_WEIGHTS = 3;

typedef struct smx_grid_shrinkage {
    smx_prior_strengths strengths;
    double prior_weight; /* in a parameter average, before any evidence */
} smx_grid_shrinkage;

typedef struct smx_grid {
    smx_family family;
    size_t per_class;
    size_t shrinkage_count;
    smx_grid_shrinkage shrinkages[SMX_MAX_SHRINKAGES]; /* the first is the default */
    size_t weight_count;
    double weights[SMX_MAX_WEIGHTS]; /* rising from 0, for the whole table */
    size_t first_eligible_weight;    /* earlier ones are only steps toward it */

    size_t scored_count; /* of the shrinkages */
    smx_out_of_fold predictions[SMX_MAX_SHRINKAGES][SMX_MAX_WEIGHTS];
    const struct smx_grid *previous; /* the grid that was scored before this one, or NULL */
} smx_grid;

typedef struct smx_grid_point {
    const smx_grid *grid;
    size_t shrinkage;
    size_t weight;
} smx_grid_point;

/* What the fits of a cross-validation share. */
typedef struct smx_validation {
    const smx_context *context;
    const smx_dataset *dataset;
    const double *class_priors; /* NULL, unless they were estimated from unlabelled rows */
    double unlabelled_weight;   /* as in the options */
    smx_points points;
    smx_folds folds; /* none if there are too few labels */
    double budget;

    const smx_grid *simple; /* the best with the fewest components */
    const smx_grid *best;   /* that one, or a better one with more */
    const smx_grid *local;  /* NULL if it was not scored */
    const smx_grid *last;   /* the head of the list of all scored grids */
} smx_validation;

smx_grid smx_make_grid(const smx_validation *validation, smx_family family, size_t per_class);

/* Many small components with one diagonal covariance, which classify as nearest neighbours do. */
smx_grid smx_make_local_grid(const smx_dataset *dataset, size_t per_class);

/* The work of fitting one shrinkage, at every weight, to one fold. */
double smx_estimate_grid_cost(const smx_dataset *dataset, const smx_grid *grid);

/* Scores further shrinkages, up to `count` in all. If `allowance` does not cover all of them on
 * every fold, successive halving drops the worse ones. */
smx_status smx_score_grid(const smx_validation *validation, smx_grid *grid, size_t count,
                          double allowance, smx_error *error);

static inline const smx_out_of_fold *smx_get_predictions(smx_grid_point point)
{
    return &point.grid->predictions[point.shrinkage][point.weight];
}

/* The point with the lowest Brier score, among the weights from `first` to before `end`. */
smx_grid_point smx_find_best_among(const smx_grid *grid, size_t first, size_t end);

static inline smx_grid_point smx_find_best_point(const smx_grid *grid)
{
    return smx_find_best_among(grid, grid->first_eligible_weight, grid->weight_count);
}

/* What a point maximises on the whole table. */
smx_em_config smx_make_grid_config(const smx_validation *validation, smx_grid_point point);

/* Fits a grid's points to the sample's rows, perhaps with other labels. Each shrinkage is fitted to
 * the labelled rows, and then continued through the rising weights. */
typedef struct smx_path {
    const smx_validation *validation;
    const smx_grid *grid;
    const smx_rows *rows;
    size_t thread_count;

    smx_pool pool;
    smx_model *initial;
    smx_engine *engine;
    smx_grid_point position; /* of the engine's model; it has no grid if there is none */
} smx_path;

/* Leaves the engine at a point. The caller closes the path, even after a failure. */
smx_status smx_path_advance(smx_path *path, size_t shrinkage, size_t weight, smx_error *error);

/* What a point maximises on the path's rows. */
smx_em_config smx_make_path_config(const smx_path *path, size_t shrinkage, size_t weight);

void smx_path_close(smx_path *path);

#endif
