// What BM25 needs to know about the whole collection.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "text/search/common_completions.hpp"

namespace winnow {

struct FieldStatistics {
  uint64_t docs = 0;    // with at least one token in the field
  uint64_t tokens = 0;  // in all of them
  float k1 = 1.2F;
  float b = 0.75F;
  // Whether a term is in at least as many docs as any segment that is searched has it in.
  bool counts_every_doc = true;
};

// Its answers must not change while it lives. `field` is a query leaf's.
class Statistics {
 public:
  Statistics() = default;
  Statistics(const Statistics&) = delete;
  Statistics& operator=(const Statistics&) = delete;
  virtual ~Statistics() = default;

  virtual FieldStatistics field(uint16_t field) = 0;
  virtual uint64_t doc_frequency(uint16_t field, std::string_view term) = 0;
  virtual CommonCompletions completions(uint16_t field, const Query& leaf) = 0;

  // A hint that doc_frequency() is about to be asked for many of these.
  virtual void prefetch(uint16_t /*field*/, std::span<const std::string_view> /*terms*/) {}
};

}  // namespace winnow
