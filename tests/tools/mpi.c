/* semimix-mpi, on this machine only: shared memory and the loopback interface. */
#include "tools/blobs.h"

#include <math.h>
#include <stdlib.h>

#define MPIRUN_PREFIX "timeout 200 ${MPIRUN:-mpirun} -n "

static void restrict_mpi_to_localhost(void)
{
    static const char *const settings[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
        {"OMPI_MCA_mpi_yield_when_idle", "1"},
        {"OMPI_MCA_plm", "isolated"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], 1);
    /* Open MPI does not free all that it allocates. */
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
}

static double update_max_error(const double *a, const double *b, size_t count, double max_error)
{
    for (size_t i = 0; i < count; i++) {
        const double relative_error = fabs(a[i] - b[i]) / fmax(1, fabs(b[i]));
        max_error =
            relative_error > max_error || isnan(relative_error) ? relative_error : max_error;
    }
    return max_error;
}

static void assert_models_match(double tolerance)
{
    smx_model *serial = load_model("one.json"), *parallel = load_model("many.json");
    ck_assert(serial->family == parallel->family && serial->components == parallel->components &&
              serial->classes == parallel->classes && serial->fit.rows == parallel->fit.rows &&
              serial->fit.labelled_rows == parallel->fit.labelled_rows);
    for (size_t c = 0; c < serial->classes; c++)
        ck_assert_str_eq(serial->class_names[c], parallel->class_names[c]);
    const size_t cells = serial->components * serial->features;
    double max_error = update_max_error(serial->weights, parallel->weights, serial->components, 0);
    max_error = update_max_error(serial->means, parallel->means, cells, max_error);
    max_error = update_max_error(
        serial->covariances, parallel->covariances,
        smx_family_is_diagonal(serial->family) ? cells : cells * serial->features, max_error);
    max_error =
        update_max_error(&serial->fit.log_likelihood, &parallel->fit.log_likelihood, 1, max_error);
    ck_assert_double_lt(max_error, tolerance);
    smx_model_free(serial);
    smx_model_free(parallel);
}

static const char *const commands[] = {"cluster", "semi", "train"};

START_TEST(ranks_match_one_process_from_the_same_start)
{
    const char *const fit = "t.csv --label class --init start.json --tol 0 --max-iter 15";
    OUTPUT("sed '2~3s/[a-z]*$//; 5~20s/^[^,]*//' \"$DATA\"/iris.csv >t.csv\n"
           "semimix %s t.csv --label class %s --max-iter 1 -o start.json\n"
           "semimix %s %s -o one.json",
           commands[_i], _i ? "" : "-k 3 --covariance full", commands[_i], fit);
    for (int ranks = _i ? 4 : 1; ranks <= 4; ranks *= 2) {
        OUTPUT(MPIRUN_PREFIX "%d semimix-mpi %s %s -o many.json", ranks, commands[_i], fit);
        assert_models_match(1e-9);
    }
}
END_TEST

/* One rank has only class c, one has no labels, and one has no rows. */
START_TEST(default_searches_agree_for_any_partition_of_the_rows)
{
    const char *const fit = "1.csv 2.csv 3.csv 4.csv --label class";
    make_blobs("blobs.csv", 400);
    OUTPUT("head -n 61 blobs.csv | grep -v '[ab]$' >1.csv\n"
           "sed '2,61d; s/[abc]$//' blobs.csv >2.csv\n"
           "head -n 1 blobs.csv >3.csv\n"
           "head -n 61 blobs.csv | grep -v 'c$' >4.csv");
    const char *serial_output =
        OUTPUT("semimix %s %s -o one.json --predictions one.csv", commands[_i], fit);
    ck_assert_str_eq(serial_output,
                     OUTPUT(MPIRUN_PREFIX "4 semimix-mpi %s %s -o many.json --predictions many.csv",
                            commands[_i], fit));
    assert_models_match(1e-6);
    ck_assert_str_eq(OUTPUT("cut -d, -f1 one.csv"), OUTPUT("cut -d, -f1 many.csv"));
}
END_TEST

START_TEST(ranks_build_the_same_neighbour_graph)
{
    const char *const fit = "t.csv --label class --graph always";
    OUTPUT("sed '2~25!s/,[a-z]*$/,/; 1s/$/class/' \"$DATA\"/iris.csv >t.csv");
    OUTPUT(MPIRUN_PREFIX "3 semimix-mpi %s %s -o many.json", commands[_i], fit);
    OUTPUT("semimix %s %s -o one.json", commands[_i], fit);
    assert_models_match(1e-9);
}
END_TEST

START_TEST(a_bad_file_on_one_rank_fails_every_rank)
{
    make_blobs("good.csv", 100);
    OUTPUT("sed '50s/,/oops,/' good.csv >bad.csv");
    const command_result result =
        run_script(MPIRUN_PREFIX "2 semimix-mpi cluster good.csv bad.csv -o m.json");
    ck_assert_int_eq(result.status, 1);
    const char *message = strstr(result.err, "semimix-mpi cluster: bad.csv");
    ck_assert_msg(message && !strstr(message + 1, "semimix-mpi cluster:"), "%.2000s", result.err);
    ASSERT_CONTAINS(message, "50");
    ASSERT_FAILS(1, "cannot write no/m.json",
                 MPIRUN_PREFIX "2 semimix-mpi cluster good.csv -o no/m.json");
    ASSERT_FAILS(2, "no command 'predict'", MPIRUN_PREFIX "2 semimix-mpi predict");
}
END_TEST

START_TEST(a_signal_to_one_rank_leaves_a_resumable_model)
{
    const char *const signals[] = {"KILL", "TERM"}, *const saved[] = {"c.json", "m.json.partial"};
    make_blobs("blobs.csv", 500);
    const command_result result = run_script(
        MPIRUN_PREFIX "2 sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec semimix-mpi cluster "
                      "blobs.csv -k 3 --covariance full " NON_TERMINATING_OPTIONS
                      " --checkpoint c.json -o m.json' &\n" WAIT_FOR_FILE(
                          "c.json") "kill -%s $(cat pid1); wait $!",
        signals[_i]);
    ck_assert_int_gt(result.status, 128);
    OUTPUT("! test -e m.json");
    ASSERT_CONTAINS(
        OUTPUT(MPIRUN_PREFIX "2 semimix-mpi cluster blobs.csv --label class --init %s", saved[_i]),
        "adjusted Rand index 1.000");
}
END_TEST

START_TEST(ranks_describe_and_resample_the_clusters_together)
{
    make_blobs("blobs.csv", 600);
    const char *const arguments =
        "cluster blobs.csv --label class -k 3 --covariance full --bootstrap 3";
    const char *parallel = OUTPUT(MPIRUN_PREFIX "2 semimix-mpi %s", arguments),
               *serial = OUTPUT("semimix %s", arguments);
    const char *tables = strstr(serial, "cluster  rows");
    ck_assert_int_eq(strncmp(strstr(parallel, "cluster  rows"), tables,
                             (size_t)(strstr(serial, "Stability") - tables)),
                     0);
    ck_assert_double_gt(parse_number_after(strstr(parallel, "Stability"), "\n1 "), 0.99);
}
END_TEST

START_TEST(ranks_learn_the_same_encoding)
{
    const char *fit =
        (const char *[]){"train t.csv --label class --dimensions 4",
                         "cluster t.csv --ignore class --categories Sex,Embarked -k 3"}[_i];
    OUTPUT("cp \"$DATA\"/titanic.csv t.csv; semimix %s -o one.json", fit);
    OUTPUT(MPIRUN_PREFIX "3 semimix-mpi %s -o many.json", fit);
    ASSERT_CONTAINS(read_file("many.json"), "asinh");
    assert_models_match(1e-4);
}
END_TEST

Suite *test_suite(void)
{
    restrict_mpi_to_localhost();
    Suite *suite = suite_create("mpi");
    TCase *tests = add_command_case(suite, "mpi");
    tcase_add_loop_test(tests, ranks_match_one_process_from_the_same_start, 0, 3);
    tcase_add_loop_test(tests, default_searches_agree_for_any_partition_of_the_rows, 0, 3);
    tcase_add_loop_test(tests, ranks_build_the_same_neighbour_graph, 0, 2);
    tcase_add_test(tests, a_bad_file_on_one_rank_fails_every_rank);
    tcase_add_loop_test(tests, a_signal_to_one_rank_leaves_a_resumable_model, 0, 2);
    tcase_add_test(tests, ranks_describe_and_resample_the_clusters_together);
    tcase_add_loop_test(tests, ranks_learn_the_same_encoding, 0, 2);
    return suite;
}
