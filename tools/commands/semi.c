/* semimix semi */
#include "common/fit.h"

static const struct argp_option options[] = {
    GRAPH_OPTION,
    PER_CLASS_OPTION,
    UNCALIBRATED_OPTION,
    {"unlabelled-weight", KEY_UNLABELLED_WEIGHT, "X", 0,
     "The weight of an unlabelled row, where a labelled row has 1 (default: chosen, or 1 with "
     "--plain)",
     MODEL_GROUP},
    {"new-classes", KEY_NEW_CLASSES, "N|A:B", 0,
     "Classes that no row is labelled with, or a range to choose from (default: 0)", MODEL_GROUP},
    {},
};

smx_status semi_main(int argc, char **argv, smx_error *error)
{
    static const fit_command command = {
        MODE_SEMI, options, "DATA... --label COL",
        "Fit a classifier to the labelled and unlabelled rows of a table together.\v"
        "DATA is delimited text, a .npy matrix, or - for standard input. Several files are "
        "one table. Leave the label empty where it is unknown.\n\n"
        "Example:\n  semimix semi wine-partial.csv --label class -o wine.json"};
    return run_fit_command(&command, argc, argv, error);
}
