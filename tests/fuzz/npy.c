/* The first byte selects the read options. The rest is appended to the .npy magic number. */
#include "fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size > 0)
        read_with_options(write_memory_file("\x93NUMPY", bytes + 1, size - 1), bytes[0]);
    return 0;
}
