/* Limits are read from mock /proc and /sys trees, in the kernel's documented formats. */
#include "base/cgroup.h"
#include "tools/harness.h"

#include <sched.h>
#include <stdlib.h>

static void create_cgroup_tree(const char *membership)
{
    OUTPUT("mkdir -p proc/self sys/fs/cgroup/job/step sys/fs/cgroup/cpu/job "
           "sys/fs/cgroup/memory/job");
    write_file("proc/self/cgroup", membership);
}

START_TEST(version_2_uses_minimum_limit_of_ancestors)
{
    create_cgroup_tree("0::/job/step\n");
    write_file("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    write_file("sys/fs/cgroup/job/step/memory.max", "max\n");
    ck_assert_uint_eq(smx_cgroup_read_processor_limit("."), SIZE_MAX);
    ck_assert_uint_eq(smx_cgroup_read_memory_limit("."), SIZE_MAX);

    write_file("sys/fs/cgroup/cpu.max", "800000 100000\n");
    write_file("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    write_file("sys/fs/cgroup/job/memory.max", "1048576\n");
    ck_assert_uint_eq(smx_cgroup_read_processor_limit("."), 3);
    ck_assert_uint_eq(smx_cgroup_read_memory_limit("."), 1048576);
}
END_TEST

START_TEST(version_1_reads_each_controller)
{
    create_cgroup_tree("5:cpuset:/other\n4:memory:/job\n3:cpuacct,cpu:/job\n");
    write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_file("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000\n");
    write_file("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
    write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n");
    ck_assert_uint_eq(smx_cgroup_read_processor_limit("."), 2);
    ck_assert_uint_eq(smx_cgroup_read_memory_limit("."), 4096);
}
END_TEST

START_TEST(the_thread_limit_follows_affinity_and_the_environment)
{
    cpu_set_t single_processor;
    CPU_ZERO(&single_processor);
    CPU_SET((size_t)sched_getcpu(), &single_processor);
    ck_assert_int_eq(sched_setaffinity(0, sizeof single_processor, &single_processor), 0);
    unsetenv("OMP_NUM_THREADS");
    ck_assert_uint_eq(smx_thread_limit(), 1);
    setenv("OMP_NUM_THREADS", "5,2", 1);
    ck_assert_uint_eq(smx_thread_limit(), 5);
    setenv("OMP_NUM_THREADS", "-3", 1);
    ck_assert_uint_eq(smx_thread_limit(), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("limits of the machine");
    TCase *tests = add_command_case(suite, "limits");
    tcase_add_test(tests, version_2_uses_minimum_limit_of_ancestors);
    tcase_add_test(tests, version_1_reads_each_controller);
    tcase_add_test(tests, the_thread_limit_follows_affinity_and_the_environment);
    return suite;
}
