/* A fitted mixture model: its parameters, serialisation and sampling. */
#ifndef SEMIMIX_MODEL_H
#define SEMIMIX_MODEL_H

#include <semimix/data.h>

SMX_BEGIN_DECLS

/* Covariance families. The letters say whether volume, shape and orientation are Equal across
 * components, Vary, or are those of the Identity. */
typedef enum smx_family {
    SMX_EII,
    SMX_VII,
    SMX_EEI,
    SMX_VEI,
    SMX_EVI,
    SMX_VVI,
    SMX_EEE,
    SMX_VEE,
    SMX_EVE,
    SMX_VVE,
    SMX_EEV,
    SMX_VEV,
    SMX_EVV,
    SMX_VVV,
    SMX_FAMILY_COUNT,
    SMX_SPHERICAL = SMX_VII,
    SMX_DIAG = SMX_VVI,
    SMX_TIED = SMX_EEE,
    SMX_FULL = SMX_VVV
} smx_family;

/* The family's three-letter code. */
const char *smx_family_code(smx_family family);

/* Looks up a code or one of "full", "tied", "diag" and "spherical", in any letter case. */
bool smx_family_find(const char *name, smx_family *family);

/* Whether the family's covariances are diagonal, and so are stored as lists of variances. */
bool smx_family_is_diagonal(smx_family family);

/* Statistics and settings of the fit that produced a model. `rows` is 0 if they are unknown. */
typedef struct smx_fit_record {
    size_t rows;
    size_t labelled_rows;
    double log_likelihood; /* at the model's parameters, with unlabelled rows at full weight */
    size_t parameters;
    double bic; /* lower is better */
    size_t iterations;
    bool converged;

    /* Settings that a warm start from this model reuses. */
    double unlabelled_weight;
    double pooling;       /* prior count shrinking each covariance to the pooled one */
    double decorrelation; /* prior count shrinking the pooled correlations to 0 */

    double evidence; /* the effective sample size, corrected for duplicate rows and weights */

    /* The cross-validated error as a fraction, and its 95% interval; all 0 if there is none. */
    double error;
    double error_interval[2];
} smx_fit_record;

/* The mapping from inputs to features: indicators, transforms and a projection. Opaque; query it
 * through inputs.h. */
typedef struct smx_encoding smx_encoding;

/* An input's range in the fitted data, and its missing-value codes. Opaque; see inputs.h. */
typedef struct smx_input_range smx_input_range;

/* Categorical distributions, independent within a component as in latent class analysis. Rare
 * levels are pooled here; smx_input_share gives the probability of any level. */
typedef struct smx_multinomials {
    size_t categories;
    size_t levels;        /* total over all categories */
    const size_t *starts; /* offset of each category's first level, then the total */
    double *shares;       /* level probabilities, components × levels */
} smx_multinomials;

/* The vocabulary of a model of sparse rows. Cells of other columns are ignored. */
typedef struct smx_terms {
    size_t count;
    /* One of these is set, in ascending order. A key is 2 × the column index, plus 1 for the term
     * that takes the magnitudes of the column's negative values. */
    const size_t *keys;
    const char *const *words;
    /* Unless this is NULL, a value v above 1 becomes 1 + ln v, each is multiplied by its term's
     * weight, and the row is scaled to the Euclidean length `norm`. */
    const double *weights;
    double norm;
} smx_terms;

#define SMX_MOST_MEMBERS 4
#define SMX_MAX_RISK_POINTS 64

/* A summary of out-of-fold predictions: a bound on a rate of errors at each of some thresholds on
 * the class probabilities, in order of descending risk. smx_decide applies it. */
typedef struct smx_risk_curve {
    size_t count; /* 0 if no labels were held out, or the priors have been replaced */
    double thresholds[SMX_MAX_RISK_POINTS];
    double risks[SMX_MAX_RISK_POINTS];
} smx_risk_curve;

/* The calibrated ensemble that gives class probabilities. Under each member's mixture, a class's
 * log-likelihood ratio is the best class's log-likelihood minus its own, capped at 400. Let z be
 * the sum over the members of exponent × ratio, minus its minimum over the classes. The class's
 * probability is proportional to its prior × (1 + z / 8)^−8.
 *
 * With `has_support`, a row whose log density is below `min_log_density` by u is unlike any that
 * calibrated the classifier. Its probabilities are raised to the power 1 / (1 + u × the sum of the
 * exponents / 8) and normalised, which keeps their order. */
typedef struct smx_classifier {
    size_t members; /* 0 if the probabilities are the mixture's own posteriors */
    double *shares; /* class priors */
    double exponents[SMX_MOST_MEMBERS];                 /* inverse temperatures */
    const struct smx_model *mixtures[SMX_MOST_MEMBERS]; /* unnamed; NULL means the model itself */
    bool has_support;
    double min_log_density; /* over the features in which the components differ */

    /* The rate at which the true class is neither the most probable nor at the threshold or above.
     */
    smx_risk_curve set_risk;
    /* The error among the rows whose most probable class is at the threshold or above. */
    smx_risk_curve selective_risk;

    /* Unless 0, there are two classes, and the second was fitted to unlabelled rows of which this
     * fraction α belong to the first. The first's likelihood ratio r then becomes (1 − α) t / (α (1
     * − t)), where t is αr capped smoothly at 1: (1 + (αr)^−4)^−¼. */
    double contamination;
} smx_classifier;

/* The `level` of a numeric input. */
#define SMX_NO_LEVEL SIZE_MAX

/* A numeric input, or the indicator of one level of a category. */
typedef struct smx_logit_term {
    size_t input;
    size_t level;
} smx_logit_term;

/* Class priors proportional to exp(intercept + coefficients · terms). They replace the weights for
 * a row that has every term's input. */
typedef struct smx_logit {
    size_t term_count; /* 0 if the model has no covariates */
    smx_logit_term *terms;
    double *coefficients; /* per class: the intercept, then one for each term */
} smx_logit;

#define SMX_DENSITY_QUANTILE_COUNT 12

/* A Gaussian mixture. Its inputs are the columns of a table, and its features are the coordinates
 * of its means and covariances. It owns every array that it points to. */
typedef struct smx_model {
    size_t features;
    size_t classes;
    size_t components;
    smx_family family;

    char **feature_names;
    char **class_names;

    size_t *component_class;
    double *weights;     /* with `noise_weight`, these sum to 1 */
    double *means;       /* components × features */
    double *covariances; /* per component: variances if diagonal, else a full matrix */

    /* The family's constraint holds once each feature is divided by its scale. The scales are all
     * 1 unless the fit standardised the columns. */
    double *scales;

    /* If `noise_weight` is positive, the last class is uniform noise with no Gaussian component.
     * Its density everywhere is the reciprocal of the volume of this bounding box. */
    double noise_weight;
    double *noise_lower;
    double *noise_upper;

    smx_fit_record fit;

    /* The columns that smx_predict, smx_impute and smx_sample work with. */
    size_t inputs;
    char **input_names;
    const smx_levels *input_levels; /* for each input */
    const smx_encoding *encoding;   /* NULL if the features are the inputs */
    smx_multinomials multinomials;  /* if there are any, `features` may be 0 */
    /* Determines classes and probabilities. Densities, samples and imputation do not use it. */
    smx_classifier classifier;
    const smx_input_range
        *input_ranges; /* for each input; NULL if no cell is screened or clamped */
    /* Unless NULL, the one input is a sparse row, and the one category's levels are these terms. */
    const smx_terms *terms;
    smx_logit logit;

    /* Quantiles of the log density of held-out complete rows, for outlier thresholds. Entry i is at
     * the probability whose logit is i − 9. */
    bool has_density_quantiles;
    double density_quantiles[SMX_DENSITY_QUANTILE_COUNT];
    double total_weight; /* of the rows behind the parameters, as fitted; 0 if unknown */
} smx_model;

/* Allocates a model with features x1, x2, ..., classes 1, 2, ..., equal weights, zero means and
 * unit covariances. Component k belongs to class k modulo `classes`. */
smx_status smx_model_alloc(size_t features, size_t classes, size_t components, smx_family family,
                           smx_model **model, smx_error *error);

/* Allocates a deep copy of `model`. */
smx_status smx_model_clone(const smx_model *model, smx_model **copy, smx_error *error);

/* Frees a model, or does nothing given NULL. */
void smx_model_free(smx_model *model);

/* Copies the feature and class names into `model`. A NULL list leaves those names unchanged. */
smx_status smx_model_set_names(smx_model *model, const char *const *feature_names,
                               const char *const *class_names, smx_error *error);

/* One entry of a component's covariance matrix, however the family stores it. */
double smx_model_covariance(const smx_model *model, size_t component, size_t row, size_t column);

/* The number of free parameters that the model's family and size allow. */
size_t smx_model_parameters(const smx_model *model);

/* Fails with SMX_BAD_DATA unless every number is finite, every class has a component, the weights
 * sum to 1, and every covariance is symmetric and positive definite, by more than rounding error.
 * O(components × features³). */
smx_status smx_model_check(const smx_model *model, smx_error *error);

/* One step of a merge tree. Node k < components is component k, and node components + i is the
 * result of step i. */
typedef struct smx_merge {
    size_t parts[2];
    double depth; /* separation: ln(lower mode / saddle density), or 0 if unimodal */
} smx_merge;

/* Writes components − 1 steps to `merges`, each joining the two nodes of smallest `depth`. Merges
 * within classes come first. O(components³ × features²). */
smx_status smx_model_merge_tree(const smx_model *model, smx_merge *merges, smx_error *error);

/* Writes the model as JSON whose numbers round-trip exactly. The file is replaced atomically, so a
 * failure leaves any existing file unchanged. */
smx_status smx_model_save(const smx_model *model, const char *path, smx_error *error);

/* Reads and validates a model file. */
smx_status smx_model_load(const char *path, smx_model **model, smx_error *error);

/* Serialises the model as smx_model_save does, with a terminating NUL that `*size` excludes. The
 * caller releases `*bytes` with free. */
smx_status smx_model_to_bytes(const smx_model *model, char **bytes, size_t *size, smx_error *error);

/* Reads and validates a serialised model. `bytes` needs no terminator. */
smx_status smx_model_from_bytes(const void *bytes, size_t size, smx_model **model,
                                smx_error *error);

/* A seeded stream of random rows from a model. */
typedef struct smx_sampler smx_sampler;

#define SMX_ANY_CLASS (-1)

/* Prepares to draw from one class, or from SMX_ANY_CLASS. The model must outlive the sampler. */
smx_status smx_sampler_alloc(const smx_model *model, int only_class, uint64_t seed,
                             smx_sampler **sampler, smx_error *error);

/* Writes the next rows of the stream to `x`, which has model->inputs columns, and their class
 * indices to `classes` unless it is NULL. */
smx_status smx_sample(smx_sampler *sampler, gsl_matrix *x, int *classes, smx_error *error);

/* Frees a sampler, or does nothing given NULL. */
void smx_sampler_free(smx_sampler *sampler);

SMX_END_DECLS

#endif
