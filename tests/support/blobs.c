#include "support/blobs.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

constexpr size_t MAX_CLASSES = 40;

problem blobs_draw(const blob *blobs, size_t count, size_t features, int mode, unsigned seed)
{
    size_t row_count = blobs[0].row_count;
    for (size_t b = 1; b < count; b++)
        row_count += blobs[b].row_count;
    problem p = problem_alloc(row_count, features);
    p.options.plain = false;
    gsl_rng_set(p.rng, seed + 1UL);
    for (size_t b = 0, i = 0; b < count; b++)
        for (const size_t end = i + blobs[b].row_count; i < end; i++) {
            p.true_labels[i] = blobs[b].true_label;
            gsl_matrix_set(p.x, i, 0, blobs[b].x + gsl_ran_gaussian(p.rng, blobs[b].x_deviation));
            for (size_t j = 1; j < features; j++)
                gsl_matrix_set(p.x, i, j,
                               (j == 1 ? blobs[b].y : 0) +
                                   gsl_ran_gaussian(p.rng, blobs[b].y_deviation));
        }
    problem_set_mode(&p, mode);
    return p;
}

void keep_labels(problem *p, size_t count)
{
    size_t label_counts[MAX_CLASSES] = {};
    problem_set_mode(p, SUPERVISED);
    for (size_t i = 0; i < p->x->size1; i++)
        if (label_counts[p->true_labels[i]]++ >= count)
            p->labels[i] = SMX_UNLABELLED;
}

int *predict_classes(const smx_model *model, const gsl_matrix *x)
{
    int *classes = calloc(x->size1, sizeof *classes);
    smx_error error;
    smx_predictor *predictor;
    ASSERT_OK(smx_predictor_alloc(model, nullptr, 1, &predictor, &error));
    ASSERT_OK(smx_predict(predictor, x, &(smx_predictions){.classes = classes}, &error));
    smx_predictor_free(predictor);
    return classes;
}

double compute_error_rate(const smx_model *model, const problem *p)
{
    size_t counts[MAX_CLASSES][MAX_CLASSES] = {}, correct_count = 0;
    bool is_matched[MAX_CLASSES] = {false};
    int *classes = predict_classes(model, p->x);
    for (size_t i = 0; i < p->x->size1; i++)
        counts[p->true_labels[i]][classes[i]]++;
    free(classes);
    for (size_t label = 0; label < MAX_CLASSES; label++) {
        size_t match = label;
        for (size_t c = 0; p->data.classes == 0 && c < MAX_CLASSES; c++)
            match = counts[label][c] > counts[label][match] ? c : match;
        correct_count += is_matched[match] ? 0 : counts[label][match];
        is_matched[match] = true;
    }
    return 1 - (double)correct_count / (double)p->x->size1;
}
