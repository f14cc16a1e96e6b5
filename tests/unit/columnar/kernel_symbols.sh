#!/bin/sh
# Fails if a kernel library emits a function that the linker could share with other code, which
# would then run that library's instructions on any processor. A set's own namespace is not shared.
set -eu
symbols=$(nm --demangle --defined-only "$@")
if printf '%s\n' "$symbols" | grep ' W ' | grep -Ev ' W winnow::(scalar|sse4|avx2|neon)::'; then
  exit 1
fi
