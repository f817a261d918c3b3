/* A table with known classes, and helpers for the models that commands fit to it. */
#ifndef TESTS_TOOLS_BLOBS_H
#define TESTS_TOOLS_BLOBS_H

#include "tools/harness.h"

/* Writes x,y,class for three well-separated classes a, b and c. */
static inline void make_blobs(const char *path, size_t rows)
{
    OUTPUT("semimix sample \"$SOURCE\"/tests/tools/blobs.json -n %zu -o %s", rows, path);
}

static inline smx_model *load_model(const char *path)
{
    smx_error error;
    smx_model *model;
    ASSERT_OK(smx_model_load(path, &model, &error));
    return model;
}

/* A script that waits until `path` exists, and fails if the last background job exits first. */
#define WAIT_FOR_FILE(path) "while ! test -e " path "; do kill -0 $! || exit 99; sleep 0.02; done\n"

/* Options for a fit that only a signal will end. */
#define NON_TERMINATING_OPTIONS "--tol 0 --max-iter 2000000000"

#endif
