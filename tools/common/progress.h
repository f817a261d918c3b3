/* The progress line of a long-running command. */
#ifndef TOOLS_PROGRESS_H
#define TOOLS_PROGRESS_H

#include "common/command.h"

/* Reads CLOCK_MONOTONIC. */
double get_monotonic_seconds(void);

/* Overwrites the progress line if standard error is a terminal. Updates start after half a second
 * and are rate-limited, so frequent calls are cheap. */
void show_progress(const char *format, ...) PRINTF_LIKE(1);

/* Erases the progress line. */
void clear_progress(void);

#endif
