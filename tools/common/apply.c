#include "common/apply.h"
#include "common/input.h"

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    model_job *job = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = state->child_inputs[2] =
            &job->read_options;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num >= COUNT_OF(job->paths))
            return ARGP_ERR_UNKNOWN;
        job->paths[state->arg_num] = text;
        return 0;
    case ARGP_KEY_END:
        if (!job->paths[1])
            argp_error(state, "expected a MODEL file and a DATA file");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_child children[] = {{.argp = &model_input_argp},
                                             {&label_argp, 0, "Labels:", 1},
                                             {&file_argp, 0, "File format:", 2},
                                             {0}};
const struct argp model_job_argp = {.parser = parse_option, .children = children};

smx_status load_model_job(model_job *job, smx_error *error)
{
    TRY(smx_model_load(job->paths[0], &job->model, error));
    job->read_options.model = job->model;
    TRY(load_table(&job->paths[1], 1, &job->read_options, &job->table, error));
    job->analysis_options =
        (smx_analysis_options){.threads = job->read_options.threads,
                               .exact_labels = job->read_options.fold_case == SMX_NO};
    return smx_match_classes(job->model, &job->table->data, job->analysis_options.exact_labels,
                             &job->class_map, error);
}

void free_model_job(model_job *job)
{
    smx_class_map_free(job->class_map);
    smx_table_free(job->table);
    smx_model_free(job->model);
}

smx_status check_labels(const model_job *job, smx_error *error)
{
    const size_t known_count = job->model->classes,
                 unknown_count = job->class_map->count - known_count;
    if (unknown_count && !job->class_map->matched)
        return FAIL(error, SMX_BAD_DATA,
                    "%s: its labels, such as '%s', are not the model's classes, such as '%s'; "
                    "check --label",
                    job->paths[1], job->class_map->names[known_count], job->model->class_names[0]);
    if (unknown_count)
        print_note("%s: the model has no class '%s'%s, so those rows count as errors",
                   job->paths[1], job->class_map->names[known_count],
                   unknown_count > 1 ? ", among others" : "");
    return SMX_OK;
}
