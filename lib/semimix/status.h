/* Error reporting, and queries of the machine's resources. */
#ifndef SEMIMIX_STATUS_H
#define SEMIMIX_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only declarations between these two macros are exported from the shared library. */
#ifdef __cplusplus
#define SMX_BEGIN_DECLS                                                                            \
    _Pragma("GCC visibility push(default)") extern "C"                                             \
    {
#define SMX_END_DECLS                                                                              \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define SMX_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define SMX_END_DECLS _Pragma("GCC visibility pop")
#endif

/* With SMX_CHECK_STATUS defined, as it is for the library itself, C23 and C++ compilers warn of any
 * status that is ignored. */
#ifdef SMX_CHECK_STATUS
#define SMX_NODISCARD [[nodiscard]]
#else
#define SMX_NODISCARD
#endif

SMX_BEGIN_DECLS

typedef enum SMX_NODISCARD smx_status {
    SMX_OK = 0,
    SMX_BAD_ARGUMENT, /* an option or argument is invalid */
    SMX_BAD_DATA,     /* the rows or a file's contents cannot be used */
    SMX_DEGENERATE,   /* a covariance is singular, or no candidate could be fitted */
    SMX_NO_MEMORY,
    SMX_IO_ERROR,
    SMX_CANCELLED /* the progress callback requested cancellation */
} smx_status;

/* Receives the error message when a call fails. Every call accepts NULL instead. A setting that
 * would fix the failure is named by its field, as in `columns` or `header=yes`. */
typedef struct smx_error {
    char message[1024];
    /* The settings' byte ranges in `message`, including backticks. A length of 0 ends the list. */
    struct {
        uint16_t start;
        uint16_t length;
    } settings[8];
} smx_error;

/* Formats the field `name` into `text` in a front end's syntax, with `value` unless that is NULL.
 * An smx_choice has the values "yes" and "no". */
typedef void smx_setting_speller(const char *name, const char *value, char *text, size_t size);

/* Reformats the settings in `error->message` with `spell`, and clears `error->settings`. Text from
 * files and users is never changed. */
void smx_error_spell(smx_error *error, smx_setting_speller *spell);

/* The library's version, such as "0.3.0". */
const char *smx_version(void);

/* The instruction set in use: "avx512", "avx2" or "baseline". It is the widest that the processor
 * has, unless the environment variable SEMIMIX_ISA names a narrower one. */
const char *smx_instruction_set(void);

/* The bytes that this process may use: the minimum of physical memory, the cgroup limit and
 * RLIMIT_AS. */
size_t smx_memory_limit(void);

/* The thread count that `threads` = 0 selects: the processors in this process's affinity mask,
 * within its cgroup quota. The environment variable OMP_NUM_THREADS overrides it. */
size_t smx_thread_limit(void);

SMX_END_DECLS

#endif
