/* Linked into a copy of the command, this disables the mechanisms that SEMIMIX_WITHOUT names. */
#include "pipeline/config.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    smx_mechanism mechanism;
} mechanisms[] = {
    {"transform-checks", SMX_TRANSFORM_CHECKS},
    {"compact-encoding", SMX_COMPACT_ENCODING},
    {"missing-indicators", SMX_MISSING_INDICATORS},
    {"split-starts", SMX_SPLIT_STARTS},
    {"insertion-starts", SMX_INSERTION_STARTS},
    {"merge-starts", SMX_MERGE_STARTS},
    {"rare-clusters", SMX_RARE_CLUSTERS},
    {"shift-detection", SMX_SHIFT_DETECTION},
    {"averaging", SMX_AVERAGING},
    {"refinement", SMX_REFINEMENT},
    {"local-member", SMX_LOCAL_MEMBER},
    {"shapes", SMX_SHAPES},
    {"dequantisation", SMX_DEQUANTISATION},
    {"heavy-tails", SMX_HEAVY_TAILS},
    {"spectral-grouping", SMX_SPECTRAL_GROUPING},
    {"quantisation", SMX_QUANTISATION},
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap dictates these names. */
typedef smx_status config_resolver(const smx_options *options, size_t class_count,
                                   smx_config *config, smx_error *error);
config_resolver __real_smx_resolve_config, __wrap_smx_resolve_config;

smx_status __wrap_smx_resolve_config(const smx_options *options, size_t class_count,
                                     smx_config *config, smx_error *error)
{
    const smx_status status = __real_smx_resolve_config(options, class_count, config, error);
    const char *names = getenv("SEMIMIX_WITHOUT");
    for (size_t i = 0; names && i < sizeof mechanisms / sizeof *mechanisms; i++)
        if (strstr(names, mechanisms[i].name))
            config->mechanisms &= ~(unsigned)mechanisms[i].mechanism;
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier) */
