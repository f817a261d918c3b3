/* Checks on output paths, any of which may be NULL. */
#ifndef TOOLS_PATHS_H
#define TOOLS_PATHS_H

#include "common/command.h"

/* The name of an input in messages: its path, or "standard input" for "-". */
const char *get_input_name(const char *path);

/* Whether the path is "-" or another name for where standard output goes. */
bool is_standard_output(const char *path);

/* Whether one output would replace the other, or be mixed with it. Neither need exist yet. */
bool is_same_output(const char *first, const char *second);

/* Fails with SMX_BAD_ARGUMENT if writing `output` would replace one of `inputs`, under any name.
 * Any of the paths may be NULL or "-". */
smx_status check_no_overwrite(const char *output, const char *const *inputs, size_t input_count,
                              smx_error *error);

/* Fails if --json was given, and the path is standard output too. */
smx_status check_json_output(bool json, const char *path, smx_error *error);

/* Fails as opening the output would, but creates and changes no file. */
smx_status check_writable(const char *path, smx_error *error);

#endif
