#include "processors.h"

#include <semimix/status.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* smx_thread_limit() is the lesser of the quota and this rank's affinity, which the launcher may
 * have narrowed. Widening the affinity for one call reveals a quota that the ranks share. */
static size_t count_job_processors(const cpu_set_t *job_mask)
{
    cpu_set_t rank_mask, widened_mask;
    if (sched_getaffinity(0, sizeof rank_mask, &rank_mask) != 0 ||
        sched_setaffinity(0, sizeof *job_mask, job_mask) != 0)
        return smx_thread_limit();
    const size_t limit = smx_thread_limit();
    /* A cpuset for each rank keeps the mask narrow, which must not be mistaken for a quota. */
    const bool has_quota = sched_getaffinity(0, sizeof widened_mask, &widened_mask) != 0 ||
                           limit < (size_t)CPU_COUNT(&widened_mask);
    sched_setaffinity(0, sizeof rank_mask, &rank_mask);
    return has_quota ? limit : (size_t)CPU_COUNT(job_mask);
}

size_t set_threads_per_rank(const cpu_set_t *job_mask, size_t rank_count)
{
    const size_t rank_limit = smx_thread_limit();
    unsetenv("OMP_NUM_THREADS"); /* it is the user's limit for one rank, not for the job */
    const size_t job_processors = count_job_processors(job_mask);
    const size_t thread_count = MAX(MIN(job_processors / rank_count, rank_limit), 1);
    char text[32];
    snprintf(text, sizeof text, "%zu", thread_count);
    setenv("OMP_NUM_THREADS", text, 1);
    return thread_count;
}
