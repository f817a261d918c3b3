#include "base/cgroup.h"
#include "base/memory.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

const char *smx_version(void)
{
    return PACKAGE_VERSION;
}

size_t smx_memory_limit(void)
{
    size_t limit =
        smx_multiply_sizes((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE));
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < limit)
        limit = (size_t)address_space.rlim_cur;
    return smx_min(limit, smx_cgroup_read_memory_limit(""));
}

size_t smx_thread_limit(void)
{
    const char *setting = getenv("OMP_NUM_THREADS");
    const long requested_count = setting ? strtol(setting, nullptr, 10) : 0;
    if (requested_count > 0)
        return (size_t)requested_count;
    cpu_set_t affinity;
    const long processor_count = sched_getaffinity(0, sizeof affinity, &affinity) == 0
                                     ? CPU_COUNT(&affinity)
                                     : sysconf(_SC_NPROCESSORS_ONLN);
    return smx_min((size_t)processor_count, smx_cgroup_read_processor_limit(""));
}
