#include "executor/suggest/visible_column.hpp"

#include <algorithm>

#include "am/analysis/bound_query.hpp"
#include "am/index/dictionary_check.hpp"
#include "am/index/table_texts.hpp"
#include "am/pg/brief_relation.hpp"
#include "am/visibility/visible_docs.hpp"
#include "columnar/doc_set_algebra.hpp"
#include "columnar/window_set.hpp"
#include "text/analysis/string_list.hpp"
#include "text/index/block_cursor.hpp"

extern "C" {
#include "catalog/index.h"
#include "storage/predicate.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

auto appending_to(std::vector<Window>& windows) {
  return [&windows](const Window& window) {
    windows.push_back(window);
    return true;
  };
}

auto counting_in(uint64_t& rows) {
  return [&rows](const Window& window) {
    rows += window.count();
    return true;
  };
}

}  // namespace

class VisibleColumn::Table {
 public:
  Table(Oid index_id, uint32_t pages_to_copy)
      : table(pg_call([&] { return IndexGetRelation(index_id, false); })),
        index(index_id),
        docs(table.get(), index.get(), GetActiveSnapshot(), pages_to_copy),
        texts(index.get(), GetActiveSnapshot()) {
    pg_call([&] { PredicateLockRelation(table.get(), GetActiveSnapshot()); });
  }

  BriefRelation table;
  BriefRelation index;
  VisibleDocs docs;
  TableTexts texts;
};

VisibleColumn::VisibleColumn(std::span<const Oid> indexes, FieldId field, RowSet* allowed,
                             uint32_t pages_to_copy)
    : field_(field) {
  for (const Oid index : indexes) {
    Table& table = *tables_.emplace_back(std::make_unique<Table>(index, pages_to_copy));
    check_dictionaries(table.index.get(), filter_for({.kind = Query::Kind::Term}));
    for (size_t i = 0; const Segment& segment : table.docs.index().segments()) {
      Part& part = parts_.emplace_back(Part{&table, i++, &segment});
      if (allowed == nullptr) continue;
      std::vector<Window> windows;
      for_each_visible(part, allowed->docs_in(table.table->rd_id, segment), appending_to(windows));
      part.kept = std::move(windows);
    }
  }
}

VisibleColumn::~VisibleColumn() = default;

TermField VisibleColumn::dictionary(size_t segment) const {
  return parts_[segment].segment->terms(field_);
}

Filter VisibleColumn::filter_for(Query query) const {
  map_fields(query, {&field_, 1});
  Filter filter = matches_query(std::move(query));
  settle_by_rows(filter);
  return filter;
}

template <class Visit>
void VisibleColumn::for_each_visible(Part& part, DocSetPtr docs, Visit visit) {
  const DocId doc_count = part.segment->doc_count();
  const DocSetPtr kept = part.kept ? docs_in(*part.kept) : all_docs();
  if (!docs || !kept) return;
  Window window;
  for (DocId doc = 0; doc < doc_count; doc = window.start + kWindowDocs) {
    check_interrupts();
    if ((doc = kept->next_candidate(doc)) >= doc_count) break;
    if ((doc = docs->next_candidate(doc)) >= doc_count) break;
    window.fill(window_start(doc), doc_count);
    kept->restrict(window);
    if (!window.empty()) docs->restrict(window);
    if (const DocBitmap* deleted = part.segment->deleted()) {
      Window gone;
      deleted->read(window.start, gone);
      window.subtract(gone);
    }
    if (window.empty()) continue;
    part.table->docs.remove_invisible(part.position, window);
    if (!window.empty() && !visit(window)) return;
  }
}

template <class Visit>
void VisibleColumn::for_each_match(Part& part, const Filter& filter, Visit visit) {
  for_each_visible(part, matching_docs(*part.segment, filter), visit);
}

void VisibleColumn::require(const Query& query) {
  const Filter filter = filter_for(query);
  for (Part& part : parts_) {
    std::vector<Window> windows;
    for_each_match(part, filter, appending_to(windows));
    part.kept = std::move(windows);
  }
}

// The docs that have been kept are all visible.
uint64_t VisibleColumn::count(size_t segment, const TermEntry& term) {
  Part& part = parts_[segment];
  uint64_t rows = 0;
  if (!part.kept) {
    if (part.segment->deleted() == nullptr && part.table->docs.all_visible(part.position)) {
      return term.doc_count;
    }
    for_each_visible(part, dictionary(segment).docs(term), counting_in(rows));
    return rows;
  }
  BlockCursor cursor(dictionary(segment), term);
  if (cursor.has_bitmap()) {
    for (Window window : *part.kept) {
      cursor.restrict(window);
      rows += window.count();
    }
    return rows;
  }
  auto window = part.kept->begin();
  for (DocId from = 0; window != part.kept->end() && cursor.seek(std::max(from, window->start));
       from = cursor.block_end()) {
    check_interrupts();
    for (const DocId doc : cursor.docs()) {
      if (doc >= window->start + kWindowDocs &&
          (++window == part.kept->end() || doc >= window->start + kWindowDocs)) {
        window = std::ranges::lower_bound(window, part.kept->end(), window_start(doc), {},
                                          &Window::start);
        if (window == part.kept->end()) break;
      }
      rows += doc >= window->start && window->test(doc) ? 1 : 0;
    }
  }
  return rows;
}

uint64_t VisibleColumn::count(const Query& query) {
  const Filter filter = filter_for(query);
  uint64_t rows = 0;
  for (Part& part : parts_) for_each_match(part, filter, counting_in(rows));
  return rows;
}

void VisibleColumn::read(const Query& query, const std::function<bool(std::string_view)>& visit) {
  const Filter filter = filter_for(query);
  bool goes_on = true;
  for (auto part = parts_.begin(); goes_on && part != parts_.end(); ++part) {
    PageDirectory directory = part->segment->directory();
    for_each_match(*part, filter, [&](const Window& window) {
      window.for_each([&](DocId doc) {
        if (!goes_on) return;
        check_interrupts();
        part->table->texts.read(field_, directory.tid(doc), [&](std::string_view text) {
          if (!is_string_list(text)) {
            goes_on = visit(text);
            return;
          }
          std::string lines;
          for_each_string(text, [&](std::string_view string, std::string_view /*scope*/) {
            lines.append(string).push_back('\n');
          });
          goes_on = visit(lines);
        });
      });
      return goes_on;
    });
  }
}

}  // namespace winnow
