#include "model/family.h"

#include <strings.h>

/* Applies the sharing constraint to the matrices, or their diagonals, without rotating them. */
static bool fit_in_original_axes(const smx_scatters *scatters, smx_sharing *share)
{
    return share(scatters);
}

static bool fit_spherical(const smx_scatters *scatters, smx_sharing *share)
{
    const size_t d = scatters->features;
    for (size_t k = 0; k < scatters->components; k++) {
        double *diagonal = scatters->values + k * d, trace = 0;
        for (size_t j = 0; j < d; j++)
            trace += diagonal[j];
        for (size_t j = 0; j < d; j++)
            diagonal[j] = trace / (double)d;
    }
    return share(scatters);
}

static const struct {
    const char *code;
    const char *alias;
    smx_axes *axes;
    smx_sharing *share;
} families[SMX_FAMILY_COUNT] = {
    [SMX_EII] = {"EII", nullptr, fit_spherical, smx_share_all},
    [SMX_VII] = {"VII", "spherical", fit_spherical, smx_share_nothing},
    [SMX_EEI] = {"EEI", nullptr, fit_in_original_axes, smx_share_all},
    [SMX_VEI] = {"VEI", nullptr, fit_in_original_axes, smx_share_shape},
    [SMX_EVI] = {"EVI", nullptr, fit_in_original_axes, smx_share_volume},
    [SMX_VVI] = {"VVI", "diag", fit_in_original_axes, smx_share_nothing},
    [SMX_EEE] = {"EEE", "tied", fit_in_original_axes, smx_share_all},
    [SMX_VEE] = {"VEE", nullptr, fit_in_original_axes, smx_share_shape},
    [SMX_EVE] = {"EVE", nullptr, smx_fit_common_axes, smx_share_volume},
    [SMX_VVE] = {"VVE", nullptr, smx_fit_common_axes, smx_share_nothing},
    [SMX_EEV] = {"EEV", nullptr, smx_fit_component_axes, smx_share_all},
    [SMX_VEV] = {"VEV", nullptr, smx_fit_component_axes, smx_share_shape},
    [SMX_EVV] = {"EVV", nullptr, fit_in_original_axes, smx_share_volume},
    [SMX_VVV] = {"VVV", "full", fit_in_original_axes, smx_share_nothing},
};

const char *smx_family_code(smx_family family)
{
    return families[family].code;
}

bool smx_family_find(const char *name, smx_family *family)
{
    for (smx_family f = 0; f < SMX_FAMILY_COUNT; f++)
        if (strcasecmp(name, families[f].code) == 0 ||
            (families[f].alias && strcasecmp(name, families[f].alias) == 0)) {
            *family = f;
            return true;
        }
    return false;
}

bool smx_family_is_diagonal(smx_family family)
{
    return families[family].code[2] == 'I';
}

bool smx_family_needs_units(smx_family family)
{
    return families[family].axes != fit_in_original_axes;
}

bool smx_family_fit(smx_family family, const smx_scatters *scatters)
{
    return families[family].axes(scatters, families[family].share);
}

size_t smx_family_scratch(smx_family family, size_t feature_count, size_t component_count)
{
    const smx_storage storage = smx_get_storage(family, feature_count);
    if (families[family].axes != fit_spherical && smx_family_needs_units(family))
        return smx_axes_scratch(feature_count, component_count);
    const bool is_iterative = families[family].code[0] != families[family].code[1];
    return is_iterative ? smx_sharing_scratch(&storage, component_count) : 0;
}

size_t smx_family_parameters(smx_family family, size_t feature_count, size_t component_count,
                             bool has_noise)
{
    const size_t part_counts[] = {feature_count > 0, feature_count - 1,
                                  feature_count * (feature_count - 1) / 2};
    size_t count = component_count * feature_count + component_count - 1;
    for (size_t part = 0; part < 3; part++) {
        const char letter = families[family].code[part];
        count += part_counts[part] * (letter == 'V' ? component_count : letter == 'E');
    }
    return has_noise ? count + 2 : count; /* the noise weight and volume, as in mclust */
}

size_t smx_model_parameters(const smx_model *model)
{
    const size_t probability_count = model->multinomials.levels - model->multinomials.categories;
    return model->components * probability_count +
           smx_family_parameters(model->family, model->features, model->components,
                                 model->noise_weight > 0);
}
