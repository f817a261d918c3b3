/* The numbers that steer model selection, each with its reason. The graph stage has its own. */
#ifndef SMX_PIPELINE_TUNABLES_H
#define SMX_PIPELINE_TUNABLES_H

#include <stddef.h>

typedef struct smx_tunables {
    double budget, labels_per_budget, max_budget_factor, initialisation_passes;
    size_t max_parameters, covariance_copies, max_correlated_features, min_parallel_cells;

    double sample_passes;
    size_t min_sample_rows, max_sample_rows, max_labelled_rows, max_sample_cells;
    size_t max_graph_rows, unlabelled_rows_per_label, rows_per_cluster;

    double scale_pooling, class_concentration, weight_concentration;

    double tolerance, class_parameter_tolerance, cluster_parameter_tolerance;
    double search_tolerance, coarse_tolerance, min_single_gain;

    size_t halving_rate, first_round_steps, screening_rounds, final_rounds;
    double tie, min_standard_error, significant_z;

    size_t random_starts, exhaustive_cluster_count, kmeans_steps;
    size_t insertion_candidates, rows_per_neighbour, min_neighbours;
    double initial_variance_factor, initial_noise_weight;
    double plausible_criterion_gap, min_rare_log_confidence;

    size_t fold_count, max_repeated_labels, min_two_fold_labels, max_fold_scores;
    size_t validation_steps, screening_shrinkages, max_class_components, labels_per_component;

    double novelty_factor, min_novel_fraction, shift_significance;

    size_t refinement_steps;
    double min_average_weight, min_loss_reduction, interval_size_factor;
    double temperature_deviation, trusted_temperature_deviation;

    double mild_skew_gain, strong_skew_gain, max_rating_steps;
    double min_retained_prior;
} smx_tunables;

constexpr smx_tunables SMX_TUNABLES = {
    /* Budget. Work is counted in multiplications, not seconds, so that results repeat. */

    /* The limit for one stage: about two seconds of one core. Small tables use far less. */
    .budget = 1e11,
    /* A class with more labels supports a larger model, so cross-validation gets one budget for
     * this many labels per class, up to a limit. */
    .labels_per_budget = 250,
    .max_budget_factor = 20,
    /* With a single candidate, initialisation may cost this many passes over the table. */
    .initialisation_passes = 6,
    /* Every parameter is saved, loaded, and evaluated for each predicted row. */
    .max_parameters = 1000000,
    /* A fit holds about this many copies of its covariances at once. */
    .covariance_copies = 16,
    /* Above this, an automatic fit uses only diagonal covariances. */
    .max_correlated_features = 2048,
    /* A single candidate is fitted to fewer cells than this sooner than a thread starts. */
    .min_parallel_cells = 4000,

    /* The sample that model selection sees. */

    /* The budget must pay for this many passes of ten components over the sample. */
    .sample_passes = 1000,
    /* Enough to compare initialisations, and to choose transforms. */
    .min_sample_rows = 2500,
    .max_sample_rows = 20000,
    /* A labelled row is scored under one class only, so more of them are affordable. */
    .max_labelled_rows = 60000,
    .max_sample_cells = 6000000,
    /* The graph of components sees this many rows. Cross-validation gets more unlabelled rows
     * only if there are enough labels to measure their effect. */
    .max_graph_rows = 8000,
    .unlabelled_rows_per_label = 10,
    /* Enough for k-means to find a cluster. */
    .rows_per_cluster = 20,

    /* Priors, in pseudo-rows. */

    /* Draws a component's scales toward the common ones. */
    .scale_pooling = 3,
    /* For each label, on its class's prior. Without it, a class that fits badly loses its
     * unlabelled rows to its neighbours. */
    .class_concentration = 10,
    /* On each cluster's weight, so that none reaches 0. */
    .weight_concentration = 0.01,

    /* Tolerances, on the log-likelihood that is still to gain. */

    /* Per row: the default under `plain`, and the lower limit of any other default. */
    .tolerance = 1e-7,
    /* Per parameter. Chance alone gains 0.5, so this changes no prediction. People also read the
     * parameters of clusters, so those converge further. */
    .class_parameter_tolerance = 1e-3,
    .cluster_parameter_tolerance = 1e-4,
    /* Per row: finer than any difference that a criterion can resolve. */
    .search_tolerance = 2e-5,
    /* Per row, where only the assignment of rows matters. */
    .coarse_tolerance = 1e-3,
    /* Per row. A smaller gain could be lost in a float's rounding error. */
    .min_single_gain = 1e-5,

    /* Comparisons. */

    /* Each round of successive halving keeps one candidate in this many, and doubles its steps. */
    .halving_rate = 3,
    .first_round_steps = 3,
    /* The rounds for a first look at a number of clusters, and for the few that might win. */
    .screening_rounds = 2,
    .final_rounds = 5,
    /* Scores that are closer than this are equal, so that rounding error decides nothing. */
    .tie = 1e-3,
    /* Of a difference in total loss: about half of one confident mistake. */
    .min_standard_error = 0.7,
    /* Two standard errors, for a decision that is costly if it is wrong. */
    .significant_z = 2,

    /* Selection by criterion. */

    /* For each number of clusters, if the budget allows; half as many again come from splits. */
    .random_starts = 6,
    /* Every number of clusters up to this one is tried, as in mclust. */
    .exhaustive_cluster_count = 9,
    /* Enough to move seeds to the middle of their rows. */
    .kmeans_steps = 5,
    /* Rows at which a component may be inserted. So many almost surely include one from a cluster
     * that has 4% of the table. */
    .insertion_candidates = 128,
    /* The density at such a row is measured over one row in this many, and at least a few. */
    .rows_per_neighbour = 50,
    .min_neighbours = 4,
    /* Narrow initial components separate the rows firmly, as k-means does. */
    .initial_variance_factor = 0.25,
    /* Enough to capture outliers before a Gaussian widens to cover them. */
    .initial_noise_weight = 0.1,
    /* A number of clusters within this of the best criterion is plausible (Kass and Raftery). */
    .plausible_criterion_gap = 10,
    /* The rows of a rare cluster are almost certain of it, unlike those of a tail. */
    .min_rare_log_confidence = -0.1,

    /* Selection by cross-validation. */

    /* Each fold trains on 80% of the labels, so its choices carry over to all of them. */
    .fold_count = 5,
    /* Few labels are assigned to folds twice, and with many, two folds are precise enough. */
    .max_repeated_labels = 150,
    .min_two_fold_labels = 10000,
    /* Rows × classes in one fold, which bounds time and memory. */
    .max_fold_scores = 65536,
    /* Later EM steps rarely change a prediction. */
    .validation_steps = 10,
    /* The leading shrinkages of the grid, which are enough to compare two structures. */
    .screening_shrinkages = 3,
    /* More would cost more in prediction than nearest neighbours do. */
    .max_class_components = 64,
    /* A component of one row has no scatter. */
    .labels_per_component = 2,

    /* An unlabelled row is novel if its log density lies this many times further below the mean of
     * the held-out rows than their lowest does. A few such rows are only outliers. */
    .novelty_factor = 10,
    .min_novel_fraction = 0.05,
    /* Of the tests for shifted priors and for a new class, where a false alarm costs more than a
       miss. */
    .shift_significance = 0.001,

    /* The ensemble. */

    /* Later steps of discriminative refinement overfit. */
    .refinement_steps = 8,
    /* Relative to the largest weight. A lighter candidate is not worth fitting. */
    .min_average_weight = 0.05,
    /* In total log loss, which is what one more parameter must save under AIC. */
    .min_loss_reduction = 1,
    /* Folds share their training rows and also choose the model, so a cross-validated error varies
     * as that of a smaller test set does (Bates, Hastie and Tibshirani 2024). */
    .interval_size_factor = 0.7,
    /* Of the normal prior on the log of the inverse temperature. It is narrower where unlabelled
     * rows have confirmed the model. */
    .temperature_deviation = 1,
    .trusted_temperature_deviation = 0.3,

    /* Transforms. */

    /* The log-likelihood per row that a transform must gain. A skewness of γ is worth about γ²/12,
     * and a log-normal column with σ = 0.7 is worth 0.4. */
    .mild_skew_gain = 0.05,
    .strong_skew_gain = 0.4,
    /* A column that spans no more lattice steps, such as a five-point scale, has no tail. */
    .max_rating_steps = 4.5,

    /* A warm start keeps a class that has no label if this fraction of its prior is predicted. */
    .min_retained_prior = 0.25,
};

#endif
