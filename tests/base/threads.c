/* Parallel loops complete, in order, with idle workers, after fork and if thread creation fails. */
#include "base/threads.h"
#include "support/compare.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t COUNT = 50;

typedef struct loop_record {
    size_t threads;
    size_t thread_indices[COUNT];
    atomic_size_t tasks;
    size_t ordered;
    atomic_bool has_failed;
} loop_record;

static void record_task(void *context, size_t index, size_t thread)
{
    loop_record *record = context;
    record->thread_indices[index] = thread;
    record->tasks++;
    if (thread >= record->threads)
        record->has_failed = true;
}

static void record_order(void *context, size_t index, size_t thread)
{
    loop_record *record = context;
    if (index != record->ordered++ || thread != record->thread_indices[index])
        record->has_failed = true;
}

static bool check_loop(size_t threads, size_t available)
{
    loop_record record = {.threads = available};
    smx_parallel_for(COUNT, threads, record_task, record_order, &record);
    return record.tasks == COUNT && record.ordered == COUNT && !record.has_failed;
}

/* Returns only if three threads run it concurrently. */
static void wait_at_barrier(void *context, size_t, size_t)
{
    pthread_barrier_wait(context);
}

static bool check_three_threads_run(void)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 3);
    smx_parallel_for(3, 3, wait_at_barrier, nullptr, &barrier);
    return pthread_barrier_destroy(&barrier) == 0;
}

START_TEST(thread_pool_runs_loops_of_any_thread_count)
{
    smx_thread_pool thread_pool = {};
    smx_thread_pool_enter(&thread_pool);
    size_t failures = 0;
    for (size_t round = 0; round < 500; round++) {
        failures += !check_loop(1 + round % 6, 1 + round % 6);
        if (round % 50 == 0) { /* longer than the workers spin before blocking */
            usleep(2000);
            failures += !check_three_threads_run();
        }
    }
    ck_assert_uint_eq(failures, 0);
    ck_assert_uint_eq(thread_pool.size, 5);
    smx_thread_pool_free(&thread_pool);
}
END_TEST

static void run_inner_loop(void *context, size_t, size_t)
{
    *(atomic_size_t *)context += check_loop(4, 1);
}

START_TEST(nested_loop_runs_serially)
{
    atomic_size_t passed = 0;
    smx_parallel_for(COUNT, 3, run_inner_loop, nullptr, &passed);
    ck_assert_uint_eq(passed, COUNT);
}
END_TEST

static void assert_child_succeeded(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

START_TEST(forked_child_spawns_new_workers)
{
    smx_thread_pool thread_pool = {};
    smx_thread_pool_enter(&thread_pool);
    ck_assert(check_three_threads_run());
    const pid_t child = fork();
    const bool has_run = check_three_threads_run();
    smx_thread_pool_free(&thread_pool);
    if (child == 0)
        _exit(!has_run);
    assert_child_succeeded(child);
}
END_TEST

static problem draw_large_problem(void)
{
    problem p = problem_draw((problem_spec){.mode = MIXED, .rows = 20011});
    p.options.threads = 4;
    return p;
}

START_TEST(forked_child_fits_and_resumes_inherited_em)
{
    smx_error error;
    problem p = draw_large_problem();
    smx_model *expected = problem_fit(&p), *fitted;
    smx_em *em;
    ASSERT_OK(smx_em_alloc(&p.data, &p.options, &em, &error));
    const pid_t child = fork();
    if (child == 0) {
        const bool is_identical =
            smx_fit(&p.data, &p.options, &fitted, nullptr, nullptr) == SMX_OK &&
            are_models_identical(fitted, expected) &&
            smx_em_iterate(em, nullptr, nullptr) == SMX_OK;
        smx_em_free(em);
        _exit(!is_identical);
    }
    assert_child_succeeded(child);
    smx_em_free(em);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

START_TEST(fit_succeeds_when_thread_creation_fails)
{
    problem p = draw_large_problem();
    smx_model *expected = problem_fit(&p);

    pthread_attr_t oversized_stack;
    pthread_attr_init(&oversized_stack);
    ck_assert_int_eq(pthread_attr_setstacksize(&oversized_stack, SIZE_MAX / 2), 0);
    ck_assert_int_eq(pthread_setattr_default_np(&oversized_stack), 0);
    smx_thread_pool thread_pool = {};
    smx_thread_pool_enter(&thread_pool);
    ck_assert(check_loop(4, 1));
    ck_assert(thread_pool.has_spawn_failed);
    smx_thread_pool_free(&thread_pool);

    smx_model *fitted = problem_fit(&p);
    ck_assert(are_models_identical(fitted, expected));
    smx_model_free(fitted);
    smx_model_free(expected);
    problem_free(&p);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tests = tcase_create("threads");
    tcase_add_test(tests, thread_pool_runs_loops_of_any_thread_count);
    tcase_add_test(tests, nested_loop_runs_serially);
    tcase_add_test(tests, forked_child_spawns_new_workers);
    tcase_add_test(tests, forked_child_fits_and_resumes_inherited_em);
    tcase_add_test(tests, fit_succeeds_when_thread_creation_fails);
    suite_add_tcase(suite, tests);
    return suite;
}
