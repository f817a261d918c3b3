/* semimix-mpi: the fitting commands, on rows that are shared among MPI processes. */
#include "common/command.h"
#include "common/processors.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void sum_over_ranks(void *context, double *values, size_t count)
{
    (void)context;
    for (size_t done = 0; done < count; done += INT_MAX)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)MIN(count - done, INT_MAX), MPI_DOUBLE,
                      MPI_SUM, MPI_COMM_WORLD);
}

/* Every rank repeats the same search and M-step, so all must round identically or diverge. */
static void select_common_instruction_set(void)
{
    static const char *const sets[] = {"baseline", "avx2", "avx512"};
    int level = 0;
    for (int i = 0; i < (int)COUNT_OF(sets); i++)
        if (strcmp(sets[i], smx_instruction_set()) == 0)
            level = i;
    MPI_Allreduce(MPI_IN_PLACE, &level, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    setenv("SEMIMIX_ISA", sets[level], 1);
}

static void divide_processors(void)
{
    MPI_Comm node;
    int rank_count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &rank_count);
    cpu_set_t job_mask = {};
    sched_getaffinity(0, sizeof job_mask, &job_mask);
    MPI_Allreduce(MPI_IN_PLACE, &job_mask, sizeof job_mask, MPI_BYTE, MPI_BOR, node);
    MPI_Comm_free(&node);
    set_threads_per_rank(&job_mask, (size_t)rank_count);
}

static void finalise_mpi(void)
{
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    atexit(finalise_mpi); /* argp calls exit(), on every rank */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    select_common_instruction_set();
    divide_processors();

    /* Only rank 0 prints. Other ranks' errors reach it through smx_group_agree. */
    if (rank > 0 && (!freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr)))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    const smx_group group = {(size_t)rank, (size_t)size, sum_over_ranks, nullptr};
    process_group = &group;
    return run_program(argc, argv);
}
