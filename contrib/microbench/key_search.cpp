// Times interpolation search beside two binary searches, on keys that suit it and keys that do not.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "columnar/interpolation_search.hpp"
#include "contrib/microbench/benchmarks.hpp"

namespace winnow {
namespace {

// Enough arrays that no lucky one decides, and enough probes that no branch history covers them.
constexpr size_t kArrays = 16;
constexpr size_t kProbesAnArray = 1024;

using Keys = std::vector<uint32_t>;

struct Distribution {
  const char* name;
  uint32_t (*gap)(std::mt19937& random);  // from one key to the next
  bool probes_outside = false;            // half of the probes, on either side
};

uint32_t uniform_gap(std::mt19937& random) {
  return static_cast<uint32_t>(std::exponential_distribution(0.001)(random));
}

const Distribution kDistributions[] = {
    {"dense", [](std::mt19937& /*random*/) { return 1U; }},
    {"uniform", uniform_gap},
    {"clustered",
     [](std::mt19937& random) { return uniform_gap(random) / (random() % 32 == 0 ? 1 : 200); }},
    {"duplicate", [](std::mt19937& random) { return random() % 16 == 0 ? 100U : 0U; }},
    {"gapped", [](std::mt19937& random) { return random() % 64 == 0 ? uniform_gap(random) : 1U; }},
    {"out-of-range", uniform_gap, true},
};

struct Trial {
  Keys keys;
  Keys probes;
};

std::vector<Trial> make_trials(const Distribution& distribution, size_t count) {
  constexpr uint32_t kFirstKey = 1000;
  std::mt19937 random(1);
  std::vector<Trial> trials(kArrays);
  for (auto& [keys, probes] : trials) {
    keys.push_back(kFirstKey);
    while (keys.size() < count) keys.push_back(keys.back() + distribution.gap(random));
    while (probes.size() < kProbesAnArray) {
      const uint32_t outside = random() % 2 == 0 ? kFirstKey - 1 : keys.back() + 1;
      const bool leaves = distribution.probes_outside && random() % 2 == 0;
      probes.push_back(leaves ? outside : keys[random() % count]);
    }
  }
  return trials;
}

// None is inlined, so none can lift work that depends only on the array out of the timed loop.
using Search = uint32_t (*)(const uint32_t* keys, uint32_t count, uint32_t key);

[[gnu::noinline]] uint32_t library(const uint32_t* keys, uint32_t count, uint32_t key) {
  return std::upper_bound(keys + 1, keys + count, key) - keys - 1;
}

[[gnu::noinline]] uint32_t branch_free(const uint32_t* keys, uint32_t count, uint32_t key) {
  uint32_t low = 0;
  for (; count > 1; count -= count / 2) {
    const uint32_t middle = low + count / 2;
    low = keys[middle] <= key ? middle : low;
  }
  return low;
}

[[gnu::noinline]] uint32_t interpolation(const uint32_t* keys, uint32_t count, uint32_t key) {
  return interpolation_search(count, key, [keys](uint32_t i) { return keys[i]; });
}

// Each search waits for the one before it, as a caller waits for the position to read from.
uint64_t search_all(const std::vector<Trial>& trials, Search search) {
  uint64_t total = 0;
  uint32_t found = 0;
  for (const auto& [keys, probes] : trials) {
    for (const uint32_t probe : probes) {
      found = search(keys.data(), keys.size(), probe + (found >> 31));
      total += found;
    }
  }
  return total;
}

void add(const std::string& name, const std::vector<Trial>& trials, Search search) {
  const auto measure = [trials, search](benchmark::State& state) {
    const uint64_t expected = search_all(trials, library);
    while (state.KeepRunningBatch(kArrays * kProbesAnArray)) {
      if (search_all(trials, search) != expected) state.SkipWithError("wrong positions");
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), measure)->Iterations(2 * kArrays * kProbesAnArray);
}

}  // namespace

void register_key_searches() {
  for (const Distribution& distribution : kDistributions) {
    // The most that a chunk of a page directory has, and its top at 1.25 and 12.5 million rows.
    for (const size_t count : {128, 1200, 12000}) {
      const std::vector<Trial> trials = make_trials(distribution, count);
      const auto row = "searches/" + std::string(distribution.name) + " " + std::to_string(count);
      add(row + "/std::upper_bound", trials, library);
      add(row + "/branch-free", trials, branch_free);
      add(row + "/interpolation", trials, interpolation);
    }
  }
}

}  // namespace winnow
