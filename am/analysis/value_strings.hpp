// Walks over the strings of an array of texts or of a jsonb value.
#pragma once

#include "am/pg/boundary.hpp"

#include <functional>
#include <string_view>

#include "text/analysis/text_shape.hpp"

namespace winnow {

using StringVisitor = std::function<void(std::string_view string, std::string_view scope)>;

// Calls `visit` in a memory context that ends with the walk. The shape must not be Plain.
void for_each_string_of(Datum value, TextShape shape, const StringVisitor& visit);

}  // namespace winnow
