// Finds a relation's winnow indexes, and the index column that an expression stands for.
#pragma once

#include <memory>
#include <vector>

#include "am/values/index_columns.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Expressions are in terms of `info->rel`, so a partition's use its own attribute numbers.
struct UsableIndex {
  // `columns` is null if it is no winnow index.
  static UsableIndex of(IndexOptInfo* info);

  // The column that stores the expression's values (any but a Text field), or null. Looks through
  // relabelling, COLLATE included: a stored value serves every collation.
  const IndexColumn* value_column(Node* expression) const;

  // The Text column that stores the expression as `analyzer` analyses it, or null.
  const IndexColumn* text_column(Node* expression, const AnalyzerSpec& analyzer) const;

  // The same, whatever its analyzer.
  const IndexColumn* first_text_column(Node* expression) const;

  // A column of either sort, which is enough to tell where the expression is NULL.
  const IndexColumn* any_column(Node* expression) const;

  IndexOptInfo* info;
  std::shared_ptr<const IndexColumns> columns;
};

// The winnow indexes that hold every row the query needs. A partial index qualifies only once the
// relation has been sized, as it has by set_rel_pathlist_hook.
std::vector<UsableIndex> usable_indexes(RelOptInfo* rel);

}  // namespace winnow
