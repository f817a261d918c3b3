/* semimix train */
#include "common/fit.h"

static const struct argp_option options[] = {PER_CLASS_OPTION, UNCALIBRATED_OPTION, {0}};

smx_status train_main(int argc, char **argv, smx_error *error)
{
    static const fit_command command = {
        MODE_TRAIN, options, "DATA... --label COL",
        "Fit a classifier to the labelled rows of a table.\v"
        "DATA is delimited text, a .npy matrix, or - for standard input. Several files are "
        "one table. Rows without a label are left out; semi uses them.\n\n"
        "Example:\n  semimix train iris.csv --label class -o iris.json"};
    return run_fit_command(&command, argc, argv, error);
}
