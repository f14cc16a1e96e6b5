// How long loops and recursion in code without PostgreSQL let the server stop them.
#pragma once

namespace winnow {

struct InterruptChecks {
  void (*cancel)();
  void (*stack_depth)();
};

// Until this is called, both checks do nothing.
void set_interrupt_checks(InterruptChecks checks);

// Throws if the statement was cancelled. Costs about two nanoseconds.
void check_interrupts();

// Throws if the stack is nearly full.
void check_recursion();

}  // namespace winnow
