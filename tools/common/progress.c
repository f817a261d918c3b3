#include "common/progress.h"

#include <stdarg.h>
#include <time.h>
#include <unistd.h>

static const double INITIAL_DELAY_SECONDS = 0.5, REFRESH_INTERVAL_SECONDS = 0.1;

static double next_refresh;
static bool is_visible;

double get_monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void show_progress(const char *format, ...)
{
    const double now = get_monotonic_seconds();
    if (next_refresh == 0)
        next_refresh = now + INITIAL_DELAY_SECONDS;
    if (now < next_refresh || !isatty(STDERR_FILENO))
        return;
    next_refresh = now + REFRESH_INTERVAL_SECONDS;
    is_visible = true;
    char line[80];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%s\033[K", line);
}

void clear_progress(void)
{
    if (is_visible)
        fputs("\r\033[K", stderr);
    is_visible = false;
}
