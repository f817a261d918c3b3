#include "terms.h"

#include <string.h>

constexpr size_t MAX_LIST_WIDTH = 60;

void report_terms(summary_builder *summary, const smx_model *model)
{
    const smx_terms *terms = model->terms;
    start_line(summary, "Terms", "term_count", "%zu %s, multinomial in each component; %s",
               terms->count, terms->words ? "words" : "sparse columns",
               terms->weights ? "weighted, and scaled to equal length" : "not weighted");
}

void report_top_terms(summary_builder *summary, const smx_model *model)
{
    const smx_terms *terms = model->terms;
    const char *const kind = smx_model_has_clusters(model) ? "cluster" : "class";
    text_table table = {.summary = summary};
    table_add_cell(&table, "", "%s", kind);
    table_add_cell(&table, "", "most distinctive %s", terms->words ? "words" : "columns");
    table_end_header(&table);
    for (size_t c = 0; c < model->classes; c++) {
        size_t top_terms[SMX_TOP_TERM_COUNT];
        const size_t count = smx_find_top_terms(model, c, top_terms);
        char line[TEXT_BUFFER_SIZE] = "", column[32];
        json_t *list = json_array();
        for (size_t i = 0; i < count; i++) {
            const size_t t = top_terms[i], length = strlen(line);
            if (!terms->words)
                snprintf(column, sizeof column, "x%zu%s", terms->keys[t] / 2,
                         terms->keys[t] % 2 ? "<0" : "");
            const char *const name = terms->words ? terms->words[t] : column;
            append_item(summary, list, create_json_string(name));
            if (length < MAX_LIST_WIDTH)
                snprintf(line + length, sizeof line - length, "%s%s", i > 0 ? ", " : "", name);
        }
        table_add_cell(&table, kind, "%s", get_class_name(summary, model, c));
        table_add_cell(&table, "", "%s", line);
        table_set_field(&table, "terms", list);
    }
    table_close(&table, "top_terms");
}
