#include "data/group.h"

smx_status smx_group_agree(const smx_group *group, smx_status status, smx_error *error)
{
    double failure_count = status != SMX_OK;
    smx_group_sum(group, &failure_count, 1);
    if (!group || failure_count == 0)
        return status;

    /* A group can only sum doubles, so the error is broadcast as one double per byte. */
    constexpr size_t BYTES = sizeof *error;
    for (size_t rank = 0; rank < group->size; rank++) {
        double broadcast[BYTES + 1] = {};
        if (rank == group->rank && status != SMX_OK) {
            broadcast[BYTES] = status;
            for (size_t i = 0; error && i < BYTES; i++)
                broadcast[i] = ((const unsigned char *)error)[i];
        }
        smx_group_sum(group, broadcast, BYTES + 1);
        if ((smx_status)broadcast[BYTES] == SMX_OK)
            continue;
        for (size_t i = 0; error && i < BYTES; i++)
            ((unsigned char *)error)[i] = (unsigned char)broadcast[i];
        return (smx_status)broadcast[BYTES];
    }
    return status;
}
