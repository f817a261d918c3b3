/* Applying a model to rows: scores, label review, outlier detection and projections for plots. */
#ifndef SEMIMIX_ANALYSE_H
#define SEMIMIX_ANALYSE_H

#include <semimix/classes.h>
#include <semimix/metrics.h>
#include <semimix/predict.h>

SMX_BEGIN_DECLS

/* Zero is every field's default, and NULL stands for all defaults. */
typedef struct smx_analysis_options {
    size_t threads;    /* 0 means all processors; the result does not depend on it */
    bool exact_labels; /* as for smx_match_classes */
    double coverage; /* unless 0, smx_evaluate also scores the sets that smx_decide gives for it */
} smx_analysis_options;

/* In the calls below, `data` has the model's inputs in the model's order. Its classes are matched
 * with the model's by name if it has `class_names`, and otherwise by index. Soft labels count as
 * unlabelled, and weights are ignored. */

#define SMX_RELIABILITY_BINS 10

/* The rows whose predicted class has a probability in one tenth of the range from 0 to 1. */
typedef struct smx_reliability_bin {
    size_t rows;
    double probability; /* mean predicted probability, or NaN if `rows` is 0 */
    double accuracy;    /* fraction of correct predictions, or NaN if `rows` is 0 */
} smx_reliability_bin;

/* How well a model predicts known labels. */
typedef struct smx_evaluation {
    /* The model is a clustering, so only the scores `adjusted_rand` and `mutual_information` are
     * meaningful. */
    bool clusters;
    smx_tally *tally;          /* confusion matrix of the labelled rows */
    const char *const *labels; /* the names of the tally's true classes */
    smx_class_map *classes;

    smx_reliability_bin reliability[SMX_RELIABILITY_BINS];
    double calibration_error; /* expected calibration error (ECE) over `reliability` */

    /* Both are 0 unless `coverage` was set. */
    double set_coverage; /* the fraction of the prediction sets that hold the row's label */
    double mean_set_size;
} smx_evaluation;

/* Fails with SMX_BAD_DATA if the data has no classes, or a classifier has none of them. Collective
 * over the data's group. O(rows × components × features²). */
smx_status smx_evaluate(const smx_model *model, const smx_data *data,
                        const smx_analysis_options *options, smx_evaluation **evaluation,
                        smx_error *error);

/* Frees an evaluation, or does nothing given NULL. */
void smx_evaluation_free(smx_evaluation *evaluation);

/* Fills `without` with the scores when each of the model's inputs in turn is missing from every
 * row. It costs one smx_evaluate for each, and is collective too. */
smx_status smx_measure_importance(const smx_model *model, const smx_data *data,
                                  const smx_analysis_options *options, smx_scores *without,
                                  smx_error *error);

/* The false positive rate and the true positive rate at one probability threshold. */
typedef struct smx_roc_point {
    double false_rate;
    double true_rate;
} smx_roc_point;

typedef struct smx_roc_curve {
    smx_roc_point *points; /* from (0, 0) to (1, 1) */
    size_t count;          /* 0 if there are no positives or no negatives */
    double area;           /* AUC, or NaN if `count` is 0 */
} smx_roc_curve;

typedef struct smx_roc {
    smx_roc_curve *curves; /* for each of the model's classes, against the rest */
    double mean_area;      /* mean of the defined areas, or NaN */
    /* For each class: the mean, over its rows, of the precision at that row's probability. It is
     * NaN where the AUC is. */
    double *average_precisions;
} smx_roc;

/* Computes exact curves from this rank's labelled rows. It predicts twice, and uses up to 64 bytes
 * per row. Fails with SMX_BAD_DATA if the model has clusters. */
smx_status smx_measure_roc(const smx_model *model, const smx_data *data,
                           const smx_analysis_options *options, smx_roc **roc, smx_error *error);

/* Frees the curves, or does nothing given NULL. */
void smx_roc_free(smx_roc *roc);

/* A row that is recommended for manual review. */
typedef struct smx_finding {
    size_t row;
    int predicted;
    int other; /* the row's label or, if unlabelled, its second most probable class */
    double predicted_probability;
    double other_probability;
} smx_finding;

typedef struct smx_findings {
    smx_finding *rows; /* in descending priority */
    size_t count;
    size_t total; /* including those beyond the limit */
} smx_findings;

typedef struct smx_review {
    smx_findings uncertain; /* unlabelled rows that are uncertain or far from labels, and varied */
    smx_findings
        disputed; /* rows predicted as another class, by their label's probability over its prior */
    smx_class_map *classes; /* names `predicted` and `other` */
} smx_review;

/* Lists up to `limit` rows of each kind, from this rank's rows. The model needs at least two
 * classes. O(rows × components × features²), and up to 40 MB to compare 3,000 candidates. */
smx_status smx_review_rows(const smx_model *model, const smx_data *data, size_t limit,
                           const smx_analysis_options *options, smx_review **review,
                           smx_error *error);

/* Frees a review, or does nothing given NULL. */
void smx_review_free(smx_review *review);

/* Compares densities with the model's density quantiles or, if it has none, with those of its own
 * draws. One call may use it at a time. */
typedef struct smx_outlier_test smx_outlier_test;

/* Prepares a test that flags `share` of ordinary rows. The model must outlive it. */
smx_status smx_outlier_test_alloc(const smx_model *model, double share, uint64_t seed,
                                  size_t threads, smx_outlier_test **test, smx_error *error);

/* Sets `outliers` for each row of `x`, given its log density from smx_predict. A row is compared
 * with others that lack the same cells, and its answer does not depend on any other row. */
smx_status smx_find_outliers(smx_outlier_test *test, const gsl_matrix *x,
                             const double *log_densities, bool *outliers, smx_error *error);

/* Frees a test, or does nothing given NULL. */
void smx_outlier_test_free(smx_outlier_test *test);

/* A projection of a model and its rows onto one or two axes. */
typedef struct smx_plane {
    size_t axes;
    size_t features;
    double *directions; /* 2 × features; the second is zero if there is one axis */
    double origin[2];

    /* Unless `discriminant`, each axis is one of the model's inputs, after smx_input_transform. */
    size_t inputs[2];
    double residuals[2]; /* each input's variance that the features do not explain */

    /* Each axis is a Fisher discriminant, scaled to unit within-component variance. */
    bool discriminant;
    size_t heaviest[2]; /* per axis, the feature with the largest loading */
} smx_plane;

/* Projects onto `count` (1 or 2) of the model's `inputs`, which must be neither categorical nor
 * binary. If `count` is 0, uses all such inputs if there are at most two, and otherwise Fisher's
 * discriminants. O(features³). */
smx_status smx_plane_alloc(const smx_model *model, const size_t *inputs, size_t count,
                           smx_plane **plane, smx_error *error);

/* Returns the coordinate on `axis` of a point in feature space, such as a mean. */
double smx_plane_position(const smx_plane *plane, size_t axis, const double *features);

/* Projects rows of inputs, which must have no missing cell. `positions` receives rows × `axes`
 * values. */
smx_status smx_plane_place(const smx_plane *plane, const smx_model *model, const gsl_matrix *x,
                           double *positions, smx_error *error);

/* Computes each component's Mahalanobis radius for a contour in a plane of two axes. A class's
 * ellipses lie at one weighted density and enclose `fraction` of its mass. A component
 * whose peak is below that density has radius 0. */
void smx_plane_radii(const smx_plane *plane, const smx_model *model, double fraction,
                     double *radii);

/* A component's covariance between two axes. */
double smx_plane_covariance(const smx_plane *plane, const smx_model *model, size_t component,
                            size_t first, size_t second);

/* Frees a plane, or does nothing given NULL. */
void smx_plane_free(smx_plane *plane);

SMX_END_DECLS

#endif
