/* The first byte selects the read options. The rest is appended to a LIBSVM row. */
#include "fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size > 0)
        read_with_options(write_memory_file("1 1:0.5\n", bytes + 1, size - 1), bytes[0]);
    return 0;
}
