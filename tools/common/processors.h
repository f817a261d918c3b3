/* The division of a machine's processors among the MPI ranks that run on it. */
#ifndef TOOLS_PROCESSORS_H
#define TOOLS_PROCESSORS_H

#include <sched.h>
#include <stddef.h>

/* Divides the processors that the job may use among `rank_count` ranks: those in `job_mask`, the
 * union of the ranks' affinity masks, within the cgroup's CPU quota. The result is at least 1 and
 * at most smx_thread_limit(). Sets OMP_NUM_THREADS to it, and returns it. */
size_t set_threads_per_rank(const cpu_set_t *job_mask, size_t rank_count);

#endif
