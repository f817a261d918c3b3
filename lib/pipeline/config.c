#include "pipeline/config.h"

#include "base/threads.h"

#include <math.h>

smx_options smx_default_options(void)
{
    return (smx_options){.unlabelled_weight = SMX_CHOOSE_WEIGHT,
                         .max_iterations = 1000,
                         .tolerance = SMX_CHOOSE_TOLERANCE,
                         .seed = 1};
}

static smx_status check_maximum(const char *name, unsigned value, unsigned maximum,
                                smx_error *error)
{
    if (value > maximum)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`%s` is %u; expected at most %u", name, value,
                        maximum);
    return SMX_OK;
}

static smx_status check_range(const char *name, smx_range range, size_t minimum, smx_error *error)
{
    if (range.least > range.most || (range.most > 0 && range.least < minimum))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`%s` is the range %zu to %zu; expected a rising range from %zu or more",
                        name, range.least, range.most, minimum);
    return SMX_OK;
}

static smx_status check_options(const smx_options *options, smx_error *error)
{
    const double weight = options->unlabelled_weight, tolerance = options->tolerance;
    SMX_TRY(check_maximum("families", options->families, SMX_ALL_FAMILIES, error));
    SMX_TRY(check_maximum("criterion", options->criterion, SMX_AIC, error));
    SMX_TRY(check_maximum("precision", options->precision, SMX_PRECISION_DOUBLE, error));
    SMX_TRY(check_maximum("transform", options->transform, SMX_TRANSFORM_ASINH, error));
    SMX_TRY(check_range("clusters", options->clusters, 1, error));
    SMX_TRY(check_range("components", options->components, 1, error));
    SMX_TRY(check_range("new_classes", options->new_classes, 0, error));
    if (weight != SMX_CHOOSE_WEIGHT && !(weight >= 0 && isfinite(weight)))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`unlabelled_weight` is %g; expected a finite number from 0 up", weight);
    if (tolerance != SMX_CHOOSE_TOLERANCE && !(tolerance >= 0))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`tolerance` is %g; expected 0 or more",
                        tolerance);
    if (options->max_iterations == 0)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`max_iterations` is 0; expected 1 or more");
    SMX_TRY(check_maximum("fixed", options->fixed, 2 * SMX_FIX_COVARIANCES - 1, error));
    if (options->fixed && !options->init)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`fixed` needs the values of a model in `init`");
    if (options->init && options->init->logit.term_count > 0)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`init` has covariates, so it cannot be continued; fit it again");
    return options->init ? smx_model_check(options->init, error) : SMX_OK;
}

/* A model that was saved during its search holds no decision, and is ignored. A clustering fixes
 * the number of clusters. */
static void resolve_initial_model(smx_options *options, size_t class_count)
{
    const smx_model *initial = options->init;
    if (initial->fit.rows > 0 && initial->fit.iterations == 0 && options->tolerance != 0 &&
        !options->fixed) {
        options->init = nullptr;
    } else if (class_count == 0 && initial->fit.labelled_rows == 0) {
        const size_t cluster_count = smx_count_gaussian_classes(initial);
        options->clusters = (smx_range){cluster_count, cluster_count};
        options->components = (smx_range){};
        options->noise |= initial->noise_weight > 0;
    }
}

static unsigned list_disabled_mechanisms(const smx_options *options, bool is_automatic)
{
    unsigned disabled = is_automatic ? 0 : SMX_LOCAL_MEMBER | SMX_MISSING_INDICATORS;
    if (options->plain)
        disabled |= SMX_QUANTISATION;
    if (options->plain || options->families != 0)
        disabled |= SMX_SHAPES;
    if (options->uncalibrated)
        disabled |= SMX_REFINEMENT | SMX_LOCAL_MEMBER;
    return disabled;
}

smx_status smx_resolve_config(const smx_options *options, size_t class_count, smx_config *config,
                              smx_error *error)
{
    smx_options resolved = options ? *options : smx_default_options();
    SMX_TRY(check_options(&resolved, error));
    if (resolved.lrt_replicates > 0 &&
        (class_count > 0 || resolved.noise || resolved.init || resolved.components.most > 0))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "the likelihood-ratio test is for a clustering without `noise`, `init` or "
                        "`components`");
    if (resolved.lrt_replicates > 0)
        resolved.graph = SMX_GRAPH_NEVER;
    resolved.plain |= resolved.fixed != 0;
    resolved.threads = smx_resolve_thread_count(resolved.threads);
    if (resolved.init)
        resolve_initial_model(&resolved, class_count);
    const bool is_automatic =
        !resolved.plain && (resolved.families == 0 || resolved.families == SMX_ALL_FAMILIES);
    *config = (smx_config){
        .options = resolved,
        .min_tolerance = resolved.tolerance == SMX_CHOOSE_TOLERANCE ? SMX_TUNABLES.tolerance
                                                                    : resolved.tolerance,
        .is_automatic = is_automatic,
        .uses_criterion =
            resolved.plain || class_count == 0 || resolved.new_classes.most > 0 || resolved.noise,
        .searches_in_single = resolved.precision == SMX_PRECISION_SINGLE ||
                              (resolved.precision == SMX_PRECISION_AUTO && !resolved.plain),
        .mechanisms = ~list_disabled_mechanisms(&resolved, is_automatic)};
    return SMX_OK;
}
