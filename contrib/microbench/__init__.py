"""Microbenchmarks of the vector kernels and of interpolation search. See docs/benchmarks.md."""
