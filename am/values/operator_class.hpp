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
  Overlaps = 8,
  HasKey = 9,
  HasAnyKey = 10,
  HasAllKeys = 11,
  StartsWith = 12,
  Search = 13,
  SearchWithDictionaries = 14,
};

inline constexpr uint16_t kStrategyCount = 14;

// A class that has this support function is a class of searched text.
inline constexpr uint16_t kOptionsProcedure = 1;

// amvalidate. PostgreSQL calls this directly.
bool validate_operator_class(Oid operator_class);

}  // namespace winnow
