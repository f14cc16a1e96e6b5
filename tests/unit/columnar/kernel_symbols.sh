#!/bin/sh
# Fails if a kernel library emits a function that the linker could share with other code, which
# would then run that library's instructions on any processor.
set -eu
symbols=$(nm --demangle --defined-only "$@")
if printf '%s\n' "$symbols" | grep ' W '; then
  exit 1
fi
