/* A classifier's reliability diagram and ROC curves. */
#include "plot/plot.h"

#include <math.h>

constexpr double MIN_CURVE_STEP = 0.0005; /* shorter segments are under a pixel */

static void draw_unit_square(plot_canvas *canvas, const char *diagonal)
{
    canvas_add_command(
        canvas, "set xrange [-0.01:1.01]; set yrange [-0.01:1.01]; set xtics 0.1; set ytics 0.1");
    if (canvas->path)
        canvas_add_command(canvas, "set size square");
    canvas_add_point(canvas, 0, 0, 0);
    canvas_add_point(canvas, 1, 1, 0);
    canvas_end_series(canvas, STYLE_THIN_LINE, NEUTRAL_COLOUR, diagonal);
}

static smx_status check_classifier(const model_job *job, smx_error *error)
{
    if (smx_model_has_clusters(job->model))
        return FAIL(error, SMX_BAD_DATA,
                    "%s has clusters, which cannot be compared with labels; fit the model with "
                    "'semimix train' "
                    "or 'semimix semi'",
                    job->paths[0]);
    if (!job->table->data.classes)
        return FAIL(error, SMX_BAD_DATA, "%s: no row has a label; check --label", job->paths[1]);
    return check_labels(job, error);
}

/* The half-width of the 95% interval of a bin's accuracy, if the model is calibrated. */
static double compute_binomial_margin(const smx_reliability_bin *bin)
{
    return 1.96 * sqrt(fmax(0, bin->probability * (1 - bin->probability)) / (double)bin->rows);
}

smx_status draw_reliability(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    const model_job *job = request->job;
    smx_evaluation *result;
    TRY(check_classifier(job, error));
    TRY(smx_evaluate(job->model, &job->table->data, &job->analysis_options, &result, error));
    char title[128];
    snprintf(title, sizeof title, "Reliability on %zu rows: calibration error %.1f%%",
             result->tally->rows, 100 * result->calibration_error);
    canvas_set_title(canvas, title);
    canvas_set_axis_labels(canvas, "Probability of the predicted class", "Share");

    const smx_reliability_bin *bins = result->reliability;
    for (size_t b = 0; b < SMX_RELIABILITY_BINS; b++)
        if (bins[b].rows)
            canvas_add_point(canvas, ((double)b + 0.5) / SMX_RELIABILITY_BINS,
                             (double)bins[b].rows / (double)result->tally->rows,
                             0.94 / SMX_RELIABILITY_BINS);
    canvas_end_series(canvas, STYLE_BAR, NEUTRAL_COLOUR, "of all rows");
    draw_unit_square(canvas, "accuracy if calibrated");
    for (size_t b = 0; b < SMX_RELIABILITY_BINS; b++)
        if (bins[b].rows)
            canvas_add_point(canvas, bins[b].probability, bins[b].accuracy,
                             compute_binomial_margin(&bins[b]));
    canvas_end_series(canvas, STYLE_ERROR_BARS, 0, "accuracy, ± 95% margin");
    smx_evaluation_free(result);
    return SMX_OK;
}

static void draw_curve(plot_canvas *canvas, const smx_roc_curve *curve, size_t colour_index,
                       const char *name)
{
    double last_position = -1;
    for (size_t i = 0; i < curve->count; i++) {
        const smx_roc_point p = curve->points[i];
        if (p.false_rate + p.true_rate < last_position + MIN_CURVE_STEP && i + 1 < curve->count)
            continue;
        last_position = p.false_rate + p.true_rate;
        canvas_add_point(canvas, p.false_rate, p.true_rate, 0);
    }
    const plot_style style = canvas->path ? STYLE_LINE : STYLE_LINE_POINTS;
    char entry[300];
    snprintf(entry, sizeof entry, "%s (AUC %.3f)", SMX_PRINTABLE(name), curve->area);
    canvas_end_series(canvas, style, colour_index, nullptr);
    canvas_add_class_legend_entry(canvas, style, colour_index, entry, false);
}

smx_status draw_roc(plot_canvas *canvas, const plot_request *request, smx_error *error)
{
    const model_job *job = request->job;
    smx_roc *roc;
    TRY(check_classifier(job, error));
    if (job->table->data.classes < 2)
        return FAIL(
            error, SMX_BAD_DATA,
            "%s: a ROC curve needs rows of two classes, but the labels have %zu; check --label",
            job->paths[1], job->table->data.classes);
    TRY(smx_measure_roc(job->model, &job->table->data, &job->analysis_options, &roc, error));
    canvas_set_title(canvas, "ROC curve of each class against the rest");
    canvas_set_axis_labels(canvas, "False positive rate", "True positive rate");
    draw_unit_square(canvas, "chance");
    for (size_t class_index = 0; class_index < job->model->classes; class_index++)
        if (roc->curves[class_index].count)
            draw_curve(canvas, &roc->curves[class_index], class_index,
                       job->model->class_names[class_index]);
    smx_roc_free(roc);
    return SMX_OK;
}
