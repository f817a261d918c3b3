/* The neighbour search against brute force, and the graph that is built from it. */
#include "points.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>

constexpr size_t LIST_LENGTH = 8;

static smx_neighbour *find_nearest(smx_pool *pool, const smx_point_set *points,
                                   const smx_point_set *queries, size_t thread_count)
{
    smx_neighbour *lists = SMX_ALLOCATE(pool, smx_neighbour, queries->count * LIST_LENGTH);
    smx_error error;
    ASSERT_OK(smx_find_nearest(points, queries, &(smx_nearest_config){LIST_LENGTH, 5, thread_count},
                               lists, &error));
    return lists;
}

/* The fraction of the true neighbours that are listed, over 50 evenly spaced points. */
static double compute_recall(smx_pool *pool, const smx_point_set *points,
                             const smx_neighbour *lists)
{
    const size_t d = points->dimensions;
    size_t hit_count = 0, expected[LIST_LENGTH];
    double *distances = SMX_ALLOCATE(pool, double, points->count), max_error = 0;
    for (size_t q = 0; q < 50; q++) {
        const size_t query = q * points->count / 50;
        for (size_t i = 0; i < points->count; i++) {
            distances[i] = 0;
            for (size_t j = 0; j < d; j++)
                distances[i] += pow((double)points->x[i * d + j] - points->x[query * d + j], 2);
        }
        gsl_sort_smallest_index(expected, LIST_LENGTH, distances, 1, points->count);
        for (size_t rank = 0; rank < LIST_LENGTH; rank++) {
            const smx_neighbour entry = lists[query * LIST_LENGTH + rank];
            const size_t index = smx_get_neighbour_index(entry);
            max_error = fmax(max_error, fabs(smx_get_neighbour_distance(entry) - distances[index]) /
                                            (distances[index] + 1e-30));
            for (size_t other = 0; other < LIST_LENGTH; other++)
                hit_count += expected[other] == index;
        }
    }
    ck_assert_double_le(max_error, 1e-5);
    return (double)hit_count / (50 * LIST_LENGTH);
}

/* The second blob's offset would cancel every digit of |a|² + |b|² − 2a·b. */
START_TEST(few_points_are_searched_exactly_in_every_instruction_set)
{
    setenv("SEMIMIX_ISA", (const char *[]){"baseline", "avx2", "avx512"}[_i], 1);
    for (size_t d = 2; d < 40; d += 9) {
        smx_pool pool = {};
        uint32_t *blobs;
        const smx_point_set points = draw_blobs(&pool, (size_t[]){301, 200 + d}, 2, d, 1e4, &blobs);
        const smx_neighbour *lists = find_nearest(&pool, &points, &points, 1);
        ck_assert_double_eq(compute_recall(&pool, &points, lists), 1);
        smx_pool_free(&pool);
    }
}
END_TEST

START_TEST(many_points_have_high_recall_and_the_same_bytes_on_any_threads)
{
    smx_pool pool = {};
    uint32_t *blobs;
    const smx_point_set points = draw_blobs(&pool, (size_t[]){9000, 900, 90}, 3, 6, 5, &blobs);
    const smx_point_set copy = points; /* takes the path for queries that are not the points */
    const smx_neighbour *lists = find_nearest(&pool, &points, &points, 1);
    ck_assert_double_ge(compute_recall(&pool, &points, lists), 0.9);
    const size_t byte_count = points.count * LIST_LENGTH * sizeof *lists;
    ck_assert(memcmp(lists, find_nearest(&pool, &points, &points, 3), byte_count) == 0);
    ck_assert(memcmp(lists, find_nearest(&pool, &points, &copy, 2), byte_count) == 0);
    smx_pool_free(&pool);
}
END_TEST

/* Three points choose each other, and their radii are 3, 2 and 3. */
START_TEST(weights_follow_the_formula)
{
    smx_pool pool = {};
    const smx_adjacency graph = link_points(&pool, &(smx_point_set){3, 1, (float[]){0, 1, 3}});
    const double w01 = 2 * exp(-1.0 / 6), w02 = 2 * exp(-9.0 / 9), w12 = 2 * exp(-4.0 / 6);
    ck_assert_double_eq_tol(graph.degrees[0], w01 + w02, 1e-6);
    ck_assert_double_eq_tol(graph.degrees[1], w01 + w12, 1e-6);
    ck_assert_double_eq_tol(smx_compute_cut(&graph, (uint32_t[]){0, 0, 1}),
                            (w02 + w12) / (w01 + w02 + w12), 1e-6);
    smx_pool_free(&pool);
}
END_TEST

START_TEST(edges_are_symmetric_and_positive_among_duplicates)
{
    smx_pool pool = {};
    uint32_t *blobs;
    const smx_point_set points = draw_blobs(&pool, (size_t[]){2500}, 1, 3, 0, &blobs);
    memset((float *)points.x, 0, sizeof(float) * 3 * 600);
    const smx_adjacency graph = link_points(&pool, &points);
    size_t bad_edge_count = 0;
    for (size_t node = 0; node < graph.node_count; node++)
        for (size_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; edge++) {
            const size_t other = graph.targets[edge];
            size_t reverse_count = 0;
            for (size_t back = graph.offsets[other]; back < graph.offsets[other + 1]; back++)
                reverse_count +=
                    graph.targets[back] == node && graph.weights[back] == graph.weights[edge];
            bad_edge_count += reverse_count != 1 || other == node || !(graph.weights[edge] > 0);
        }
    ck_assert_uint_eq(bad_edge_count, 0);
    ck_assert_uint_ge(graph.offsets[graph.node_count], 15 * graph.node_count);
    smx_pool_free(&pool);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("nearest neighbours");
    TCase *tests = tcase_create("nearest neighbours");
    tcase_add_loop_test(tests, few_points_are_searched_exactly_in_every_instruction_set, 0, 3);
    tcase_add_test(tests, many_points_have_high_recall_and_the_same_bytes_on_any_threads);
    tcase_add_test(tests, weights_follow_the_formula);
    tcase_add_test(tests, edges_are_symmetric_and_positive_among_duplicates);
    suite_add_tcase(suite, tests);
    return suite;
}
