/* What a column's name says about its contents. */
#ifndef SMX_IO_SNIFF_COLUMN_NAMES_H
#define SMX_IO_SNIFF_COLUMN_NAMES_H

#include "base/text.h"

/* The shortest phone numbers have this many digits. */
constexpr size_t SMX_MIN_CODE_DIGITS = 7;

/* Whether one of the NULL-terminated `words` is a word of `name`, other than after "per" or "to",
 * as in visits_per_day or sales_to_date. */
bool smx_name_has_word(const char *name, const char *const *words);

/* Names such as id, plot_id or customerId, but not acid or LIPID. */
bool smx_has_id_suffix(const char *name);

/* Names such as "Plant No" or runNumber, but not "number of visits". */
bool smx_has_number_suffix(const char *name);

/* Names with an id suffix, and those such as "Sample Number" or patient_no, but not "Mach number".
 */
bool smx_is_identifier_name(const char *name);

/* Names that programs give to a row index, such as index or row.names. */
bool smx_is_row_index_name(const char *name);

/* Identifier and row index names, and others that a counter may have, such as obs or subject. */
bool smx_is_counter_name(const char *name);

/* Names such as phone or card_no, under which long integers are codes. */
bool smx_is_long_code_name(const char *name);

/* Names such as week or age, under which a cyclic count is a measurement. */
bool smx_is_time_name(const char *name);

#endif
