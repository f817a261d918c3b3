#include "predict/ensemble.h"

#include "model/classifier.h"

#include <float.h>
#include <string.h>

smx_support smx_support_create(smx_pool *pool, const smx_model *model)
{
    const size_t d = model->features;
    smx_support support = {.feature_count = d,
                           .inert_features = SMX_ALLOCATE(pool, struct smx_inert_feature, d),
                           .typical_log_densities = SMX_ALLOCATE(pool, double, d)};
    for (size_t j = 0; j < d && !pool->failed_bytes; j++) {
        const double first_variance = smx_model_covariance(model, 0, j, j);
        double log_variance = 0;
        bool is_inert = true;
        for (size_t k = 0; k < model->components; k++) {
            const double variance = smx_model_covariance(model, k, j, j);
            is_inert &= model->means[k * d + j] == model->means[j] && variance == first_variance;
            log_variance += log(variance) / (double)model->components;
        }
        if (is_inert)
            support.inert_features[support.inert_count++] =
                (struct smx_inert_feature){j, model->means[j], sqrt(first_variance)};
        else
            support.typical_log_densities[j] = -(SMX_LOG_2PI + 1 + log_variance) / 2;
    }
    return support;
}

double smx_support_get_log_density(const smx_support *support, const smx_estep *estep, size_t index)
{
    const double *row = estep->block.x + estep->row_indices[index] * estep->block.stride;
    double log_density = estep->tile.log_densities[index];
    for (size_t i = 0; i < support->inert_count; i++) {
        const struct smx_inert_feature *feature = &support->inert_features[i];
        const double z = (row[feature->index] - feature->mean) / feature->deviation;
        log_density += isnan(z) ? 0 : (SMX_LOG_2PI + z * z) / 2 + log(feature->deviation);
    }
    for (size_t j = 0; estep->incomplete && j < support->feature_count; j++)
        log_density += isnan(row[j]) ? support->typical_log_densities[j] : 0;
    return log_density;
}

smx_status smx_ensemble_prepare(smx_pool *pool, const smx_model *model, const smx_density *primary,
                                size_t thread_count, smx_ensemble *ensemble, smx_error *error)
{
    const smx_classifier *classifier = &model->classifier;
    *ensemble = (smx_ensemble){.member_count = classifier->members,
                               .class_count = model->classes,
                               .priors = classifier->shares,
                               .primary = primary,
                               .min_log_density = classifier->min_log_density,
                               .contamination = classifier->contamination};
    if (classifier->members > 0 && classifier->has_support)
        ensemble->support = smx_support_create(pool, model);
    for (size_t m = 0; m < classifier->members; m++) {
        const smx_model *mixture = classifier->mixtures[m] ? classifier->mixtures[m] : model;
        smx_density *density = SMX_ALLOCATE(pool, smx_density, 1);
        double *priors = SMX_ALLOCATE(pool, double, model->classes);
        if (density && mixture != model)
            smx_density_create(pool, mixture, primary->gaussians.interleaved_means != nullptr,
                               density);
        SMX_TRY(SMX_POOL_STATUS(pool, error));
        if (mixture != model && !smx_density_set(density, mixture, nullptr, thread_count))
            return SMX_FAIL(error, SMX_DEGENERATE,
                            "classifier member %zu has a singular covariance", m + 1);
        smx_add_class_weights(priors, mixture);
        priors[model->classes - 1] += mixture->noise_weight;
        ensemble->members[m] = (smx_ensemble_member){mixture == model ? primary : density, priors,
                                                     classifier->exponents[m]};
    }
    return SMX_OK;
}

void smx_ensemble_workspace_create(smx_pool *pool, const smx_ensemble *ensemble,
                                   const smx_density *primary, smx_ensemble_workspace *workspace)
{
    for (size_t m = 0; m < ensemble->member_count; m++)
        if (ensemble->members[m].density != primary)
            smx_estep_create(pool, ensemble->members[m].density,
                             &(smx_mask){.class_count = ensemble->class_count}, SMX_TILE_ROWS,
                             false, &workspace->esteps[m]);
    workspace->log_ratios =
        SMX_ALLOCATE(pool, double, smx_multiply_sizes(ensemble->class_count, SMX_TILE_ROWS));
    workspace->log_densities = SMX_ALLOCATE(pool, double, SMX_TILE_ROWS);
    workspace->log_likelihoods =
        SMX_ALLOCATE(pool, double, smx_multiply_sizes(ensemble->class_count + 2, SMX_TILE_ROWS));
}

void smx_ensemble_begin_rows(const smx_ensemble *ensemble, smx_ensemble_workspace *workspace,
                             const smx_batch *rows)
{
    for (size_t c = 0; c < ensemble->class_count; c++)
        memset(workspace->log_ratios + c * SMX_TILE_ROWS, 0, rows->count * sizeof(double));
    for (smx_estep *estep = workspace->esteps; estep < workspace->esteps + ensemble->member_count;
         estep++) {
        if (!estep->density)
            continue;
        smx_estep_begin(estep, rows, SMX_ALL_ROWS, 1);
        while (smx_estep_next(estep))
            smx_ensemble_add_tile(ensemble, workspace, estep);
    }
}

void smx_add_log_ratios(const smx_ensemble_member *member, const smx_estep *estep, double *scratch,
                        double *log_ratios, size_t stride)
{
    const smx_density *density = member->density;
    const size_t row_count = estep->tile.count, span = estep->tile.span;
    double *maxima = scratch + density->class_count * SMX_TILE_ROWS;
    for (size_t c = 0; c < density->class_count; c++) {
        double *log_likelihoods = scratch + c * SMX_TILE_ROWS;
        for (size_t i = 0; i < span; i++)
            log_likelihoods[i] = DBL_MIN;
        for (size_t a = density->class_starts[c]; a < density->class_starts[c + 1]; a++)
            smx_add_scaled(log_likelihoods,
                           estep->tile.scores + density->by_class[a] * SMX_TILE_ROWS,
                           1 / fmax(member->priors[c], DBL_MIN), row_count);
        density->kernels->logarithms(log_likelihoods, span);
#pragma omp simd
        for (size_t i = 0; i < row_count; i++)
            maxima[i] = c == 0 || log_likelihoods[i] > maxima[i] ? log_likelihoods[i] : maxima[i];
    }
    for (size_t c = 0; c < density->class_count; c++)
        for (size_t i = 0; i < row_count; i++) {
            const double log_ratio = maxima[i] - scratch[c * SMX_TILE_ROWS + i];
            log_ratios[c * stride + estep->row_indices[i]] +=
                member->inverse_temperature *
                (log_ratio < SMX_MAX_LOG_RATIO ? log_ratio : SMX_MAX_LOG_RATIO);
        }
}

void smx_ensemble_add_tile(const smx_ensemble *ensemble, const smx_ensemble_workspace *workspace,
                           const smx_estep *estep)
{
    for (const smx_ensemble_member *member = ensemble->members;
         member < ensemble->members + ensemble->member_count; member++)
        if (member->density == estep->density)
            smx_add_log_ratios(member, estep, workspace->log_likelihoods, workspace->log_ratios,
                               SMX_TILE_ROWS);
    if (estep->density == ensemble->primary && ensemble->support.feature_count > 0)
        for (size_t i = 0; i < estep->tile.count; i++)
            workspace->log_densities[estep->row_indices[i]] =
                smx_support_get_log_density(&ensemble->support, estep, i);
}

void smx_compute_class_probabilities(const double *priors, size_t class_count, double *log_ratios,
                                     size_t stride, size_t row_count, double *scratch)
{
    double *minima = scratch, *totals = scratch + row_count;
    memcpy(minima, log_ratios, row_count * sizeof *minima);
    memset(totals, 0, row_count * sizeof *totals);
    for (size_t c = 1; c < class_count; c++) {
        const double *values = log_ratios + c * stride;
#pragma omp simd
        for (size_t i = 0; i < row_count; i++)
            minima[i] = values[i] < minima[i] ? values[i] : minima[i];
    }
    for (size_t c = 0; c < class_count; c++) {
        double *values = log_ratios + c * stride;
        const double prior = priors[c];
#pragma omp simd
        for (size_t i = 0; i < row_count; i++)
            totals[i] += values[i] = prior * smx_compute_student_kernel(values[i] - minima[i]);
    }
    for (size_t c = 0; c < class_count; c++) {
        double *values = log_ratios + c * stride;
#pragma omp simd
        for (size_t i = 0; i < row_count; i++)
            values[i] /= totals[i];
    }
}

/* A Student's t density falls ever more slowly, so its ratios shrink in this way far from the rows.
 */
static void flatten_probabilities(const smx_ensemble *ensemble, double excess,
                                  double *probabilities)
{
    double inverse_temperature = 0, total = 0;
    for (size_t m = 0; m < ensemble->member_count; m++)
        inverse_temperature += ensemble->members[m].inverse_temperature;
    const double power = 1 / (1 + excess * inverse_temperature / SMX_STUDENT_FREEDOM);
    for (size_t c = 0; c < ensemble->class_count; c++)
        total += probabilities[c * SMX_TILE_ROWS] = pow(probabilities[c * SMX_TILE_ROWS], power);
    for (size_t c = 0; c < ensemble->class_count; c++)
        probabilities[c * SMX_TILE_ROWS] /= total;
}

/* Gives the two classes' probabilities for `contamination`, as smx_classifier describes. */
static void remove_contamination(const smx_ensemble *ensemble, double *first, double *second)
{
    const double fraction = ensemble->contamination, *priors = ensemble->priors;
    if (!(*first > 0 && *second > 0))
        return;
    const double posterior = fraction * *first / *second * priors[1] / priors[0];
    const double odds =
        expm1(log1p(pow(posterior, -4)) / 4) * fraction / (1 - fraction) * priors[1] / priors[0];
    *first = 1 / (1 + odds);
    *second = 1 / (1 + 1 / odds);
}

void smx_ensemble_finish_rows(const smx_ensemble *ensemble, const smx_ensemble_workspace *workspace,
                              size_t row_count)
{
    smx_compute_class_probabilities(ensemble->priors, ensemble->class_count, workspace->log_ratios,
                                    SMX_TILE_ROWS, row_count, workspace->log_likelihoods);
    for (size_t i = 0; ensemble->contamination > 0 && i < row_count; i++)
        remove_contamination(ensemble, &workspace->log_ratios[i],
                             &workspace->log_ratios[SMX_TILE_ROWS + i]);
    for (size_t i = 0; ensemble->support.feature_count > 0 && i < row_count; i++)
        if (workspace->log_densities[i] < ensemble->min_log_density)
            flatten_probabilities(ensemble, ensemble->min_log_density - workspace->log_densities[i],
                                  workspace->log_ratios + i);
}
