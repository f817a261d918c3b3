/* The threads that each MPI rank gets. */
#include "common/processors.h"
#include "support/suite.h"

#include <stdlib.h>

static cpu_set_t initial_mask, single_processor;
static size_t available_count; /* within the affinity mask and any cgroup quota */

static void read_limits(void)
{
    unsetenv("OMP_NUM_THREADS");
    available_count = smx_thread_limit();
    ck_assert_int_eq(sched_getaffinity(0, sizeof initial_mask, &initial_mask), 0);
    CPU_ZERO(&single_processor);
    CPU_SET((size_t)sched_getcpu(), &single_processor);
}

static void restore_affinity(void)
{
    ck_assert_int_eq(sched_setaffinity(0, sizeof initial_mask, &initial_mask), 0);
}

START_TEST(ranks_divide_the_available_processors)
{
    const size_t rank_count = (size_t)_i;
    const size_t expected = rank_count < available_count ? available_count / rank_count : 1;
    ck_assert_uint_eq(set_threads_per_rank(&initial_mask, rank_count), expected);
    ck_assert_uint_eq(smx_thread_limit(), expected);
}
END_TEST

START_TEST(online_processors_outside_the_job_are_not_counted)
{
    setenv("OMP_NUM_THREADS", "4096", 1);
    ck_assert_uint_eq(set_threads_per_rank(&single_processor, 1), 1);
}
END_TEST

START_TEST(a_bound_rank_counts_the_whole_job_and_keeps_its_affinity)
{
    ck_assert_int_eq(sched_setaffinity(0, sizeof single_processor, &single_processor), 0);
    setenv("OMP_NUM_THREADS", "4096", 1);
    ck_assert_uint_eq(set_threads_per_rank(&initial_mask, 1), available_count);
    cpu_set_t final_mask;
    ck_assert_int_eq(sched_getaffinity(0, sizeof final_mask, &final_mask), 0);
    ck_assert(CPU_EQUAL(&final_mask, &single_processor));
}
END_TEST

START_TEST(omp_num_threads_limits_each_rank)
{
    setenv("OMP_NUM_THREADS", "1", 1);
    ck_assert_uint_eq(set_threads_per_rank(&initial_mask, 1), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("processors");
    TCase *tests = tcase_create("processors");
    tcase_add_checked_fixture(tests, read_limits, restore_affinity);
    tcase_add_loop_test(tests, ranks_divide_the_available_processors, 1, 5);
    tcase_add_test(tests, online_processors_outside_the_job_are_not_counted);
    tcase_add_test(tests, a_bound_rank_counts_the_whole_job_and_keeps_its_affinity);
    tcase_add_test(tests, omp_num_threads_limits_each_rank);
    suite_add_tcase(suite, tests);
    return suite;
}
