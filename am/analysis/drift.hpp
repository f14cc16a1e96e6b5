// Notices when an index was built by code that may analyse text differently from today's.
#pragma once

#include "am/pg/boundary.hpp"

#include <cstdint>

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// Stored in the metapage when an index is built.
struct AnalysisVersions {
  static constexpr int kDictionaryBits = 24;

  uint32_t analyzer : 8;
  uint32_t dictionaries : kDictionaryBits;  // see am/index/dictionary_check.hpp
  uint16_t icu;                             // ICU's major version
  uint16_t stemmers;  // PostgreSQL's major version, with which its stemmers and stop words change

  bool operator==(const AnalysisVersions&) const = default;
};
static_assert(sizeof(AnalysisVersions) == 8);

AnalysisVersions current_analysis_versions();

// Warns, once a backend and index, if a version that the index's text columns depend on has
// changed. Costs one comparison when none has.
void warn_if_analysis_drifted(Relation index, AnalysisVersions built_with);

}  // namespace winnow
