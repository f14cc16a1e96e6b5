# The second toolchain that the tests use: the newest PostgreSQL, compiler and libraries.
# `./dev check --postgres N` makes the same with another PostgreSQL.
name: pg_winnow
channels:
  - conda-forge
dependencies:
  - postgresql=18
  - pgvector
  - cxx-compiler
  - sysroot_linux-64=2.17  # the C library that conda's PostgreSQL was built against
  - meson
  - ninja
  - pkg-config
  - icu
  - xsimd
  - zstd
  - gtest
  - benchmark
  - ruff
  - actionlint
