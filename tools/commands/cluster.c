/* semimix cluster */
#include "common/fit.h"

static const struct argp_option options[] = {
    {"clusters", 'k', "N|A:B", 0,
     "The number of clusters, or a range to choose from (default: chosen)", MODEL_GROUP},
    {"components", KEY_COMPONENTS, "N|A:B", 0,
     "The number of Gaussians, several of which may overlap to form one cluster (default: chosen)",
     MODEL_GROUP},
    GRAPH_OPTION,
    {"noise", KEY_NOISE, nullptr, 0, "Add a uniform component for outliers", MODEL_GROUP},
    {"bootstrap", KEY_BOOTSTRAP, "N", 0,
     "Refit N resamples of the rows, such as 100, and add to the summary each cluster's stability "
     "and intervals for its share and means",
     OUTPUT_GROUP},
    {"covariates", KEY_COVARIATES, "LIST", 0,
     "Make the clusters' prior probabilities a multinomial logit of these columns. It implies "
     "--plain and --standard-errors",
     MODEL_GROUP},
    {"lrt", KEY_LRT, "N", 0,
     "Test each number of clusters against one fewer, by a likelihood-ratio test on N simulated "
     "tables, such as 99",
     OUTPUT_GROUP},
    {"standard-errors", KEY_STANDARD_ERRORS, nullptr, 0,
     "Add to the summary every share, mean, standard deviation and level probability, with its "
     "standard error",
     OUTPUT_GROUP},
    {"outcomes", KEY_OUTCOMES, "LIST", 0,
     "Leave these columns out of the fit, and compare the clusters on them", OUTPUT_GROUP},
    {},
};

smx_status cluster_main(int argc, char **argv, smx_error *error)
{
    static const fit_command command = {
        MODE_CLUSTER, options, "DATA...",
        "Find groups among the rows of a table, and how many there are.\v"
        "DATA is delimited text, a .npy matrix, or - for standard input. Several files "
        "are one table. Labels are not used in the fit: --label only scores how well the "
        "clusters agree with them.\n\n"
        "Example:\n  semimix cluster faithful.csv --predictions clusters.csv"};
    return run_fit_command(&command, argc, argv, error);
}
