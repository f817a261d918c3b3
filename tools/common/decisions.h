/* The options of predict that act on its probabilities. */
#ifndef TOOLS_DECISIONS_H
#define TOOLS_DECISIONS_H

#include "common/predictions.h"

typedef struct decision_job {
    const char *costs_path;
    smx_decision_rule rule;
    size_t explanation_length;

    /* For the current block. */
    bool *sets;
    smx_attribution *attributions;
    char *text;      /* the added cells, each ending in NUL */
    size_t *offsets; /* of each row's first cell in `text` */
} decision_job;

/* An argp child for --coverage, --max-error, --costs and --explain. Its input is a zeroed job. */
extern const struct argp decision_argp;

/* Whether any of those options was given. If so, the block must have posteriors. */
bool has_decisions(const decision_job *job);

/* Reads the costs, and checks the rule against `model`. */
smx_status prepare_decisions(decision_job *job, const smx_model *model, size_t max_rows,
                             smx_error *error);

/* Replaces the classes and probabilities of `block`, which has just predicted `rows`. */
smx_status decide_block(decision_job *job, prediction_block *block, const smx_block *rows,
                        smx_error *error);

bool is_decision_column(const decision_job *job, const char *name);
void put_decision_header(smx_output *output, const decision_job *job);
void put_decisions(smx_output *output, size_t row, const decision_job *job);
void free_decisions(decision_job *job);

#endif
