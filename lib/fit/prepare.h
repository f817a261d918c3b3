/* The state of a fit, and the stages that precede its final run. */
#ifndef SMX_FIT_PREPARE_H
#define SMX_FIT_PREPARE_H

#include "base/threads.h"
#include "fit/final_run.h"
#include "fit/update.h"
#include "graph/mask.h"

struct smx_em {
    smx_pool pool;
    smx_thread_pool threads;
    smx_config config;
    smx_monitor monitor;
    smx_context context;
    smx_dataset dataset;
    smx_graph_candidate graph;
    smx_solution solution;
    smx_final_run run;
    bool is_positive_unlabelled; /* the dataset's second class is the unlabelled rows */
    smx_update_state update;
};

/* Both leave the final run ready for its first step. An update selects no model. */
smx_status smx_prepare_fit(smx_em *em, const smx_data *data, const smx_options *options,
                           smx_error *error);
smx_status smx_start_update(smx_em *em, const smx_data *data, const smx_options *options,
                            smx_error *error);

#endif
