// The part of a field that stays in memory, from which the rest is found.
#pragma once

#include <optional>

#include "am/segment/schema.hpp"
#include "columnar/column.hpp"
#include "text/index/term_field.hpp"

namespace winnow {

// A kind that has other parts derives from it.
struct FieldTop {
  virtual ~FieldTop() = default;
  virtual size_t memory_used() const;

  std::optional<ColumnTop> column;
  std::optional<TermFieldTop> terms;
};

PostingDetail posting_detail(FieldSpec field);

}  // namespace winnow
