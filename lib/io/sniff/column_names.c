#include "io/sniff/column_names.h"

#define HAS_WORD(name, ...) smx_name_has_word(name, (const char *const[]){__VA_ARGS__, nullptr})

bool smx_name_has_word(const char *name, const char *const *words)
{
    static const char *const prepositions[] = {"per", "a", "to", nullptr};
    for (smx_span previous_word = {}, word; *name; previous_word = word) {
        word = (smx_span){name, 1};
        while (smx_is_letter(*name) && smx_is_letter(name[word.length]) &&
               !(name[word.length - 1] >= 'a' && name[word.length] < 'a'))
            word.length++;
        name += word.length + strspn(name + word.length, " _.-");
        if (smx_is_any_word(word, words) && !smx_is_any_word(previous_word, prepositions) &&
            !smx_is_word(previous_word, "/"))
            return true;
    }
    return false;
}

bool smx_has_id_suffix(const char *name)
{
    const size_t length = strlen(name);
    if (length < 2 || !smx_is_word(smx_span_of(name + length - 2), "id"))
        return false;
    const char *const suffix = name + length - 2;
    return length == 2 || strchr("_ .", suffix[-1]) ||
           (*suffix == 'I' && suffix[-1] >= 'a' && suffix[-1] <= 'z');
}

bool smx_is_row_index_name(const char *name)
{
    static const char *const names[] = {"index",     "idx",        "row",     "rowid", "rownames",
                                        "row.names", "row_number", "level_0", "...1",  nullptr};
    return smx_is_any_word(smx_span_of(name), names);
}

bool smx_has_number_suffix(const char *name)
{
    static const char *const suffixes[] = {"number", "no", "no.", "nr", "num", "#", nullptr};
    const char *last_word = name;
    for (const char *c = name; *c && c[1]; c++)
        if (strchr(" _.-", *c) || c[1] == '#' || (*c >= 'a' && c[1] >= 'A' && c[1] <= 'Z'))
            last_word = c + 1;
    return smx_is_any_word(smx_span_of(last_word), suffixes);
}

bool smx_is_identifier_name(const char *name)
{
    return smx_has_id_suffix(name) ||
           (smx_has_number_suffix(name) &&
            HAS_WORD(name, "id", "sample", "specimen", "subject", "patient", "participant",
                     "respondent", "customer", "account", "case", "record", "serial"));
}

bool smx_is_counter_name(const char *name)
{
    static const char *const names[] = {"obs",  "no",      "no.",    "nr",     "#",    "sample",
                                        "case", "subject", "record", "serial", nullptr};
    return smx_is_identifier_name(name) || smx_is_row_index_name(name) ||
           smx_is_any_word(smx_span_of(name), names);
}

bool smx_is_long_code_name(const char *name)
{
    return HAS_WORD(name, "phone", "telephone", "tel", "mobile", "cellphone", "fax", "contact") ||
           (smx_has_number_suffix(name) &&
            HAS_WORD(name, "cell", "card", "ticket", "order", "invoice"));
}

bool smx_is_time_name(const char *name)
{
    return HAS_WORD(name, "time", "second", "minute", "hour", "day", "week", "month", "year",
                    "age");
}
