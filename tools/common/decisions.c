#include "common/decisions.h"

#include "common/classes.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_COVERAGE = 0x70a0,
    KEY_MAX_ERROR,
    KEY_COSTS,
    KEY_EXPLAIN
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    decision_job *job = state->input;
    if (key == KEY_COVERAGE)
        job->rule.coverage = parse_number(state, "--coverage", text, 1e-6, 1 - 1e-6);
    else if (key == KEY_MAX_ERROR)
        job->rule.max_error = parse_number(state, "--max-error", text, 1e-6, 1 - 1e-6);
    else if (key == KEY_COSTS)
        job->costs_path = text;
    else if (key == KEY_EXPLAIN)
        job->explanation_length = parse_count(state, "--explain", text, 1, 1000);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp decision_argp = {
    (const struct argp_option[]){
        {"coverage", KEY_COVERAGE, "P", 0,
         "Add a column of sets of classes that hold the true class at the rate P or more", 0},
        {"max-error", KEY_MAX_ERROR, "E", 0,
         "Leave the least certain classes empty, so that the expected error of the rest is at most "
         "E",
         0},
        {"costs", KEY_COSTS, "FILE", 0,
         "Choose the class of least expected cost; FILE has a row for each true class and a column "
         "for each predicted one",
         0},
        {"explain", KEY_EXPLAIN, "N", 0,
         "Add a column that names up to N columns or words that most favour the class over the "
         "runner-up",
         0},
        {}},
    .parser = parse_option};

bool has_decisions(const decision_job *job)
{
    return job->costs_path || job->rule.coverage > 0 || job->rule.max_error > 0 ||
           job->explanation_length > 0;
}

static void note_unsupported_bound(const smx_risk_curve *curve, double risk, const char *effect)
{
    if (curve->count > 0 && risk < curve->risks[curve->count - 1])
        print_note("the model's held-out labels support no error rate below %.2g, so %s",
                   curve->risks[curve->count - 1], effect);
}

smx_status prepare_decisions(decision_job *job, const smx_model *model, size_t max_rows,
                             smx_error *error)
{
    if (!has_decisions(job))
        return SMX_OK;
    const size_t class_count = model->classes;
    job->explanation_length =
        MIN(job->explanation_length, model->terms ? model->terms->count : model->inputs);
    job->sets = calloc(max_rows, class_count * sizeof *job->sets);
    job->attributions = calloc(max_rows * job->explanation_length + 1, sizeof *job->attributions);
    job->offsets = calloc(max_rows, sizeof *job->offsets);
    if (!job->sets || !job->attributions || !job->offsets)
        return OUT_OF_MEMORY(error);
    if (job->costs_path) {
        double *costs = calloc(class_count, class_count * sizeof *costs);
        job->rule.costs = costs;
        if (!costs)
            return OUT_OF_MEMORY(error);
        TRY(read_costs(model, job->costs_path, costs, error));
    }
    const gsl_matrix no_rows = create_matrix_view(nullptr, 0, class_count);
    TRY(smx_decide(model, &job->rule, &no_rows, &(int){0}, nullptr, error));
    note_unsupported_bound(&model->classifier.set_risk, 1 - job->rule.coverage,
                           "every set has all classes");
    if (job->rule.max_error > 0)
        note_unsupported_bound(&model->classifier.selective_risk, job->rule.max_error,
                               "no row gets a class");
    return SMX_OK;
}

static void write_cells(FILE *stream, const decision_job *job, const smx_model *model,
                        const smx_sparse *sparse, size_t row)
{
    if (job->rule.coverage > 0) {
        for (size_t c = 0, count = 0; c < model->classes; c++)
            if (job->sets[row * model->classes + c])
                fprintf(stream, "%s%s", count++ ? "|" : "", model->class_names[c]);
        fputc('\0', stream);
    }
    const smx_attribution *list = job->attributions + row * job->explanation_length;
    for (size_t i = 0; i < job->explanation_length && list[i].log_odds > 0; i++)
        if (sparse && !sparse->words)
            fprintf(stream, "%s%zu", i ? "|" : "", list[i].input);
        else
            fprintf(stream, "%s%s", i ? "|" : "",
                    sparse ? sparse->words[list[i].input] : model->input_names[list[i].input]);
    fputc('\0', stream);
}

smx_status decide_block(decision_job *job, prediction_block *block, const smx_block *rows,
                        smx_error *error)
{
    const gsl_matrix *x = &rows->x;
    if (!has_decisions(job) || x->size1 == 0)
        return SMX_OK;
    int *classes = block->results.classes;
    TRY(smx_decide(block->model, &job->rule, &block->posteriors, classes, job->sets, error));
    if (job->explanation_length > 0)
        TRY(smx_explain_sparse(block->model, block->predictor, rows->sparse, x, classes,
                               job->explanation_length, job->attributions, error));
    free(job->text);
    job->text = nullptr;
    size_t size;
    FILE *stream = open_memstream(&job->text, &size);
    if (!stream)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < x->size1; i++) {
        if (classes[i] != SMX_UNLABELLED)
            block->results.probabilities[i] =
                block->posteriors.data[i * block->posteriors.tda + (size_t)classes[i]];
        job->offsets[i] = (size_t)ftell(stream);
        write_cells(stream, job, block->model, rows->sparse, i);
    }
    const bool has_failed = ferror(stream);
    return fclose(stream) != 0 || has_failed || !job->text ? OUT_OF_MEMORY(error) : SMX_OK;
}

bool is_decision_column(const decision_job *job, const char *name)
{
    return (job->rule.coverage > 0 && strcmp(name, "set") == 0) ||
           (job->explanation_length > 0 && strcmp(name, "explanation") == 0);
}

void put_decision_header(smx_output *output, const decision_job *job)
{
    if (job->rule.coverage > 0)
        smx_put_text(output, "set");
    if (job->explanation_length > 0)
        smx_put_text(output, "explanation");
}

void put_decisions(smx_output *output, size_t row, const decision_job *job)
{
    const char *cell = job->text ? job->text + job->offsets[row] : "";
    if (job->rule.coverage > 0) {
        smx_put_text(output, cell);
        cell += strlen(cell) + 1;
    }
    if (job->explanation_length > 0)
        smx_put_text(output, cell);
}

void free_decisions(decision_job *job)
{
    free((void *)job->rule.costs);
    free(job->sets);
    free(job->attributions);
    free(job->text);
    free(job->offsets);
}
