/* Times the neighbour search: nearest POINTS DIMENSIONS NEIGHBOURS PROBES THREADS
 * It reads floats from points.bin, writes the lists to nearest.bin, and prints wall and CPU
 * seconds. */
#include "graph/nearest.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "expected POINTS DIMENSIONS NEIGHBOURS PROBES THREADS");
    size_t counts[5];
    for (size_t i = 0; i < 5; i++)
        counts[i] = strtoul(argv[i + 1], nullptr, 10);
    smx_pool pool = {};
    float *x = SMX_ALLOCATE(&pool, float, counts[0] * counts[1]);
    smx_neighbour *lists = SMX_ALLOCATE(&pool, smx_neighbour, counts[0] * counts[2]);
    FILE *input = fopen("points.bin", "rb");
    if (!x || !lists || !input || fread(x, counts[1] * sizeof *x, counts[0], input) != counts[0])
        errx(1, "cannot load points.bin");
    fclose(input);

    const smx_point_set points = {counts[0], counts[1], x};
    const double wall = read_clock(CLOCK_MONOTONIC), cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    smx_error error;
    if (smx_find_nearest(&points, &points, &(smx_nearest_config){counts[2], counts[3], counts[4]},
                         lists, &error) != SMX_OK)
        errx(1, "%s", error.message);
    printf("%g %g\n", read_clock(CLOCK_MONOTONIC) - wall,
           read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu);

    FILE *output = fopen("nearest.bin", "wb");
    if (!output || fwrite(lists, counts[2] * sizeof *lists, counts[0], output) != counts[0] ||
        fclose(output) != 0)
        err(1, "nearest.bin");
    smx_pool_free(&pool);
    return 0;
}
