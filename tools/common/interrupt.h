/* Graceful shutdown on SIGINT and SIGTERM. */
#ifndef TOOLS_INTERRUPT_H
#define TOOLS_INTERRUPT_H

/* Makes SIGINT and SIGTERM set `was_interrupted` instead of ending the program, or undoes that. */
void catch_interrupts(bool enabled);
bool was_interrupted(void);

/* Terminates the process with the default action of the signal that was caught. */
[[noreturn]] void reraise_interrupt(void);

#endif
