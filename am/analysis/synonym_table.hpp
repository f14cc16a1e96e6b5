// Reads synonyms from a table or view with a column `words text[]`, as the current role sees it.
#pragma once

#include "am/pg/boundary.hpp"

#include <optional>
#include <tuple>

#include "text/query/synonym_list.hpp"

namespace winnow {

// One for each place where a function is called, which may be for every row of a statement.
class SynonymTable {
 public:
  const SynonymList& read(Oid table);

 private:
  // The table, the role, and what tells one snapshot of a transaction from another.
  using Reading = std::tuple<Oid, Oid, SubTransactionId, CommandId, TransactionId, uint32, int32>;

  std::optional<Reading> reading_;
  std::optional<SynonymList> list_;
};

}  // namespace winnow
