#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Waking a blocked thread can take this long, so a wait first spins with sched_yield. */
constexpr double SPIN_SECONDS = 1e-3;

/* An atomic value that threads can wait on, like a futex word. */
typedef struct wait_word {
    atomic_size_t value;
    atomic_size_t waiter_count;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} wait_word;

#define WAIT_WORD_INITIALIZER                                                                      \
    {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}

typedef struct smx_loop {
    size_t count;
    smx_task *task;
    smx_task *ordered_task;
    void *context;
    atomic_size_t next;      /* the next unclaimed index */
    wait_word ordered_index; /* the index whose `ordered_task` runs next */
} loop;

typedef enum worker_state {
    IDLE,
    ASSIGNED,
    WORKING,
    TERMINATING
} worker_state;

typedef struct smx_worker {
    struct smx_worker *next;
    smx_thread_pool *thread_pool;
    size_t thread_index;
    pthread_t thread;
    wait_word state;
} worker;

/* Null between library calls, so that it carries no state from one call to the next. */
static thread_local smx_thread_pool *current_thread_pool;

static double get_monotonic_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void wait_while_equal(wait_word *word, size_t value)
{
    for (const double end = get_monotonic_seconds() + SPIN_SECONDS; get_monotonic_seconds() < end;
         sched_yield())
        if (word->value != value)
            return;
    pthread_mutex_lock(&word->mutex);
    word->waiter_count++;
    while (word->value == value)
        pthread_cond_wait(&word->changed, &word->mutex);
    word->waiter_count--;
    pthread_mutex_unlock(&word->mutex);
}

static void store_and_notify(wait_word *word, size_t value)
{
    word->value = value;
    if (word->waiter_count > 0) {
        pthread_mutex_lock(&word->mutex);
        pthread_cond_broadcast(&word->changed);
        pthread_mutex_unlock(&word->mutex);
    }
}

static void run_loop_tasks(loop *active_loop, size_t thread)
{
    for (size_t index; (index = active_loop->next++) < active_loop->count;) {
        active_loop->task(active_loop->context, index, thread);
        if (!active_loop->ordered_task)
            continue;
        for (size_t current_index; (current_index = active_loop->ordered_index.value) != index;)
            wait_while_equal(&active_loop->ordered_index, current_index);
        active_loop->ordered_task(active_loop->context, index, thread);
        store_and_notify(&active_loop->ordered_index, index + 1);
    }
}

/* Resolves the race between a worker that accepts a loop and the caller that revokes it. Returns
 * whether this call changed the state. */
static bool resolve_assignment(worker *assignee, worker_state new_state)
{
    size_t expected = ASSIGNED;
    return atomic_compare_exchange_strong(&assignee->state.value, &expected, new_state);
}

static void *run_worker(void *argument)
{
    worker *self = argument;
    current_thread_pool = self->thread_pool;
    while (self->state.value != TERMINATING) {
        wait_while_equal(&self->state, IDLE);
        if (resolve_assignment(self, WORKING)) {
            run_loop_tasks(self->thread_pool->loop, self->thread_index);
            store_and_notify(&self->state, IDLE);
        }
    }
    return nullptr;
}

static void join_workers(smx_thread_pool *thread_pool)
{
    const bool running = thread_pool->workers && thread_pool->process == getpid();
    for (worker *current = thread_pool->workers; current && running; current = current->next)
        store_and_notify(&current->state, TERMINATING);
    for (worker *current = thread_pool->workers, *next; current; current = next) {
        next = current->next;
        if (running)
            pthread_join(current->thread, nullptr);
        free(current);
    }
    *thread_pool = (smx_thread_pool){};
}

/* Linux may queue a new thread behind its busy creator for a millisecond while other processors
 * idle. Briefly excluding the creator's processor from its affinity mask forces a migration. */
static void migrate_thread(pthread_t thread)
{
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) != 0)
        return;
    cpu_set_t other_processors = affinity;
    CPU_CLR((size_t)sched_getcpu(), &other_processors);
    if (pthread_setaffinity_np(thread, sizeof other_processors, &other_processors) == 0)
        pthread_setaffinity_np(thread, sizeof affinity, &affinity);
}

static void spawn_workers(smx_thread_pool *thread_pool, size_t size)
{
    const pid_t process = getpid();
    if (thread_pool->process != process)
        join_workers(thread_pool);
    thread_pool->process = process;
    while (thread_pool->size < size && !thread_pool->has_spawn_failed) {
        worker *new_worker = malloc(sizeof *new_worker);
        if (new_worker)
            *new_worker = (worker){thread_pool->workers, thread_pool, thread_pool->size + 1,
                                   .state = WAIT_WORD_INITIALIZER};
        thread_pool->has_spawn_failed = !new_worker || pthread_create(&new_worker->thread, nullptr,
                                                                      run_worker, new_worker) != 0;
        if (thread_pool->has_spawn_failed) {
            free(new_worker);
        } else {
            migrate_thread(new_worker->thread);
            thread_pool->workers = new_worker;
            thread_pool->size++;
        }
    }
}

static void distribute_loop(smx_thread_pool *thread_pool, size_t thread_count, loop *active_loop)
{
    spawn_workers(thread_pool, thread_count - 1);
    thread_pool->loop = active_loop;
    for (worker *current = thread_pool->workers; current; current = current->next)
        if (current->thread_index < thread_count)
            store_and_notify(&current->state, ASSIGNED);
    run_loop_tasks(active_loop, 0);
    for (worker *current = thread_pool->workers; current; current = current->next)
        if (current->thread_index < thread_count && !resolve_assignment(current, IDLE))
            wait_while_equal(&current->state, WORKING);
    thread_pool->loop = nullptr;
}

void smx_parallel_for(size_t count, size_t thread_count, smx_task *task, smx_task *ordered_task,
                      void *context)
{
    thread_count = smx_min(count, thread_count);
    if (thread_count > 1 && !(current_thread_pool && current_thread_pool->loop)) {
        smx_thread_pool temporary_pool = {}, *outer_pool = current_thread_pool;
        current_thread_pool = outer_pool ? outer_pool : &temporary_pool;
        distribute_loop(
            current_thread_pool, thread_count,
            &(loop){count, task, ordered_task, context, .ordered_index = WAIT_WORD_INITIALIZER});
        current_thread_pool = outer_pool;
        join_workers(&temporary_pool);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        task(context, index, 0);
        if (ordered_task)
            ordered_task(context, index, 0);
    }
}

void smx_thread_pool_enter(smx_thread_pool *thread_pool)
{
    if (!current_thread_pool)
        current_thread_pool = thread_pool;
}

void smx_thread_pool_leave(const smx_thread_pool *thread_pool)
{
    if (current_thread_pool == thread_pool)
        current_thread_pool = nullptr;
}

void smx_thread_pool_free(smx_thread_pool *thread_pool)
{
    smx_thread_pool_leave(thread_pool);
    join_workers(thread_pool);
}
