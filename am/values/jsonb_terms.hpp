// The terms that stand for a jsonb value, and those that a value must have to contain another.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "am/pg/boundary.hpp"

namespace winnow {

// These allocate in the current memory context.

// A term may come more than once.
void for_each_jsonb_term(Datum jsonb, const std::function<void(std::string_view)>& visit);

// The term of the values for which `value ? key` holds.
std::string jsonb_key_term(std::string_view key);

struct ContainmentTerms {
  std::vector<std::string> terms;
  bool sufficient;  // whether having them all proves containment
};

// What a value must have for `value @> pattern`.
ContainmentTerms jsonb_containment_terms(Datum pattern);

}  // namespace winnow
