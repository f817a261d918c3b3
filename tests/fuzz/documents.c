/* The first byte selects text or LIBSVM. The rest is appended to a few valid rows. Any table that
 * loads must be fitted or refused, and its model must predict it. */
#include "fuzz/target.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    const bool is_text = bytes[0] % 2;
    const char *const path = write_memory_file(
        is_text ? "label,features\na,red fox\nb,red hen\n" : "1 1:1\n2 2:1\n", bytes + 1, size - 1);
    const smx_read_options read = {
        .label = "label", .text = "features", .threads = 1, .memory = 1 << 30};
    smx_options options = smx_default_options();
    options.threads = 1;
    smx_table *table;
    smx_model *model;
    smx_predictor *predictor;
    if (smx_table_load(&path, 1, &read, &table, nullptr) != SMX_OK)
        return 0;
    if (smx_fit(&table->data, &options, &model, nullptr, nullptr) == SMX_OK) {
        if (smx_predictor_alloc(model, nullptr, 1, &predictor, nullptr) != SMX_OK ||
            smx_predict_sparse(predictor, table->data.sparse, table->data.x, &(smx_predictions){},
                               nullptr) != SMX_OK)
            abort();
        smx_predictor_free(predictor);
        smx_model_free(model);
    }
    smx_table_free(table);
    return 0;
}
