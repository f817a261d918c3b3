/* Resource limits from Linux control groups, as set by a container or a batch scheduler. */
#ifndef SMX_BASE_CGROUP_H
#define SMX_BASE_CGROUP_H

#include <stddef.h>

/* Both functions return SIZE_MAX if there is no limit. `root` is the directory that contains proc/
 * and sys/, and is "" outside the tests. A fractional CPU quota is rounded up. */
size_t smx_cgroup_read_memory_limit(const char *root);
size_t smx_cgroup_read_processor_limit(const char *root);

#endif
