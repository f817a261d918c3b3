/* Helpers for the libFuzzer targets. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <semimix/semimix.h>

/* The entry point, which each target defines. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Writes `prefix` and then `bytes` to an in-memory file. Returns its path, which the next call
 * reuses. */
const char *write_memory_file(const char *prefix, const uint8_t *bytes, size_t size);

/* Loads or streams `path` with the options that `option_index` selects. Aborts if the in-memory and
 * on-disk tables differ, or if an error message is not printable. */
void read_with_options(const char *path, unsigned option_index);

#endif
