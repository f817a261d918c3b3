/* Diffusion, communities and the layout, on graphs whose true parts are known. */
#include "graph/communities.h"
#include "graph/diffusion.h"
#include "graph/layout.h"
#include "points.h"

#include <math.h>
#include <stdlib.h>

/* The blobs are 6.4 standard deviations apart, so the Bayes error is below 0.2%. */
constexpr double SHIFT = 4.5;
static const size_t unequal_sizes[] = {2000, 500, 250, 100};

/* Labels the first node of each blob. */
static smx_labelled_graph label_blobs(smx_pool *pool, const smx_adjacency *graph,
                                      const uint32_t *blobs, uint32_t class_count)
{
    uint32_t *labels = SMX_ALLOCATE(pool, uint32_t, graph->node_count);
    for (size_t i = 0; i < graph->node_count; i++)
        labels[i] = i == 0 || blobs[i] != blobs[i - 1] ? blobs[i] : class_count;
    return (smx_labelled_graph){graph, labels, class_count, 1, false};
}

static double compute_disagreement(const uint32_t *actual, const uint32_t *expected, size_t count)
{
    size_t error_count = 0;
    for (size_t i = 0; i < count; i++)
        error_count += actual[i] != expected[i];
    return (double)error_count / (double)count;
}

/* By symmetry, the scores on a path with a label at each end change sign in the middle. */
START_TEST(a_long_path_is_split_in_the_middle)
{
    setenv("SEMIMIX_ISA", (const char *[]){"baseline", "avx2", "avx512"}[_i], 1);
    constexpr uint32_t n = 1000;
    float x[n];
    uint32_t labels[n], expected[n], actual[n];
    for (uint32_t i = 0; i < n; i++) {
        x[i] = (float)i;
        expected[i] = i >= n / 2;
        labels[i] = i == 0 || i == n - 1 ? expected[i] : 2;
    }
    smx_pool pool = {};
    smx_error error;
    const smx_adjacency graph = link_points(&pool, &(smx_point_set){n, 1, x});
    ASSERT_OK(
        smx_diffuse_labels(&(smx_labelled_graph){&graph, labels, 2, 1, false}, actual, &error));
    ck_assert_double_le(compute_disagreement(actual, expected, n), 0.002);
    ASSERT_OK(smx_partition_by_labels(&(smx_labelled_graph){&graph, labels, 2, 1, false}, actual,
                                      &error));
    ck_assert_double_le(compute_disagreement(actual, expected, n), 0.002);
    smx_pool_free(&pool);
}
END_TEST

START_TEST(one_label_each_finds_unequal_classes_on_any_threads)
{
    smx_pool pool = {};
    smx_error error;
    uint32_t *blobs;
    const smx_point_set points = draw_blobs(&pool, unequal_sizes, 4, 10, SHIFT, &blobs);
    const smx_adjacency graph = link_points(&pool, &points);
    smx_labelled_graph problem = label_blobs(&pool, &graph, blobs, 4);
    uint32_t *classes = SMX_ALLOCATE(&pool, uint32_t, 2 * points.count);
    ASSERT_OK(smx_partition_by_labels(&problem, classes, &error));
    ck_assert_double_le(compute_disagreement(classes, blobs, points.count), 0.01);
    problem.thread_count = 3;
    ASSERT_OK(smx_partition_by_labels(&problem, classes + points.count, &error));
    ck_assert_double_eq(compute_disagreement(classes, classes + points.count, points.count), 0);
    smx_pool_free(&pool);
}
END_TEST

START_TEST(nodes_without_a_path_to_a_label_get_no_class)
{
    smx_pool pool = {};
    smx_error error;
    uint32_t *blobs, classes[150];
    const smx_point_set points = draw_blobs(&pool, (size_t[]){50, 50, 50}, 3, 3, 100, &blobs);
    const smx_adjacency graph = link_points(&pool, &points);
    smx_labelled_graph problem = label_blobs(&pool, &graph, blobs, 2);
    ASSERT_OK(smx_partition_by_labels(&problem, classes, &error));
    ck_assert_double_eq(compute_disagreement(classes, blobs, points.count), 0);
    smx_pool_free(&pool);
}
END_TEST

START_TEST(communities_are_the_blobs_for_any_seed)
{
    smx_pool pool = {};
    smx_error error;
    uint32_t *blobs;
    const smx_point_set points = draw_blobs(&pool, unequal_sizes, 4, 10, SHIFT, &blobs);
    const smx_adjacency graph = link_points(&pool, &points);
    uint32_t *communities = SMX_ALLOCATE(&pool, uint32_t, points.count);
    for (uint64_t seed = 0; seed < 3; seed++) {
        size_t count = _i == 0 ? 0 : 4;
        ASSERT_OK(smx_find_communities(&graph, seed, &count, communities, &error));
        ck_assert_uint_eq(count, 4);
        uint32_t blob_of[4] = {}; /* a community is matched with the blob of a node that is in it */
        for (size_t b = 0, first = 0; b < 4; first += unequal_sizes[b++])
            blob_of[communities[first]] = (uint32_t)b;
        for (size_t i = 0; i < points.count; i++)
            communities[i] = blob_of[communities[i]];
        ck_assert_double_le(compute_disagreement(communities, blobs, points.count), 0.01);
    }
    smx_pool_free(&pool);
}
END_TEST

START_TEST(a_requested_count_is_met_above_and_below_the_true_one)
{
    smx_pool pool = {};
    smx_error error;
    uint32_t *blobs, communities[900];
    const smx_point_set points = draw_blobs(&pool, (size_t[]){300, 300, 300}, 3, 3, 100, &blobs);
    const smx_adjacency graph = link_points(&pool, &points);
    for (size_t requested = 1; requested <= 7; requested++) {
        size_t count = requested;
        ASSERT_OK(smx_find_communities(&graph, 1, &count, communities, &error));
        ck_assert_uint_eq(count, requested);
        ck_assert(requested > 3 || smx_compute_cut(&graph, communities) == 0);
    }
    smx_pool_free(&pool);
}
END_TEST

/* The layout starts from two dimensions in which the blobs coincide. */
START_TEST(the_layout_separates_the_blobs)
{
    smx_pool pool = {};
    uint32_t *blobs;
    const smx_point_set points = draw_blobs(&pool, (size_t[]){200, 200, 200}, 3, 10, SHIFT, &blobs);
    const smx_adjacency graph = link_points(&pool, &points);
    double positions[2 * 600];
    float narrowed[2 * 600];
    for (size_t i = 0; i < 2 * points.count; i++)
        positions[i] = points.x[i / 2 * 10 + 8 + i % 2];
    smx_lay_out_graph(&graph, positions);
    for (size_t i = 0; i < 2 * points.count; i++)
        narrowed[i] = (float)positions[i];
    const smx_adjacency drawn = link_points(&pool, &(smx_point_set){points.count, 2, narrowed});
    ck_assert_double_le(smx_compute_cut(&drawn, blobs), 0.02);
    smx_pool_free(&pool);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("partitions");
    TCase *tests = tcase_create("partitions");
    tcase_add_loop_test(tests, a_long_path_is_split_in_the_middle, 0, 3);
    tcase_add_test(tests, one_label_each_finds_unequal_classes_on_any_threads);
    tcase_add_test(tests, nodes_without_a_path_to_a_label_get_no_class);
    tcase_add_loop_test(tests, communities_are_the_blobs_for_any_seed, 0, 2);
    tcase_add_test(tests, a_requested_count_is_met_above_and_below_the_true_one);
    tcase_add_test(tests, the_layout_separates_the_blobs);
    suite_add_tcase(suite, tests);
    return suite;
}
