/* Fitting a mixture. The labels alone decide whether that is training, clustering or both. */
#ifndef SEMIMIX_FIT_H
#define SEMIMIX_FIT_H

#include <semimix/data.h>
#include <semimix/model.h>

SMX_BEGIN_DECLS

/* Sets of covariance families, joined with |. */
#define SMX_FAMILY(family) (1U << (family))
#define SMX_ALL_FAMILIES (SMX_FAMILY(SMX_FAMILY_COUNT) - 1U)

/* Asks the fit to choose the weight of the unlabelled rows. */
#define SMX_CHOOSE_WEIGHT (-1.0)

/* Asks the fit to choose its tolerance: 10⁻⁷, or more for a model with many parameters. */
#define SMX_CHOOSE_TOLERANCE (-1.0)

/* An open-ended search for the number of clusters goes no further than this. */
#define SMX_MOST_CLUSTERS 300

typedef enum smx_criterion {
    SMX_BIC,
    SMX_ICL,
    SMX_AIC
} smx_criterion;

typedef enum smx_transform {
    SMX_TRANSFORM_AUTO, /* asinh where the data supports it */
    SMX_TRANSFORM_NONE,
    SMX_TRANSFORM_ASINH /* on every numeric column */
} smx_transform;

/* Of the passes over the rows. Parameters and predictions are always doubles, and a pass turns to
 * double by itself where floats would not do. */
typedef enum smx_precision {
    SMX_PRECISION_AUTO, /* searches in single and finishes in double; all double if `plain` */
    SMX_PRECISION_SINGLE,
    SMX_PRECISION_DOUBLE
} smx_precision;

/* Whether unlabelled rows take their classes from the graph of each row's nearest neighbours. */
typedef enum smx_graph_use {
    SMX_GRAPH_AUTO, /* where the evidence favours it; never if `plain` */
    SMX_GRAPH_ALWAYS,
    SMX_GRAPH_NEVER
} smx_graph_use;

/* Asks the fit not to project the columns. */
#define SMX_ALL_DIMENSIONS SIZE_MAX

typedef enum smx_fixed_part {
    SMX_FIX_WEIGHTS = 1,
    SMX_FIX_MEANS = 2, /* and the probabilities of levels */
    SMX_FIX_COVARIANCES = 4
} smx_fixed_part;

typedef struct smx_range {
    size_t least;
    size_t most;
} smx_range;

/* The state after an iteration. bound + kl = log_likelihood, and bound = q + entropy. */
typedef struct smx_step {
    size_t iteration;      /* from 1 */
    double log_likelihood; /* weighted as it is being fitted */
    double objective;      /* the log-likelihood plus the log prior */
    double q;              /* the last responsibilities' expected complete-data log-likelihood */
    double entropy;        /* of those responsibilities */
    double bound;
    double kl;
} smx_step;

/* A fit first searches among candidates and then iterates the winner on all rows. */
typedef struct smx_progress {
    size_t searched;        /* pieces of the search that are done, */
    size_t planned;         /* out of this many, which may grow */
    const smx_step *step;   /* NULL during the search */
    const smx_model *model; /* NULL during the search; valid until the callback returns */
} smx_progress;

/* Runs on the thread that called smx_fit. Returning false cancels the fit. */
typedef bool smx_progress_callback(const smx_progress *progress, void *context);

/* Start from smx_default_options() and change what you need. */
typedef struct smx_options {
    /* The textbook estimator: maximum likelihood, with no prior and no cross-validation. */
    bool plain;

    /* The families to choose among. 0 means full covariance if `plain` is set or there are labels,
     * and SMX_ALL_FAMILIES otherwise. Only with 0, and without `plain`, may a cluster be a group of
     * touching components, or labels be spread over those. */
    unsigned families;
    smx_criterion criterion;

    /* Without labels. {0, 0} leaves the number open. */
    smx_range clusters;
    bool noise; /* adds a uniform background for outliers */

    /* With labels. */
    bool labelled_only;       /* as if the unlabelled rows were not there */
    double unlabelled_weight; /* from 0 up, or SMX_CHOOSE_WEIGHT (1 if `plain`) */
    size_t per_class;         /* components in each class; 0 chooses (1 if `plain`) */
    smx_range new_classes;    /* classes that no row is labelled with */

    /* A start, whose inputs must be the data's columns, in order. It replaces the search if `plain`
     * is set, `tolerance` is 0, or it is an unfinished clustering of as many rows; a single entry
     * in `families` then changes its family. A classifier is updated, as by smx_update, if the
     * unlabelled rows hold a class that only it knows. Otherwise the search runs again, and keeps
     * its number of clusters. Classes are matched by name if the data names them, else by position.
     */
    const smx_model *init;

    size_t max_iterations;
    /* On the gain per row still to come, or SMX_CHOOSE_TOLERANCE; 0 runs all `max_iterations`. */
    double tolerance;
    size_t starts; /* random starts for each number of clusters; 0 chooses */
    uint64_t seed;
    size_t threads; /* 0 means all processors; the result does not depend on it */

    smx_progress_callback *progress;
    void *progress_context;

    /* From columns to features. Left to choose, a fit that is `plain` or has named families keeps
     * the units and all dimensions. `init` brings its own encoding, unless the search runs again.
     */
    smx_transform transform;
    size_t dimensions; /* principal components to keep; 0 chooses */

    /* Without labels, the number of Gaussians. {0, 0} leaves it open. */
    smx_range components;
    /* With labels, leaves out the model's classifier, as `plain` does. */
    bool uncalibrated;

    smx_precision precision;

    smx_graph_use graph;
    size_t memory; /* 0, or a limit in bytes, within which the neighbour graph sees only a sample */

    /* Without labels, `noise` or `init`: tests each number of clusters against one fewer, on this
     * many simulated tables, for smx_candidate.lrt_p. */
    size_t lrt_replicates;
    /* The parts of `init` that keep their values: smx_fixed_part values, joined with |. Any implies
     * `plain`. */
    unsigned fixed;

    double decay; /* for smx_update: the fraction of the earlier rows' weight to forget, below 1 */
} smx_options;

/* A mixture that the search compared by an information criterion. */
typedef struct smx_candidate {
    smx_family family;
    size_t components;
    size_t parameters;
    double log_likelihood;
    double criteria[3];  /* indexed by smx_criterion; lower is better */
    const char *failure; /* NULL, or why it has no figures */

    /* Each of the following doubles is NaN where it does not apply. */
    double entropy;        /* 1 − Σ −γ ln γ / (n ln K): 1 if every row is certain of its class */
    double sabic;          /* BIC with (n + 2) / 24 in place of n */
    double smallest_class; /* the least weight of a component */
    size_t starts;         /* that were run to convergence; 0 if the search only screened them */
    size_t replications;   /* those of them that reached this optimum */
    double g_squared;      /* deviance from the saturated model, for complete categorical rows */
    double lrt;            /* twice the gain in log-likelihood over one component fewer, */
    double lrt_p;          /* and its bootstrap p-value */
    size_t iterations;     /* of the last EM run of the best start, if `starts` is not 0 */
} smx_candidate;

typedef enum smx_column_use {
    SMX_COLUMN_USED,
    SMX_COLUMN_CONSTANT,
    SMX_COLUMN_COPY /* of an earlier column */
} smx_column_use;

typedef enum smx_graph_reason {
    SMX_GRAPH_UNUSED,
    SMX_GRAPH_REQUESTED,
    SMX_GRAPH_SEPARATED, /* its classes are well separated, and are not Gaussian */
    SMX_GRAPH_BETTER     /* it beat the other model on held-out labels and on the cut */
} smx_graph_reason;

/* The neighbour graph as a candidate. A figure that was not measured is NaN. */
typedef struct smx_graph_report {
    size_t rows; /* distinct rows in the graph; 0 if none was built */
    size_t dimensions;
    smx_graph_reason reason;
    double cut;       /* the edge weight between its classes, as a fraction of that by chance */
    double error;     /* cross-validated */
    double other_cut; /* of the best model without the graph */
    double other_error;
} smx_graph_report;

/* What a fit found in the data and what it chose. */
typedef struct smx_report {
    size_t rows;            /* all of them, used or not, over the whole group */
    size_t unlabelled_rows; /* likewise */
    size_t soft_rows;       /* with a set of classes or a soft label */
    size_t *class_rows;     /* for each of the data's classes, the rows labelled with it */
    size_t missing_cells;
    size_t wild_cells; /* so far from the rest of their column that they were fitted as missing */
    smx_column_use *columns; /* unused columns stay in the model but affect no posterior */
    size_t searched_rows;    /* the rows that the search saw: fewer than `rows` on large data */

    smx_candidate *candidates; /* best first, failures last; figures are for `searched_rows` */
    size_t candidate_count;
    bool stopped_at_limit; /* the search ran out of work while more clusters still helped */

    bool cross_validated; /* false if there were too few labels, or nothing to choose */
    size_t averaged;      /* candidates blended into the model; `fit` describes the heaviest */
    double error_without_unlabelled; /* cross-validated, as a fraction */
    double error_with_unlabelled;    /* NaN if unlabelled rows were not tried */

    /* Whether clusters are groups of touching components, or labels were spread over those. */
    bool merged;
    size_t *other_clusters; /* other plausible numbers of clusters, the likeliest first */
    size_t other_cluster_count;

    smx_graph_report graph;
} smx_report;

/* Settings that need no changing for most data. */
smx_options smx_default_options(void);

/* Fits a mixture; `options` and `report` may be NULL. The model lists the data's classes first,
 * then clusters (1, 2, ...) or new classes (new1, new2, ...) by falling weight.
 *
 * On SMX_CANCELLED, `*model` is the best so far, marked as not converged, or NULL if there was
 * none yet. On any other failure it is NULL. In a group, all members get the same status. */
smx_status smx_fit(const smx_data *data, const smx_options *options, smx_model **model,
                   smx_report **report, smx_error *error);

/* Adds the rows of `data`, whose columns are the inputs of `model`, without the earlier rows. The
 * time is proportional to the new rows. The encoding, family and calibration stay, the classes keep
 * their indices, and new classes and levels are added. `options` may be NULL; only `decay`,
 * `plain`, `labelled_only`, `unlabelled_weight` and the settings of the EM run apply. A plain model
 * is updated as plain. Fails with SMX_BAD_DATA if `model` has no row count. On failure `*updated`
 * is NULL. */
smx_status smx_update(const smx_model *model, const smx_data *data, const smx_options *options,
                      smx_model **updated, smx_error *error);

/* Frees a report, or does nothing given NULL. */
void smx_report_free(smx_report *report);

/* EM for callers who own the loop. */
typedef struct smx_em smx_em;

/* Runs the search that `options` asks for and stands ready to iterate its winner. The rows and
 * names that `data` points to must outlive the result. */
smx_status smx_em_alloc(const smx_data *data, const smx_options *options, smx_em **em,
                        smx_error *error);

/* One iteration of smx_fit: an M-step and the E-step that follows it. Unless `tolerance` is 0, an
 * extrapolation precedes every second one. `step` may be NULL. O(rows × components × features²). */
smx_status smx_em_iterate(smx_em *em, smx_step *step, smx_error *error);

/* Whether the gain per row still to come is estimated to be below `tolerance`. With
 * SMX_CHOOSE_TOLERANCE, whether smx_fit would stop here. */
bool smx_em_test(const smx_em *em, double tolerance);

/* Makes the model that smx_fit would return if it stopped here, for the caller to free. */
smx_status smx_em_model(smx_em *em, smx_model **model, smx_error *error);

/* Frees the state, or does nothing given NULL. */
void smx_em_free(smx_em *em);

SMX_END_DECLS

#endif
