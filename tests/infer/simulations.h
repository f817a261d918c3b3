/* Seeded simulations of latent class models, shared by the tests and the benchmarks. */
#ifndef TESTS_INFER_SIMULATIONS_H
#define TESTS_INFER_SIMULATIONS_H

#include <stddef.h>

typedef enum simulated_design {
    BINARY_ITEMS,     /* two classes of 65% and 35%, on six items */
    NORMAL_PROFILES,  /* the same classes, on three normal columns */
    REPLICATED_ROWS,  /* BINARY_ITEMS with every row twice, in a group */
    SAMPLING_WEIGHTS, /* BINARY_ITEMS with weights from 0.2 to 1.8 */
} simulated_design;

/* The fractions of 95% intervals that hold the true value, and of tests that reject at 5%. */
typedef struct coverage {
    double parameters;
    double outcome_means; /* of an outcome whose mean differs between the classes by 1 SD */
    double outcome_size;  /* for an outcome that does not differ */
} coverage;

/* Both abort if a library call fails. Table i is drawn with seed i + 1. */
coverage measure_coverage(simulated_design design, size_t table_count);

/* The fraction of tables in which the test of `class_count` classes against one fewer rejects. */
double measure_rejection_rate(simulated_design design, size_t class_count, size_t table_count);

#endif
