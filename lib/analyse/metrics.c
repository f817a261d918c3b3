#include "base/interval.h"
#include "base/result.h"

#include <float.h>

#include <math.h>
#include <semimix/metrics.h>

smx_status smx_tally_alloc(size_t true_classes, size_t predicted_classes, smx_tally **tally,
                           smx_error *error)
{
    SMX_REQUIRE_RESULT(error, tally);
    if (true_classes == 0 || predicted_classes == 0)
        return SMX_FAIL(
            error, SMX_BAD_ARGUMENT,
            "`true_classes` is %zu and `predicted_classes` is %zu; expected at least 1 of each",
            true_classes, predicted_classes);

    smx_tally *created = smx_result_alloc(sizeof *created, error);
    if (!created)
        return SMX_NO_MEMORY;
    smx_pool *pool = smx_result_pool(created);
    *created = (smx_tally){
        .true_classes = true_classes,
        .predicted_classes = predicted_classes,
        .counts = SMX_ALLOCATE(pool, size_t, smx_multiply_sizes(true_classes, predicted_classes)),
        .true_rows = SMX_ALLOCATE(pool, size_t, true_classes),
        .predicted_rows = SMX_ALLOCATE(pool, size_t, predicted_classes),
    };
    const smx_status status = SMX_POOL_STATUS(pool, error);
    if (status == SMX_OK)
        *tally = created;
    else
        smx_tally_free(created);
    return status;
}

void smx_tally_free(smx_tally *tally)
{
    smx_result_free(tally);
}

static void add_row(smx_tally *tally, size_t actual, const double *posterior)
{
    size_t predicted = 0;
    double others_squared = 0;
    for (size_t c = 0; c < tally->predicted_classes; c++) {
        if (posterior[c] > posterior[predicted])
            predicted = c;
        if (c != actual)
            others_squared += posterior[c] * posterior[c];
    }
    const double p = actual < tally->predicted_classes ? posterior[actual] : 0;
    tally->rows++;
    tally->counts[actual * tally->predicted_classes + predicted]++;
    tally->true_rows[actual]++;
    tally->predicted_rows[predicted]++;
    tally->log_loss_sum -= log(fmax(p, DBL_EPSILON));
    tally->brier_sum += others_squared + (1 - p) * (1 - p);
}

void smx_tally_add(smx_tally *tally, const int *truth, const gsl_matrix *posteriors)
{
    for (size_t i = 0; i < posteriors->size1; i++)
        if (truth[i] >= 0 && (size_t)truth[i] < tally->true_classes)
            add_row(tally, (size_t)truth[i], posteriors->data + i * posteriors->tda);
}

static double count_correct(const smx_tally *tally, size_t c)
{
    const bool in_both = c < tally->true_classes && c < tally->predicted_classes;
    return in_both ? (double)tally->counts[c * tally->predicted_classes + c] : 0;
}

double smx_tally_precision(const smx_tally *tally, size_t class_index)
{
    const size_t rows =
        class_index < tally->predicted_classes ? tally->predicted_rows[class_index] : 0;
    return rows ? count_correct(tally, class_index) / (double)rows : NAN;
}

double smx_tally_recall(const smx_tally *tally, size_t class_index)
{
    const size_t rows = class_index < tally->true_classes ? tally->true_rows[class_index] : 0;
    return rows ? count_correct(tally, class_index) / (double)rows : NAN;
}

double smx_tally_f1(const smx_tally *tally, size_t class_index)
{
    const size_t rows =
        (class_index < tally->true_classes ? tally->true_rows[class_index] : 0) +
        (class_index < tally->predicted_classes ? tally->predicted_rows[class_index] : 0);
    return rows ? 2 * count_correct(tally, class_index) / (double)rows : NAN;
}

static void score_classes(const smx_tally *tally, smx_scores *scores)
{
    double correct_count = 0, recalls = 0, present_class_count = 0;
    for (size_t c = 0; c < tally->true_classes; c++)
        if (tally->true_rows[c]) {
            correct_count += count_correct(tally, c);
            recalls += smx_tally_recall(tally, c);
            present_class_count++;
        }
    const double n = (double)tally->rows, error_count = n - correct_count;
    scores->error = error_count / n;
    smx_compute_wilson_interval(error_count, n, &scores->error_lower, &scores->error_upper);
    scores->balanced_accuracy = recalls / present_class_count;
}

/* The statistics of one partition of the rows that ARI and NMI need. */
typedef struct partition {
    double pairs; /* pairs of rows in the same part */
    double entropy;
} partition;

static partition summarise_partition(const size_t *sizes, size_t part_count, size_t rows)
{
    partition result = {0, 0};
    for (size_t i = 0; i < part_count; i++)
        if (sizes[i]) {
            const double size = (double)sizes[i], fraction = size / (double)rows;
            result.pairs += size * (size - 1) / 2;
            result.entropy -= fraction * log(fraction);
        }
    return result;
}

static void score_partitions(const smx_tally *tally, smx_scores *scores)
{
    const size_t rows = tally->rows, cells = tally->true_classes * tally->predicted_classes;
    const partition actual = summarise_partition(tally->true_rows, tally->true_classes, rows);
    const partition predicted =
        summarise_partition(tally->predicted_rows, tally->predicted_classes, rows);
    const partition joint = summarise_partition(tally->counts, cells, rows);

    /* Equal partitions can make both ratios 0/0. */
    if (joint.pairs == actual.pairs && joint.pairs == predicted.pairs) {
        scores->adjusted_rand = scores->mutual_information = 1;
        return;
    }
    const double expected_pairs =
        actual.pairs * predicted.pairs / summarise_partition(&rows, 1, rows).pairs;
    const double entropies = actual.entropy + predicted.entropy;
    scores->adjusted_rand =
        (joint.pairs - expected_pairs) / ((actual.pairs + predicted.pairs) / 2 - expected_pairs);
    scores->mutual_information = fmax(0, 2 * (entropies - joint.entropy) / entropies);
}

smx_scores smx_tally_scores(const smx_tally *tally)
{
    smx_scores scores = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (tally->rows) {
        scores.log_loss = tally->log_loss_sum / (double)tally->rows;
        scores.brier = tally->brier_sum / (double)tally->rows;
        score_classes(tally, &scores);
        score_partitions(tally, &scores);
    }
    return scores;
}
