/* Tables to fit, drawn from a seed or read from datasets/, and stored results of other programs. */
#ifndef TESTS_PROBLEM_H
#define TESTS_PROBLEM_H

#include <gsl/gsl_rng.h>
#include <semimix/semimix.h>

enum {
    SUPERVISED,
    UNSUPERVISED,
    MIXED,
    MODE_COUNT
};

/* The families that the reference implements, in a list for loop tests. */
constexpr int CORE_FAMILY_COUNT = 4;
extern const smx_family core_families[CORE_FAMILY_COUNT];

/* A field left at zero takes the default beside it. */
typedef struct problem_spec {
    int mode;
    int family;        /* an index into core_families: full */
    size_t rows;       /* 401 */
    size_t features;   /* 3 */
    size_t per_class;  /* 1, in each of three classes */
    double separation; /* 3: the root mean square distance of a mean from the origin */
    double missing;    /* the probability that a cell is missing */
    unsigned seed;
} problem_spec;

/* For a test that loops over each mode with each core family: (problem_spec){CASE(_i)}. */
constexpr int CASE_COUNT = MODE_COUNT * CORE_FAMILY_COUNT;
#define CASE(i) .mode = (i) % MODE_COUNT, .family = (i) / MODE_COUNT

/* Tests may change anything here; `data` points at the three arrays. */
typedef struct problem {
    gsl_matrix *x;
    int *labels;
    double *weights;  /* all 1, and not in `data` until a test puts it there */
    int *true_labels; /* the class of every row */
    smx_data data;
    smx_model *true_model; /* NULL for a bundled table */
    smx_options options;   /* plain */
    gsl_rng *rng;
} problem;

/* Allocates an unlabelled table, with `x` uninitialised. */
problem problem_alloc(size_t rows, size_t features);

/* Draws rows. `options` requests one EM iteration from the true model. */
problem problem_draw(problem_spec r);

/* Reads datasets/NAME.csv, with classes numbered as they first appear. */
problem problem_read(const char *name, int mode);

/* Labels every row (SUPERVISED), none (UNSUPERVISED) or every fifth (MIXED). */
void problem_set_mode(problem *p, int mode);

/* Fits the problem, failing the test if that fails. */
smx_model *problem_fit(const problem *p);

void problem_free(problem *p);

/* Reads the line of tests/fixtures/FILE.txt whose key is `prefix`.`name`. */
void read_fixture_values(const char *file, const char *prefix, const char *name, double *values,
                         size_t count);

/* Reads a mixture of three components in four features, with its log-likelihood. */
smx_model *read_fixture_model(const char *file, const char *prefix, smx_family family);

#endif
