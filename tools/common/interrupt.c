#include "common/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* A second signal forces an exit only after this delay, as timeout(1) sends its signal twice. */
static const long FORCED_EXIT_DELAY_SECONDS = 2;

static atomic_int caught_signal;
static atomic_long caught_time;

static void handle_interrupt(int signal_number)
{
    if (!caught_signal) {
        caught_time = time(nullptr);
        caught_signal = signal_number;
    } else if (time(nullptr) - caught_time >= FORCED_EXIT_DELAY_SECONDS) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

void catch_interrupts(bool enabled)
{
    const struct sigaction action = {.sa_handler = enabled ? handle_interrupt : SIG_DFL,
                                     .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

bool was_interrupted(void)
{
    return caught_signal != 0;
}

void reraise_interrupt(void)
{
    catch_interrupts(false);
    /* Under MPI, the signal may have gone only to another rank. */
    raise(caught_signal ? caught_signal : SIGTERM);
    _Exit(EXIT_FAILURE);
}
