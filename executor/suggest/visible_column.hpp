// A text column of an index and of its partitions, in the rows that a statement may see.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "executor/score/row_set.hpp"
#include "text/suggest/suggestion_source.hpp"

namespace winnow {

class VisibleColumn final : public SuggestionSource {
 public:
  // The indexes have storage, and their tables are locked. Where policies hide rows, `allowed` has
  // the others. The rules for its life are those of an IndexSnapshot.
  VisibleColumn(std::span<const Oid> indexes, FieldId field, RowSet* allowed,
                uint32_t pages_to_copy);
  ~VisibleColumn() override;

  size_t segment_count() const override { return parts_.size(); }
  TermField dictionary(size_t segment) const override;
  void require(const Query& query) override;
  uint64_t count(size_t segment, const TermEntry& term) override;
  uint64_t count(const Query& query) override;
  void read(const Query& query, const std::function<bool(std::string_view)>& visit) override;

 private:
  class Table;

  struct Part {
    Table* table;
    size_t position;  // among the table's segments
    const Segment* segment;
    std::optional<std::vector<Window>> kept;  // if not all docs are
  };

  // Calls visit(window) with those of the docs that count, until it returns false.
  template <class Visit>
  static void for_each_visible(Part& part, DocSetPtr docs, Visit visit);
  Filter filter_for(Query query) const;

  template <class Visit>
  static void for_each_match(Part& part, const Filter& filter, Visit visit);

  FieldId field_;
  std::vector<std::unique_ptr<Table>> tables_;
  std::vector<Part> parts_;
};

}  // namespace winnow
