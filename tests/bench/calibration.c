/* Prints, with tabs between columns, the coverage of intervals and the size of tests,
 * over as many simulated tables as the argument says. */
#include "infer/simulations.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static const char *const names[] = {[BINARY_ITEMS] = "binary items",
                                        [NORMAL_PROFILES] = "normal profiles",
                                        [REPLICATED_ROWS] = "replicated rows",
                                        [SAMPLING_WEIGHTS] = "sampling weights"};
    const size_t table_count = argc > 1 ? strtoul(argv[1], nullptr, 10) : 1000;
    puts("design\tparameters covered\toutcome means covered\tsize of Wald test\tsize of LRT, 3 "
         "against 2");
    for (simulated_design design = BINARY_ITEMS; design <= SAMPLING_WEIGHTS; design++) {
        const coverage rates = measure_coverage(design, table_count);
        printf("%s\t%.1f%%\t%.1f%%\t%.1f%%\t", names[design], 100 * rates.parameters,
               100 * rates.outcome_means, 100 * rates.outcome_size);
        if (design <= NORMAL_PROFILES)
            printf("%.1f%%\n", 100 * measure_rejection_rate(design, 3, table_count));
        else
            puts("refused");
    }
    return 0;
}
