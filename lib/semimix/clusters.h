/* Descriptive statistics, separation and bootstrap stability of a model's clusters or classes, in
 * the input's units. */
#ifndef SEMIMIX_CLUSTERS_H
#define SEMIMIX_CLUSTERS_H

#include <semimix/analyse.h>
#include <semimix/fit.h>

SMX_BEGIN_DECLS

/* Returns the mean of an input over a class's components. For a category it is the probability of
 * `level`, which other inputs ignore. NaN for the noise class. */
double smx_class_mean(const smx_model *model, size_t class_index, size_t input, size_t level);

/* The mean and variance of every input in every class. */
typedef struct smx_profile smx_profile;

/* Computes the moments from the rows of `data`, weighted by their posteriors, or from the model if
 * `data` is NULL. The two differ where the model fits a column poorly. Missing cells, and cells
 * over 10 standard deviations from every component, are excluded. Labels are ignored. Collective
 * over `data->group`. */
smx_status smx_profile_alloc(const smx_model *model, const smx_data *data,
                             const smx_analysis_options *options, smx_profile **profile,
                             smx_error *error);

/* Frees a profile, or does nothing given NULL. */
void smx_profile_free(smx_profile *profile);

/* As smx_class_mean, but `level` must be 0 for an input that is not a category. */
double smx_profile_mean(const smx_profile *profile, size_t class_index, size_t input, size_t level);

/* Returns a category's modal level in a class, or 0 for any other input. */
size_t smx_profile_mode(const smx_profile *profile, size_t class_index, size_t input);

/* How a class differs from the others in one input. */
typedef struct smx_marker {
    size_t input;
    size_t level;     /* for a category, the level with the largest effect */
    double mean;      /* as from smx_profile_mean */
    double elsewhere; /* the mean over the other classes, excluding noise */
    double effect;    /* Cohen's d: their difference over the root of the mean of their variances */
} smx_marker;

/* Fills one marker for each input, the largest absolute effect first. An effect is 0 if there is
 * nothing to compare. */
void smx_profile_markers(const smx_profile *profile, size_t class_index, smx_marker *markers);

/* Like smx_profile_markers, with each input's marker from the class where its effect is largest. */
void smx_profile_rank(const smx_profile *profile, smx_marker *markers);

/* A row is uncertain if its maximum posterior is below this threshold. */
#define SMX_CERTAIN 0.9

/* The separation of a cluster, from the posteriors of the rows assigned to it. */
typedef struct smx_separation {
    size_t rows;
    size_t uncertain_rows;
    double certainty; /* mean posterior of this cluster; NaN if `rows` is 0 */
    size_t nearest;   /* the other cluster with the highest mean posterior */
    double overlap;   /* mean posterior of `nearest`, or 0 */
} smx_separation;

/* Fills one entry per class of the model. Labels and weights are ignored. Collective over
 * `data->group`. O(rows × components × features²). */
smx_status smx_measure_separation(const smx_model *model, const smx_data *data,
                                  const smx_analysis_options *options, smx_separation *clusters,
                                  smx_error *error);

typedef struct smx_interval {
    double lower;
    double upper;
} smx_interval;

typedef struct smx_stability {
    double jaccard;      /* mean Jaccard index with the most similar cluster of each refit */
    smx_interval share;  /* 95% interval of the mixing proportion */
    smx_interval *means; /* per input, 95% interval of smx_profile_mean at the modal level */
} smx_stability;

typedef struct smx_bootstrap {
    size_t refits;           /* the resamples that could be fitted */
    smx_stability *clusters; /* for each of the model's classes */
} smx_bootstrap;

/* Refits `resample_count` bootstrap samples with the model's number of clusters. `data` and
 * `options` (which may be NULL) should be those of the original fit; labels are ignored.
 * `options->progress` is called before each refit. Uses 20 bytes per row. Collective over
 * `data->group`. */
smx_status smx_bootstrap_clusters(const smx_model *model, const smx_data *data,
                                  const smx_options *options, size_t resample_count,
                                  smx_bootstrap **bootstrap, smx_error *error);

/* Frees the result, or does nothing given NULL. */
void smx_bootstrap_free(smx_bootstrap *bootstrap);

/* Lays out rows in two dimensions so that nearest neighbours are close; other distances mean
 * little. `features` holds finite rows from smx_encode(). `positions` holds an initial (x, y) pair
 * for each row, such as that of a plane, and receives the result. Near O(rows × features). */
smx_status smx_lay_out_rows(const smx_model *model, const gsl_matrix *features, double *positions,
                            smx_error *error);

SMX_END_DECLS

#endif
