/* The rows of a fit, and all that preprocessing has measured about them. */
#ifndef SMX_PIPELINE_DATASET_H
#define SMX_PIPELINE_DATASET_H

#include "data/units.h"
#include "pipeline/config.h"
#include "pipeline/cost.h"

#include <semimix/predict.h>

/* The caller's columns, from which the dataset's were encoded. */
typedef struct smx_input_columns {
    size_t count;
    const smx_encoding *encoding;       /* NULL if the inputs are fitted as they are */
    const smx_terms *terms;             /* NULL unless the rows are documents */
    const smx_rows *rows;               /* the caller's */
    const smx_encoding *table_encoding; /* `encoding`, for the level indices of those rows */
    const char *const *names;
    const smx_levels *levels;
    smx_column_use *uses;
    smx_input_range *ranges; /* NULL until outlier cells have been screened */
    size_t missing_cell_count;
    size_t outlier_cell_count;
} smx_input_columns;

/* Constant once preprocessing has built it. A copy is a valid view while the original lives. */
typedef struct smx_dataset {
    smx_pool pool;
    smx_input_columns inputs;
    smx_rows unscreened;           /* every encoded column and cell */
    smx_rows rows;                 /* those that are fitted */
    smx_multinomials multinomials; /* their indicators are the last columns of both */
    smx_data_profile profile;
    smx_screen screen;
    const smx_units *units;
    smx_row_shape shape;

    /* Of the rows that are fitted, over all ranks. Soft labels count as labels. */
    size_t class_count;
    size_t row_count;
    size_t labelled_row_count;
    size_t soft_row_count;
    size_t unlabelled_row_count;
    double labelled_weight;
    double unlabelled_weight;
    double row_weight; /* the weight that is worth one independent row */

    /* Σ weight × the log density that the encoding adds to the mixture's. */
    double labelled_log_jacobian;
    double unlabelled_log_jacobian;

    smx_subset sample; /* what model selection sees; it is the same on every rank */
    size_t sampled_row_count;
    size_t sampled_label_count; /* both before duplicates are merged */

    /* The box of the uniform noise, if the options ask for one. */
    const double *noise_lower;
    const double *noise_upper;

    /* What the options mean for these columns. */
    unsigned families;
    unsigned fixed;       /* the parts of a model that are not free parameters */
    smx_range components; /* of a clustering; {0, 0} if the number is open */
    size_t thread_count;
} smx_dataset;

static inline size_t smx_count_gaussian_features(const smx_dataset *dataset)
{
    return dataset->rows.feature_count - dataset->multinomials.levels;
}

static inline double smx_get_total_weight(const smx_dataset *dataset)
{
    return dataset->labelled_weight + dataset->unlabelled_weight;
}

/* The encoding's part of a log-likelihood that gives unlabelled rows `unlabelled_weight`. */
static inline double smx_get_log_jacobian(const smx_dataset *dataset, double unlabelled_weight)
{
    return dataset->labelled_log_jacobian + unlabelled_weight * dataset->unlabelled_log_jacobian;
}

/* Whether a cluster or a class may be a group of components that follows a shape. */
static inline bool smx_allows_shapes(const smx_config *config, const smx_dataset *dataset)
{
    return smx_is_enabled(config, SMX_SHAPES) && dataset->multinomials.levels == 0;
}

/* Whether there is one family, and no number of components to choose. */
bool smx_has_single_candidate(const smx_config *config, const smx_dataset *dataset);

/* Whether one M-step gives the answer from any initial model. */
bool smx_is_closed_form(const smx_config *config, const smx_dataset *dataset);

/* A nameless model of the fitted columns. NULL if the pool is out of memory. */
smx_model *smx_dataset_create_model(smx_pool *pool, const smx_dataset *dataset, size_t class_count,
                                    size_t component_count, smx_family family);

/* The free parameters of such a model. */
size_t smx_count_parameters(const smx_dataset *dataset, smx_family family, size_t component_count,
                            bool has_noise);

/* BIC or AIC for a log-likelihood of rows whose weights sum to `weight`. Lower is better. */
double smx_compute_criterion(const smx_dataset *dataset, smx_criterion criterion,
                             double log_likelihood, size_t parameter_count, double weight);

/* A stratified subsample of the sample. `stream` names its random draws. */
smx_status smx_draw_subsample(smx_pool *pool, const smx_config *config, const smx_dataset *dataset,
                              size_t labelled_count, size_t unlabelled_count, uint64_t stream,
                              smx_subset *subsample, smx_error *error);

/* Predicts the in-memory `rows` from index `first` on, with a nameless model. */
smx_status smx_predict_rows(const smx_model *model, const smx_rows *rows, size_t first,
                            const smx_predictions *predictions, smx_error *error);

/* Sets each class's entry of `fractions` to the fraction of the weight of `rows` that is predicted
 * as it. */
smx_status smx_measure_occupancy(const smx_rows *rows, const smx_model *model, double *fractions,
                                 smx_error *error);

typedef struct smx_name {
    char text[128];
} smx_name;

/* A labelled class's name, truncated to fit a message. */
smx_name smx_get_class_name(const smx_dataset *dataset, size_t class_index);

#endif
