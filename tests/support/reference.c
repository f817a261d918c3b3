#include "support/reference.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>

/* One component, given the observed cells of one row. */
typedef struct conditional {
    gsl_matrix *sigma;
    gsl_vector *observed;        /* ones and zeros, on which the next three depend */
    gsl_matrix *precision;       /* the inverse of sigma's observed block, padded with zeros */
    gsl_matrix *posterior_sigma; /* the covariance of the row: zero except among missing cells */
    double log_normaliser;
    gsl_vector *residual, *solved;
    gsl_vector *expected; /* the row, with missing cells at their conditional means */
    double log_joint;     /* ln (mask × weight × density) */
    double responsibility;
} conditional;

static conditional *alloc_conditionals(const smx_model *model)
{
    const size_t d = model->features;
    conditional *conditionals = calloc(model->components, sizeof *conditionals);
    for (size_t k = 0; k < model->components; k++) {
        conditionals[k] = (conditional){.sigma = gsl_matrix_alloc(d, d),
                                        .observed = gsl_vector_alloc(d),
                                        .precision = gsl_matrix_alloc(d, d),
                                        .posterior_sigma = gsl_matrix_alloc(d, d),
                                        .residual = gsl_vector_alloc(d),
                                        .solved = gsl_vector_alloc(d),
                                        .expected = gsl_vector_alloc(d)};
        gsl_vector_set_all(conditionals[k].observed, -1);
        for (size_t a = 0; a < d; a++)
            for (size_t b = 0; b < d; b++)
                gsl_matrix_set(conditionals[k].sigma, a, b, smx_model_covariance(model, k, a, b));
    }
    return conditionals;
}

static void free_conditionals(conditional *conditionals, const smx_model *model)
{
    for (size_t k = 0; k < model->components; k++) {
        gsl_matrix_free(conditionals[k].sigma);
        gsl_vector_free(conditionals[k].observed);
        gsl_matrix_free(conditionals[k].precision);
        gsl_matrix_free(conditionals[k].posterior_sigma);
        gsl_vector_free(conditionals[k].residual);
        gsl_vector_free(conditionals[k].solved);
        gsl_vector_free(conditionals[k].expected);
    }
    free(conditionals);
}

static void invert_observed_block(conditional *g)
{
    const size_t d = g->sigma->size1;
    const double *is_observed = g->observed->data;
    gsl_matrix *work = gsl_matrix_alloc(d, d);
    gsl_permutation *order = gsl_permutation_alloc(d);
    int sign;

    /* Ones on the diagonal of the missing cells change neither the block's inverse nor its
     * determinant. */
    for (size_t a = 0; a < d; a++)
        for (size_t b = 0; b < d; b++)
            work->data[a * d + b] =
                is_observed[a] * is_observed[b] > 0 ? g->sigma->data[a * d + b] : a == b;
    gsl_linalg_LU_decomp(work, order, &sign);
    gsl_linalg_LU_invert(work, order, g->precision);
    g->log_normaliser = gsl_vector_sum(g->observed) * log(2 * M_PI) + gsl_linalg_LU_lndet(work);
    for (size_t a = 0; a < d; a++)
        g->precision->data[a * d + a] *= is_observed[a];

    gsl_matrix_memcpy(g->posterior_sigma, g->sigma);
    gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, g->precision, g->sigma, 0, work);
    gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, -1, g->sigma, work, 1, g->posterior_sigma);
    for (size_t a = 0; a < d; a++)
        for (size_t b = 0; b < d; b++)
            g->posterior_sigma->data[a * d + b] *= (1 - is_observed[a]) * (1 - is_observed[b]);
    gsl_permutation_free(order);
    gsl_matrix_free(work);
}

/* Returns the log density of the row's observed cells. */
static double condition_on_row(conditional *g, const double *mean, const double *row)
{
    const size_t d = g->sigma->size1;
    bool new_pattern = false;
    for (size_t a = 0; a < d; a++) {
        const double is_observed = !isnan(row[a]);
        new_pattern |= is_observed != g->observed->data[a];
        g->observed->data[a] = is_observed;
        g->residual->data[a] = isnan(row[a]) ? 0 : row[a] - mean[a];
    }
    if (new_pattern)
        invert_observed_block(g);

    double distance;
    gsl_blas_dgemv(CblasNoTrans, 1, g->precision, g->residual, 0, g->solved);
    gsl_blas_ddot(g->residual, g->solved, &distance);
    for (size_t a = 0; a < d; a++) {
        g->expected->data[a] = isnan(row[a]) ? mean[a] : row[a];
        for (size_t b = 0; isnan(row[a]) && b < d; b++)
            g->expected->data[a] += g->sigma->data[a * d + b] * g->solved->data[b];
    }
    return -(g->log_normaliser + distance) / 2;
}

static bool is_unlabelled(const smx_data *data, size_t i)
{
    return !data->labels || data->labels[i] == SMX_UNLABELLED;
}

static double get_label_mask(const smx_data *data, size_t i, size_t c)
{
    if (is_unlabelled(data, i))
        return 1;
    const size_t label = (size_t)data->labels[i];
    if (label < data->classes)
        return label == c;
    return c < data->classes ? gsl_matrix_get(data->soft_labels, label - data->classes, c) : 0;
}

static double get_row_weight(const smx_data *data, size_t i, double lambda)
{
    return (data->weights ? data->weights[i] : 1) * (is_unlabelled(data, i) ? lambda : 1);
}

/* The E-step for row i. Returns its log-likelihood. */
static double run_e_step(conditional *conditionals, const smx_model *model, const smx_data *data,
                         size_t i)
{
    const double *row = gsl_matrix_const_ptr(data->x, i, 0);
    double max_log_joint = -INFINITY, sum = 0;
    for (size_t k = 0; k < model->components; k++) {
        conditionals[k].log_joint =
            log(get_label_mask(data, i, model->component_class[k]) * model->weights[k]) +
            condition_on_row(&conditionals[k], model->means + k * model->features, row);
        max_log_joint = fmax(max_log_joint, conditionals[k].log_joint);
    }
    for (size_t k = 0; k < model->components; k++)
        sum += exp(conditionals[k].log_joint - max_log_joint);
    for (size_t k = 0; k < model->components; k++)
        conditionals[k].responsibility = exp(conditionals[k].log_joint - max_log_joint) / sum;
    return max_log_joint + log(sum);
}

double reference_compute_log_likelihood(const smx_model *model, const smx_data *data, double lambda)
{
    conditional *conditionals = alloc_conditionals(model);
    double total = 0;
    for (size_t i = 0; i < data->x->size1; i++)
        total += get_row_weight(data, i, lambda) * run_e_step(conditionals, model, data, i);
    free_conditionals(conditionals, model);
    return total;
}

void reference_constrain(smx_model *model, const double *covariances)
{
    const size_t d = model->features;
    double *out = model->covariances;
    for (size_t k = 0; k < model->components; k++) {
        const double *full_covariance = covariances + k * d * d;
        double trace = 0;
        for (size_t a = 0; a < d; a++)
            trace += full_covariance[a * d + a];
        for (size_t cell = 0; cell < d * d; cell++) {
            double pooled = 0;
            for (size_t j = 0; j < model->components; j++)
                pooled += model->weights[j] * covariances[j * d * d + cell];
            if (model->family == SMX_FULL || model->family == SMX_TIED)
                *out++ = model->family == SMX_FULL ? full_covariance[cell] : pooled;
            else if (cell / d == cell % d)
                *out++ = model->family == SMX_DIAG ? full_covariance[cell] : trace / (double)d;
        }
    }
}

static void run_em_step(smx_model *model, const smx_data *data, double lambda)
{
    const size_t d = model->features, components = model->components;
    double *counts = calloc(components * (1 + d + d * d), sizeof *counts);
    double *sums = counts + components, *products = sums + components * d, total = 0;
    conditional *conditionals = alloc_conditionals(model);
    for (size_t i = 0; i < data->x->size1; i++) {
        run_e_step(conditionals, model, data, i);
        total += get_row_weight(data, i, lambda);
        for (size_t k = 0; k < components; k++) {
            const double w = get_row_weight(data, i, lambda) * conditionals[k].responsibility;
            const double *x = conditionals[k].expected->data,
                         *posterior_sigma = conditionals[k].posterior_sigma->data;
            counts[k] += w;
            for (size_t a = 0; a < d; a++) {
                sums[k * d + a] += w * x[a];
                for (size_t b = 0; b < d; b++)
                    products[(k * d + a) * d + b] += w * (x[a] * x[b] + posterior_sigma[a * d + b]);
            }
        }
    }
    for (size_t k = 0; k < components; k++) {
        double *mean = model->means + k * d, *covariance = products + k * d * d;
        model->weights[k] = counts[k] / total;
        for (size_t a = 0; a < d; a++)
            mean[a] = sums[k * d + a] / counts[k];
        for (size_t cell = 0; cell < d * d; cell++)
            covariance[cell] = covariance[cell] / counts[k] - mean[cell / d] * mean[cell % d];
    }
    reference_constrain(model, products);
    free_conditionals(conditionals, model);
    free(counts);
}

void reference_iterate(smx_model *model, const smx_data *data, double lambda, size_t steps)
{
    while (steps--)
        run_em_step(model, data, lambda);
}

smx_step reference_compute_step(const smx_model *before, const smx_model *after,
                                const smx_data *data, double lambda)
{
    conditional *previous = alloc_conditionals(before), *current = alloc_conditionals(after);
    smx_step step = {};
    for (size_t i = 0; i < data->x->size1; i++) {
        const double w = get_row_weight(data, i, lambda),
                     likelihood = run_e_step(current, after, data, i);
        run_e_step(previous, before, data, i);
        step.log_likelihood += w * likelihood;
        for (size_t k = 0; k < before->components; k++) {
            const double r = previous[k].responsibility;
            if (r > 0) {
                step.q += w * r * current[k].log_joint;
                step.entropy -= w * r * log(r);
                step.kl += w * r * (log(r) - (current[k].log_joint - likelihood));
            }
        }
    }
    step.bound = step.q + step.entropy;
    free_conditionals(previous, before);
    free_conditionals(current, after);
    return step;
}

reference_predictions reference_predictions_alloc(const smx_model *model, size_t rows)
{
    return (reference_predictions){
        gsl_matrix_calloc(rows, model->classes), gsl_matrix_calloc(rows, 1),
        gsl_matrix_calloc(rows, model->features), gsl_matrix_calloc(rows, model->features)};
}

void reference_predictions_free(reference_predictions predictions)
{
    gsl_matrix_free(predictions.posteriors);
    gsl_matrix_free(predictions.log_densities);
    gsl_matrix_free(predictions.means);
    gsl_matrix_free(predictions.sds);
}

reference_predictions reference_predict(const smx_model *model, const smx_data *data)
{
    const reference_predictions predictions = reference_predictions_alloc(model, data->x->size1);
    conditional *conditionals = alloc_conditionals(model);
    for (size_t i = 0; i < data->x->size1; i++) {
        gsl_matrix_set(predictions.log_densities, i, 0, run_e_step(conditionals, model, data, i));
        for (size_t k = 0; k < model->components; k++)
            *gsl_matrix_ptr(predictions.posteriors, i, model->component_class[k]) +=
                conditionals[k].responsibility;
        for (size_t a = 0; a < model->features; a++) {
            double mean = 0, variance = 0;
            for (size_t k = 0; k < model->components; k++)
                mean += conditionals[k].responsibility * conditionals[k].expected->data[a];
            for (size_t k = 0; k < model->components; k++)
                variance += conditionals[k].responsibility *
                            (gsl_matrix_get(conditionals[k].posterior_sigma, a, a) +
                             pow(conditionals[k].expected->data[a] - mean, 2));
            gsl_matrix_set(predictions.means, i, a, mean);
            gsl_matrix_set(predictions.sds, i, a, sqrt(variance));
        }
    }
    free_conditionals(conditionals, model);
    return predictions;
}
