/* Canonical keys for comparing the names of classes and levels. */
#ifndef SMX_BASE_LABEL_H
#define SMX_BASE_LABEL_H

#include "base/text.h"

/* Returns the canonical form of a label, without enclosing single quotes. Numbers are reformatted,
 * so that 1 and 1.0 are equal, unless they may be identifiers such as 007 or 1.10. With
 * `is_lenient`, case, Unicode compatibility forms and identifiers are normalised too. If allocation
 * fails, returns "" and records the failure in `pool`. */
const char *smx_make_label_key(smx_pool *pool, smx_span text, bool is_lenient);

#endif
