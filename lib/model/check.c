#include "model/logit.h"
#include "model/mixture.h"
#include "model/terms.h"

#include <math.h>
#include <string.h>

/* Allows for files whose numbers were written with few digits. */
constexpr double TOLERANCE = 1e-6;

/* Far above any fitted value, and small enough that no probability underflows. */
constexpr double MAX_INVERSE_TEMPERATURE = 1000;

smx_status smx_check_shape(const char *name, const gsl_matrix *matrix, size_t row_count,
                           size_t column_count, smx_error *error)
{
    if (matrix && (matrix->size1 != row_count || matrix->size2 != column_count))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`%s` has %zu rows and %zu columns; expected %zu and %zu", name,
                        matrix->size1, matrix->size2, row_count, column_count);
    return SMX_OK;
}

static smx_status check_finite(const char *name, size_t component, const double *values,
                               size_t count, smx_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "entry %zu of component %zu's %s is %g; expected a finite number",
                            i + 1, component + 1, name, values[i]);
    return SMX_OK;
}

static smx_status check_weights(const smx_model *model, smx_error *error)
{
    double total = model->noise_weight;
    for (size_t k = 0; k < model->components; k++) {
        if (!(model->weights[k] >= 0))
            return SMX_FAIL(error, SMX_BAD_DATA, "component %zu has weight %g; expected 0 or more",
                            k + 1, model->weights[k]);
        total += model->weights[k];
    }
    if (!(model->noise_weight >= 0 && fabs(total - 1) <= TOLERANCE * (double)model->components))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the weights sum to %.9g, including a noise weight of %g; expected "
                        "non-negative weights that sum to 1",
                        total, model->noise_weight);
    return SMX_OK;
}

static smx_status check_classes(const smx_model *model, bool *has_component, smx_error *error)
{
    const size_t gaussian_class_count = model->classes - (model->noise_weight > 0);
    for (size_t k = 0; k < model->components; k++) {
        if (model->component_class[k] >= gaussian_class_count)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "component %zu has class index %zu; expected less than %zu", k + 1,
                            model->component_class[k], gaussian_class_count);
        has_component[model->component_class[k]] = true;
    }
    for (size_t c = 0; c < gaussian_class_count; c++)
        if (!has_component[c])
            return SMX_FAIL(error, SMX_BAD_DATA, "class '%s' has 0 components; expected at least 1",
                            model->class_names[c]);
    return SMX_OK;
}

static smx_status check_features(const smx_model *model, smx_error *error)
{
    for (size_t j = 0; j < model->features; j++) {
        const double width = model->noise_upper[j] - model->noise_lower[j];
        if (!(model->scales[j] > 0 && isfinite(model->scales[j])))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "feature '%s' has scale %g; expected a positive finite number",
                            model->feature_names[j], model->scales[j]);
        if (model->noise_weight > 0 && !(width > 0 && isfinite(width)))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "the noise bounds of feature '%s' are %g and %g; expected a finite "
                            "interval of positive length",
                            model->feature_names[j], model->noise_lower[j], model->noise_upper[j]);
    }
    return SMX_OK;
}

static smx_status check_symmetry(const double *matrix, size_t d, size_t component, smx_error *error)
{
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < i; j++) {
            const double difference = (matrix[i * d + j] - matrix[j * d + i]) / TOLERANCE;
            if (difference != 0 && difference / matrix[i * d + i] * difference > matrix[j * d + j])
                return SMX_FAIL(error, SMX_BAD_DATA,
                                "component %zu's covariance is not symmetric: entry (%zu, %zu) is "
                                "%g and its transpose is %g",
                                component + 1, i + 1, j + 1, matrix[i * d + j], matrix[j * d + i]);
        }
    return SMX_OK;
}

static smx_status check_component(const smx_model *model, size_t k, double *scratch,
                                  smx_error *error)
{
    const smx_storage storage = smx_model_storage(model);
    const size_t d = model->features, size = storage.size;
    const double *covariance = model->covariances + k * size;
    SMX_TRY(check_finite("mean", k, model->means + k * d, d, error));
    SMX_TRY(check_finite("covariance", k, covariance, size, error));
    size_t valid_count = 0;
    while (valid_count < d && smx_model_covariance(model, k, valid_count, valid_count) > 0)
        valid_count++;
    /* `scratch` already holds the factor if this covariance equals the previous one.
     * NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bitwise comparison is intended */
    const bool is_repeated =
        k > 0 && memcmp(covariance, covariance - size, size * sizeof(double)) == 0;
    if (valid_count == d && !is_repeated) {
        if (size > d)
            SMX_TRY(check_symmetry(covariance, d, k, error));
        valid_count = storage.ops->factor(smx_choose_kernels(), d, covariance,
                                          scratch + storage.padded_size, scratch);
    }
    for (size_t j = 0; valid_count == d && j < d; j++)
        if (!smx_is_resolved(scratch[j * storage.padded_step], model->means[k * d + j]))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "component %zu's conditional standard deviation in '%s' is %g, within "
                            "the rounding error of its mean %g",
                            k + 1, model->feature_names[j], 1 / scratch[j * storage.padded_step],
                            model->means[k * d + j]);
    if (valid_count < d)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "component %zu's covariance is not positive definite at feature '%s', "
                        "whose variance is %g",
                        k + 1, model->feature_names[valid_count],
                        smx_model_covariance(model, k, valid_count, valid_count));
    return SMX_OK;
}

static smx_status check_level_probabilities(const smx_model *model, size_t k, smx_error *error)
{
    const size_t *starts = model->multinomials.starts;
    for (size_t c = 0; c < model->multinomials.categories; c++) {
        const double *probabilities = smx_get_level_probabilities(model, k);
        double total = 0, minimum = INFINITY;
        for (size_t l = starts[c]; l < starts[c + 1]; l++) {
            total += probabilities[l];
            minimum = fmin(minimum, probabilities[l]);
        }
        if (!(minimum > 0 && fabs(total - 1) <= TOLERANCE * (double)(starts[c + 1] - starts[c])))
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "component %zu's level probabilities (shares) in category %zu have "
                            "minimum %g and sum %g; expected positive values that sum to 1",
                            k + 1, c + 1, minimum, total);
    }
    return SMX_OK;
}

static smx_status check_mixture(smx_pool *pool, const smx_model *model, smx_error *error)
{
    bool *has_component = SMX_ALLOCATE(pool, bool, model->classes);
    double *scratch =
        SMX_ALLOCATE(pool, double, smx_multiply_sizes(2, smx_model_storage(model).padded_size));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(check_weights(model, error));
    SMX_TRY(smx_check_terms(model->terms, error));
    SMX_TRY(check_classes(model, has_component, error));
    SMX_TRY(check_features(model, error));
    for (size_t k = 0; k < model->components; k++) {
        SMX_TRY(check_component(model, k, scratch, error));
        SMX_TRY(check_level_probabilities(model, k, error));
    }
    return SMX_OK;
}

static smx_status check_classifier(smx_pool *pool, const smx_model *model, smx_error *error)
{
    const smx_classifier *classifier = &model->classifier;
    double total = 0;
    if (classifier->members == 0)
        return SMX_OK;
    for (size_t c = 0; classifier->shares && c < model->classes; c++)
        total += classifier->shares[c] >= 0 ? classifier->shares[c] : NAN;
    if (classifier->members > SMX_MOST_MEMBERS ||
        !(fabs(total - 1) <= TOLERANCE * (double)model->classes))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the classifier has %zu members and priors (shares) that sum to %g; "
                        "expected up to %d members and non-negative priors that sum to 1",
                        classifier->members, total, SMX_MOST_MEMBERS);
    if (classifier->contamination != 0 &&
        !(classifier->contamination > 0 && classifier->contamination < 1 && model->classes == 2))
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the classifier has contamination %g and %zu classes; expected a fraction "
                        "below 1 and 2 classes",
                        classifier->contamination, model->classes);
    for (size_t m = 0; m < classifier->members; m++) {
        if (!(classifier->exponents[m] > 0 && classifier->exponents[m] <= MAX_INVERSE_TEMPERATURE))
            return SMX_FAIL(
                error, SMX_BAD_DATA,
                "classifier member %zu has exponent %g; expected above 0 and at most %g", m + 1,
                classifier->exponents[m], MAX_INVERSE_TEMPERATURE);
        if (!classifier->mixtures[m])
            continue;
        smx_model named = *classifier->mixtures[m];
        if (named.classes != model->classes || named.features != model->features ||
            named.multinomials.levels != model->multinomials.levels)
            return SMX_FAIL(error, SMX_BAD_DATA,
                            "classifier member %zu has %zu features, %zu levels and %zu classes; "
                            "expected %zu, %zu and %zu",
                            m + 1, named.features, named.multinomials.levels, named.classes,
                            model->features, model->multinomials.levels, model->classes);
        named.feature_names = model->feature_names;
        named.class_names = model->class_names;
        if (check_mixture(pool, &named, error) != SMX_OK)
            return SMX_FAIL(error, SMX_BAD_DATA, "member %zu of the classifier: %s", m + 1,
                            error ? error->message : "");
    }
    return SMX_OK;
}

smx_status smx_model_check(const smx_model *model, smx_error *error)
{
    SMX_REQUIRE(error, model);
    smx_pool pool = {};
    smx_status status = check_mixture(&pool, model, error);
    if (status == SMX_OK)
        status = check_classifier(&pool, model, error);
    if (status == SMX_OK)
        status = smx_check_logit(model, error);
    smx_pool_free(&pool);
    return status;
}
