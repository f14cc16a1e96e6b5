// What the numbers in the operator classes mean, and the check that a class keeps to them.
#pragma once

#include <cstdint>

#include "am/pg/boundary.hpp"

namespace winnow {

// The first five are B-tree's.
enum class Strategy : uint8_t {
  Less = 1,
  LessOrEqual = 2,
  Equal = 3,
  GreaterOrEqual = 4,
  Greater = 5,
  NotEqual = 6,
  Contains = 7,
  ContainedBy = 8,
  Overlaps = 9,
  HasKey = 10,
  HasAnyKey = 11,
  HasAllKeys = 12,
  StartsWith = 13,
  Search = 14,
  SearchWithDictionaries = 15,
};

inline constexpr uint16_t kStrategyCount = 15;

// A class that has this support function is a class of searched text.
inline constexpr uint16_t kOptionsProcedure = 1;

// amvalidate. PostgreSQL calls this directly.
bool validate_operator_class(Oid operator_class);

}  // namespace winnow
