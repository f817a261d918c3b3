#include "plot/canvas.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <semimix/output.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t MAX_LEGEND_ENTRIES = 30;

static const struct {
    const char *extension;
    const char *terminal;
} formats[] = {
    {".png", "pngcairo size 1200,800 fontscale 1.3 linewidth 1.3 pointscale 1.3"},
    {".svg", "svg size 900,600 background 'white'"},
    {".pdf", "pdfcairo size 9in,6in fontscale 0.65 linewidth 1.5"},
};

/* Okabe and Ito's colours, then Tol's, which stay distinct to colour-blind readers. */
static const char *const colours[] = {"0072B2", "E69F00", "009E73", "CC79A7", "56B4E9",
                                      "D55E00", "332288", "999933", "882255", "777777"};

/* gnuplot's filled point types. Subtracting 1 gives the unfilled type. */
static const int point_types[] = {7, 9, 5, 13, 11, 15};

static smx_status set_terminal(plot_canvas *canvas, smx_error *error)
{
    if (!canvas->path) {
        struct winsize size = {};
        if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 40 || size.ws_row < 16)
            size = (struct winsize){.ws_col = 100, .ws_row = 32};
        fprintf(canvas->script, "set terminal dumb noenhanced size %d,%d\n", size.ws_col - 1,
                size.ws_row - 2);
        canvas_add_command(
            canvas, "set tics scale 0; set tmargin 3; set title offset 0,1; set errorbars small");
        return SMX_OK;
    }
    const char *extension = strrchr(canvas->path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0) {
            fprintf(canvas->script, "set terminal %s noenhanced font 'sans,12'\n",
                    formats[i].terminal);
            canvas_add_command(canvas,
                               "set grid linetype 1 linecolor '#E8E8E8'; set tics out scale 0.5");
            return SMX_OK;
        }
    return FAIL(error, SMX_BAD_ARGUMENT, "-o %s: the name must end in .png, .svg or .pdf",
                canvas->path);
}

smx_status canvas_open(plot_canvas *canvas, const char *path, smx_error *error)
{
    *canvas = (plot_canvas){.path = path, .script = tmpfile()};
    canvas->clauses = open_memstream(&canvas->clause_text, &canvas->clause_size);
    if (!canvas->script || !canvas->clauses)
        return FAIL(error, SMX_IO_ERROR, "cannot make a temporary file: %s", strerror(errno));
    canvas_add_command(canvas, "set encoding utf8");
    TRY(set_terminal(canvas, error));
    canvas_add_command(canvas, "set border 3; set tics nomirror; set format '%%.10g'");
    canvas_add_command(canvas, "set key outside right top Left reverse samplen 2 spacing 1.2");
    return SMX_OK;
}

void canvas_add_command(plot_canvas *canvas, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(canvas->script, format, arguments);
    va_end(arguments);
    fputc('\n', canvas->script);
}

/* Writes all punctuation as octal escapes, so that gnuplot's scanner meets no quote, backtick or
 * macro. Single quotes would not do, as it misreads a string that starts with one. */
static void put_quoted(FILE *stream, const char *text)
{
    char printable[1024];
    fputc('"', stream);
    for (text = smx_printable(text, printable, sizeof printable); *text; text++) {
        if (ispunct((unsigned char)*text))
            fprintf(stream, "\\%04o", (unsigned)*text);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
}

static void set_text(plot_canvas *canvas, const char *setting, const char *text)
{
    fprintf(canvas->script, "set %s ", setting);
    put_quoted(canvas->script, text);
    fputc('\n', canvas->script);
}

void canvas_set_title(plot_canvas *canvas, const char *title)
{
    set_text(canvas, canvas->is_multiplot ? "multiplot title" : "title",
             canvas->title ? canvas->title : title);
}

void canvas_set_axis_labels(plot_canvas *canvas, const char *x_label, const char *y_label)
{
    set_text(canvas, "xlabel", x_label);
    set_text(canvas, canvas->path ? "ylabel" : "label 1 at graph 0,1 offset 0,1", y_label);
}

void canvas_add_tick(plot_canvas *canvas, char axis, const char *text, double position)
{
    /* gnuplot reads a tick's text as a format. */
    char format[512];
    size_t length = 0;
    text = SMX_PRINTABLE(text);
    for (; *text; text++) {
        format[length++] = *text;
        if (*text == '%')
            format[length++] = '%';
    }
    format[length] = '\0';
    fprintf(canvas->script, "set %ctics add (", axis);
    put_quoted(canvas->script, format);
    fprintf(canvas->script, " %.17g)\n", position);
}

void canvas_add_label(plot_canvas *canvas, const char *text, size_t colour_index, double x,
                      double height, const char *alignment)
{
    fputs("set label ", canvas->script);
    put_quoted(canvas->script, text);
    canvas_add_command(canvas, " at first %.17g, graph %g %s front textcolor '#%s'", x, height,
                       alignment, colours[colour_index % COUNT_OF(colours)]);
}

void canvas_break_line(plot_canvas *canvas)
{
    canvas->break_pending = true;
}

void canvas_add_point(plot_canvas *canvas, double x, double y, double extent)
{
    if (canvas->break_pending && canvas->point_count > 0)
        fputc('\n', canvas->script);
    canvas->break_pending = false;
    if (canvas->point_count++ == 0)
        fprintf(canvas->script, "$series%zu << END\n", canvas->series_count);
    fprintf(canvas->script, "%.17g %.17g %.17g\n", x, y, extent);
}

static bool is_outlined(plot_style style)
{
    return style == STYLE_OUTLINED_POINT || style == STYLE_LARGE_POINT;
}

static void put_image_style(FILE *stream, plot_style style, size_t colour_index)
{
    static const char *const styles[] = {
        [STYLE_POINT] = "points pointsize 0.85",
        [STYLE_SMALL_POINT] = "points pointsize 0.5",
        [STYLE_OUTLINED_POINT] = "points pointsize 1.1",
        [STYLE_TINY_POINT] = "points pointsize 0.25",
        [STYLE_LARGE_POINT] = "points pointsize 1.8",
        [STYLE_RING] = "points pointsize 3 linewidth 1.5",
        [STYLE_LINE] = "lines linewidth 2.5",
        [STYLE_THIN_LINE] = "lines linewidth 0.8",
        [STYLE_LINE_POINTS] = "linespoints linewidth 1.5 pointsize 0.9",
        [STYLE_ERROR_BARS] = "yerrorlines linewidth 1.5",
        [STYLE_BAR] = "boxes fillstyle solid 0.15 noborder",
    };
    const bool neutral = colour_index == NEUTRAL_COLOUR;
    fprintf(stream, "%s linecolor '#%s'", styles[style],
            neutral ? "000000" : colours[colour_index % COUNT_OF(colours)]);
    if (style != STYLE_LINE && style != STYLE_THIN_LINE && style != STYLE_BAR)
        fprintf(stream, " pointtype %d",
                neutral ? 6 : point_types[colour_index % COUNT_OF(point_types)]);
}

/* A terminal has letters in place of colours, and capitals for labelled rows. */
static void put_text_style(FILE *stream, plot_style style, size_t colour_index)
{
    const int letter = (is_outlined(style) ? 'A' : 'a') +
                       (int)(colour_index == NEUTRAL_COLOUR ? 0 : colour_index % 26);
    if (style == STYLE_BAR)
        fputs("boxes linetype -1", stream);
    else if (style == STYLE_LINE || style == STYLE_THIN_LINE)
        fprintf(stream, "lines linetype %d", colour_index == NEUTRAL_COLOUR);
    else if (style == STYLE_LINE_POINTS || style == STYLE_ERROR_BARS)
        fprintf(stream, "%s linetype 0 pointtype '%c'",
                style == STYLE_LINE_POINTS ? "linespoints" : "yerrorlines", letter);
    else
        fprintf(stream, "points pointtype '%c'", style == STYLE_RING ? '@' : letter);
}

static void end_clause(plot_canvas *canvas, plot_style style, size_t colour_index, const char *name)
{
    fputs(" with ", canvas->clauses);
    (canvas->path ? put_image_style : put_text_style)(canvas->clauses, style, colour_index);
    fputs(" title ", canvas->clauses);
    put_quoted(canvas->clauses, name ? name : "");
    fputs(", ", canvas->clauses);
}

void canvas_end_series(plot_canvas *canvas, plot_style style, size_t colour_index, const char *name)
{
    if (canvas->point_count == 0)
        return;
    fputs("END\n", canvas->script);
    fprintf(canvas->clauses, "$series%zu using 1:2%s", canvas->series_count,
            style == STYLE_ERROR_BARS || style == STYLE_BAR ? ":3" : "");
    end_clause(canvas, style, colour_index, name);
    if (is_outlined(style) && canvas->path)
        fprintf(canvas->clauses,
                "$series%zu with points pointsize %g linecolor 'black' pointtype %d "
                "notitle, ",
                canvas->series_count, style == STYLE_LARGE_POINT ? 1.8 : 1.1,
                point_types[colour_index % COUNT_OF(point_types)] - 1);
    canvas->series_count++;
    canvas->point_count = 0;
}

void canvas_add_legend_entry(plot_canvas *canvas, plot_style style, size_t colour_index,
                             const char *name)
{
    fputs("keyentry", canvas->clauses);
    end_clause(canvas, style, colour_index, name);
}

void canvas_add_class_legend_entry(plot_canvas *canvas, plot_style style, size_t colour_index,
                                   const char *name, bool is_cluster)
{
    char numbered[64];
    if (!name[strspn(name, "0123456789")] && strlen(name) < 10) {
        snprintf(numbered, sizeof numbered, "%s %s", is_cluster ? "cluster" : "class", name);
        name = numbered;
    }
    if (colour_index < MAX_LEGEND_ENTRIES)
        canvas_add_legend_entry(canvas, style, colour_index, name);
}

void canvas_end_panel(plot_canvas *canvas)
{
    if (fflush(canvas->clauses) != 0 || canvas->clause_size == canvas->emitted_clause_bytes)
        return;
    fprintf(canvas->script, "plot %.*s\n",
            (int)(canvas->clause_size - canvas->emitted_clause_bytes - strlen(", ")),
            canvas->clause_text + canvas->emitted_clause_bytes);
    canvas->emitted_clause_bytes = canvas->clause_size;
}

/* Starts gnuplot, with no shell and no start-up file. Returns 0 or an errno. */
static int start_gnuplot(int script, int image, pid_t *child)
{
    char *const arguments[] = {"gnuplot", "--default-settings", "/dev/stdin", nullptr};
    unsetenv("GNUTERM"); /* gnuplot reads it at start-up, before the script sets a terminal */
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, script, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, image, STDOUT_FILENO);
    const int error_number =
        posix_spawnp(child, arguments[0], &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error_number;
}

/* The image is piped through this process, because gnuplot does not report a failed write. */
static smx_status run_gnuplot(FILE *script, FILE *image, smx_error *error)
{
    int pipe_descriptors[2], wait_status;
    pid_t child;
    if (pipe2(pipe_descriptors, O_CLOEXEC) != 0)
        return FAIL(error, SMX_IO_ERROR, "cannot run gnuplot: %s", strerror(errno));
    const int error_number = start_gnuplot(fileno(script), pipe_descriptors[1], &child);
    close(pipe_descriptors[1]);
    char bytes[BUFSIZ];
    ssize_t count;
    while ((count = read(pipe_descriptors[0], bytes, sizeof bytes)) > 0)
        fwrite(bytes, 1, (size_t)count, image);
    close(pipe_descriptors[0]);

    if (error_number)
        return FAIL(error, SMX_IO_ERROR,
                    "cannot run gnuplot: %s; on Debian or Ubuntu, apt install gnuplot-nox",
                    strerror(error_number));
    if (waitpid(child, &wait_status, 0) != child || wait_status != 0 || count < 0)
        return FAIL(error, SMX_IO_ERROR,
                    "gnuplot could not draw the plot; its own message, if any, is above");
    return SMX_OK;
}

static smx_status render_plot(plot_canvas *canvas, smx_error *error)
{
    if (canvas->series_count == 0)
        return FAIL(error, SMX_BAD_DATA, "there is nothing to draw: no row has a value");
    canvas_end_panel(canvas);
    if (ferror(canvas->clauses))
        return OUT_OF_MEMORY(error);
    if (canvas->is_multiplot)
        canvas_add_command(canvas, "unset multiplot");
    if (fseek(canvas->script, 0, SEEK_SET) != 0 || ferror(canvas->script))
        return FAIL(error, SMX_IO_ERROR, "cannot write a temporary file: %s", strerror(errno));

    smx_output *output;
    TRY(smx_output_open(canvas->path, &output, error));
    const smx_status status = run_gnuplot(canvas->script, smx_output_stream(output), error);
    return smx_output_close(output, status, error);
}

smx_status canvas_close(plot_canvas *canvas, smx_status status, smx_error *error)
{
    if (status == SMX_OK)
        status = render_plot(canvas, error);
    if (canvas->script)
        fclose(canvas->script);
    if (canvas->clauses)
        fclose(canvas->clauses);
    free(canvas->clause_text);
    return status;
}
