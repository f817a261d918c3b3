/* Parallel loops on POSIX threads. The calling thread always runs tasks and waits only for workers
 * that accepted the loop, so a loop completes even if no thread can be created. */
#ifndef SMX_BASE_THREADS_H
#define SMX_BASE_THREADS_H

#include "base/memory.h"

#include <sys/types.h>

/* Returns the number of threads to use. A `requested_count` of 0 means smx_thread_limit(). */
static inline size_t smx_resolve_thread_count(size_t requested_count)
{
    return smx_min(requested_count > 0 ? requested_count : smx_thread_limit(), 1024);
}

/* Runs loop iteration `index`. `thread` is the index of the executing thread, and 0 for the
 * caller. */
typedef void smx_task(void *context, size_t index, size_t thread);

/* Runs `task` for each index below `count`, on up to `thread_count` threads. `ordered_task`, unless
 * NULL, follows each task on the same thread, serially and in ascending index order. A loop nested
 * in a multithreaded loop runs serially. */
void smx_parallel_for(size_t count, size_t thread_count, smx_task *task, smx_task *ordered_task,
                      void *context);

/* Worker threads that are reused across loops, because creating one takes longer than a short loop.
 * A zero-initialised pool is empty and grows on demand. It must not move after
 * smx_thread_pool_enter. */
typedef struct smx_thread_pool {
    struct smx_worker *workers;
    size_t size;
    pid_t process;         /* the workers' process; a forked child has none */
    bool has_spawn_failed; /* pthread_create or malloc failed */
    struct smx_loop *loop; /* the running loop, or NULL */
} smx_thread_pool;

/* Between enter and leave, the calling thread's loops use `thread_pool`, unless another pool is
 * already current. With no current pool, each loop creates and joins its own threads. */
void smx_thread_pool_enter(smx_thread_pool *thread_pool);
void smx_thread_pool_leave(const smx_thread_pool *thread_pool);

/* Leaves `thread_pool`, joins its workers and resets it. */
void smx_thread_pool_free(smx_thread_pool *thread_pool);

#endif
