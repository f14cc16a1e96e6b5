// A text, an array of them or a jsonb value, as the one text that a search sees.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "am/analysis/text_datum.hpp"
#include "text/analysis/text_shape.hpp"

namespace winnow {

// Plain for any type that is no jsonb or array of text. Looks through domains. Plain C.
TextShape shape_of_type(Oid type);

// As the function declares it.
TextShape shape_of_first_argument(const FmgrInfo* function);

class SearchedValue {
 public:
  // The shape must be that of the value's type.
  SearchedValue(Datum value, TextShape shape);

  // For analyze_strings(), or whatever calls it.
  std::string_view view() const { return plain_ ? plain_->view() : list_; }

 private:
  std::optional<Utf8Datum> plain_;
  std::string list_;
};

}  // namespace winnow
