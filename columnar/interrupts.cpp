#include "columnar/interrupts.hpp"

namespace winnow {
namespace {
InterruptChecks installed{[] {}, [] {}};
}

void set_interrupt_checks(InterruptChecks checks) { installed = checks; }
void check_interrupts() { installed.cancel(); }
void check_recursion() { installed.stack_depth(); }

}  // namespace winnow
