/* The graph's parts, against brute force and closed forms. */
#include "graph/spreading.h"
#include "support/compare.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static double compute_squared_distance(const double *points, size_t d, size_t a, size_t b)
{
    double sum = 0;
    for (size_t j = 0; j < d; j++)
        sum += pow(points[a * d + j] - points[b * d + j], 2);
    return sum;
}

static bool is_among_nearest(const double *points, size_t count, size_t d, size_t a, size_t b)
{
    size_t nearer = 0;
    for (size_t other = 0; other < count; other++)
        nearer += other != a && compute_squared_distance(points, d, a, other) <
                                    compute_squared_distance(points, d, a, b);
    return a != b && nearer < SMX_NEIGHBOURS;
}

START_TEST(links_are_the_nearest_neighbours)
{
    const size_t count = (size_t[]){2, 7, 33, 300}[_i % 4], d = (size_t[]){1, 2, 6}[_i / 4];
    problem p = problem_alloc(count, d);
    for (size_t cell = 0; cell < count * d; cell++)
        p.x->data[cell] = gsl_ran_lognormal(p.rng, 0, 1);
    smx_pool pool = {};
    smx_link *links = SMX_ALLOCATE(&pool, smx_link, count * SMX_NEIGHBOURS);
    const size_t link_count = smx_link_neighbours(&pool, p.x->data, count, d, 2, links);
    size_t directed = 0, wrong = 0;
    for (const smx_link *link = links; link < links + link_count; link++) {
        const size_t a = link->ends[0], b = link->ends[1];
        directed += link->mutual ? 2 : 1;
        wrong += !is_among_nearest(p.x->data, count, d, a, b) ||
                 is_among_nearest(p.x->data, count, d, b, a) != link->mutual;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(directed, count * smx_min(count - 1, SMX_NEIGHBOURS));
    smx_pool_free(&pool);
    problem_free(&p);
}
END_TEST

/* Unit Gaussians on a line, with equal weights. */
static smx_model *create_line_model(const double *means, const size_t *classes, size_t count)
{
    smx_model *model;
    ck_assert_int_eq(smx_model_alloc(1, 2, count, SMX_FULL, &model, nullptr), SMX_OK);
    for (size_t k = 0; k < count; k++) {
        model->means[k] = means[k];
        model->component_class[k] = classes[k];
    }
    return model;
}

/* In a chain with a label at each end, the boundary is at the weakest edge, however faint. */
START_TEST(labels_spread_up_to_the_weakest_edge)
{
    constexpr size_t NODES = 5;
    const size_t weakest = (size_t)_i % (NODES - 1);
    const double scale = (size_t)_i < NODES - 1 ? 1 : 1e-150;
    smx_model *mixture =
        create_line_model((double[]){0, 50, 100, 150, 200}, (size_t[NODES]){1}, NODES);
    smx_component_edge edges[NODES * NODES] = {};
    const smx_component_graph graph = {.mixture = mixture,
                                       .node_count = NODES,

                                       .edges = edges};
    for (size_t k = 0; k + 1 < NODES; k++)
        smx_get_component_edge(&graph, k, k + 1)->weight =
            smx_get_component_edge(&graph, k + 1, k)->weight = scale * (k == weakest ? 0.2 : 1);
    const smx_rows rows = {
        .local = {.count = 2, .x = (double[]){0, 200}, .stride = 1, .labels = (int[]){0, 1}},
        .mask = {.class_count = 2},
        .feature_count = 1};
    smx_pool pool = {};
    smx_model *spread;
    ck_assert_int_eq(smx_spread_labels(&pool, &graph, &rows, 2, 1, &spread, nullptr, nullptr),
                     SMX_OK);
    ck_assert_uint_eq(spread->components, NODES);
    for (size_t k = 0; k < NODES; k++)
        ck_assert_uint_eq(spread->component_class[k], spread->means[k] > 50 * (double)weakest);
    smx_pool_free(&pool);
    smx_model_free(mixture);
}
END_TEST

/* Between unit Gaussians that are g apart, the valley's depth is close to g²/8 − ln 2. Lines
 * are read at 32 steps, so a valley may be missed by half a step, on a slope of g/2. */
START_TEST(the_tree_joins_classes_last_and_shallow_valleys_first)
{
    smx_model *model = create_line_model((double[]){0, 12, 20, 26}, (size_t[]){0, 0, 0, 1}, 4);
    smx_merge merges[3] = {};
    ck_assert_int_eq(smx_model_merge_tree(model, merges, nullptr), SMX_OK);
    const size_t parts[3][2] = {{1, 2}, {0, 4}, {5, 3}};
    const double gaps[] = {8, 12, 6};
    for (size_t i = 0; i < 3; i++) {
        ck_assert_uint_eq(merges[i].parts[0], parts[i][0]);
        ck_assert_uint_eq(merges[i].parts[1], parts[i][1]);
        ck_assert_double_eq_tol(merges[i].depth, gaps[i] * gaps[i] / 8 - M_LN2,
                                gaps[i] / 2 * 26 / 64);
    }
    smx_model_free(model);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("graph");
    TCase *tests = tcase_create("graph");
    tcase_add_loop_test(tests, links_are_the_nearest_neighbours, 0, 12);
    tcase_add_loop_test(tests, labels_spread_up_to_the_weakest_edge, 0, 8);
    tcase_add_test(tests, the_tree_joins_classes_last_and_shallow_valleys_first);
    suite_add_tcase(suite, tests);
    return suite;
}
