/* The first byte selects the read options. The rest is appended to the start of an ARFF header. */
#include "fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size > 0)
        read_with_options(
            write_memory_file("@relation r\n@attribute x1 real\n", bytes + 1, size - 1), bytes[0]);
    return 0;
}
