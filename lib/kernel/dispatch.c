#include "kernel/graph.h"
#include "kernel/kernel.h"

#include <stdlib.h>
#include <string.h>

const smx_kernels *smx_choose_kernels(void)
{
#ifdef __x86_64__
    const char *requested = getenv("SEMIMIX_ISA");
    if (requested && strcmp(requested, smx_baseline_kernels.name) == 0)
        return &smx_baseline_kernels;
    const bool is_avx2_requested = requested && strcmp(requested, smx_avx2_kernels.name) == 0;
    if (!is_avx2_requested && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &smx_avx512_kernels;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &smx_avx2_kernels;
#endif
    return &smx_baseline_kernels;
}

const char *smx_instruction_set(void)
{
    return smx_choose_kernels()->name;
}

const smx_graph_kernels *smx_choose_graph_kernels(void)
{
#ifdef __x86_64__
    const smx_kernels *kernels = smx_choose_kernels();
    if (kernels != &smx_baseline_kernels)
        return kernels == &smx_avx2_kernels ? &smx_avx2_graph_kernels : &smx_avx512_graph_kernels;
#endif
    return &smx_baseline_graph_kernels;
}
