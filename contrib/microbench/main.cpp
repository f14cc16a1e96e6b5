// Runs the microbenchmarks, with Google Benchmark's own options.
#include <benchmark/benchmark.h>

#include "contrib/microbench/benchmarks.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
#ifdef __clang__
  benchmark::AddCustomContext("compiler", __VERSION__);
#else
  benchmark::AddCustomContext("compiler", "GCC " __VERSION__);
#endif
  winnow::register_kernels();
  winnow::register_key_searches();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
