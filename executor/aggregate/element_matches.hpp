// Holds some of a segment's matches, and yields those that have each element of a keyword array in
// turn, as unnest() would. An element comes again for the docs that have it twice, and so on.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "executor/aggregate/segment_values.hpp"

namespace winnow {

// Calls visit(position, docs) for each of the windows, which ascend, that may have docs of the set.
template <class Visit>
void for_each_overlap(std::span<const Window> windows, DocSet& set, Visit visit) {
  for (auto window = windows.begin(); window != windows.end();) {
    const DocId start = window_start(set.next_candidate(window->start));
    if (start == window->start) {
      Window members = *window;
      set.restrict(members);
      visit(window++ - windows.begin(), members);
    } else {
      window = std::partition_point(window, windows.end(),
                                    [start](const Window& docs) { return docs.start < start; });
    }
  }
}

class ElementMatches {
 public:
  // The field stores a column of the table, not an expression.
  ElementMatches(AggregateContext& context, const Segment& segment, int32_t field);

  // The next window's visible matches, and then those of them that pass each FILTER.
  void add(std::span<const Window> by_filter);
  size_t memory_used() const { return bytes_; }

  // After the last window. It passes over the elements that no match has.
  bool next_element();
  std::string_view element() const { return element_; }

  bool has_windows() const { return next_found_ < found_.size(); }
  void skip_windows() { next_found_ = found_.size(); }

  // Calls visit(filter, docs) for the element's docs in one more window.
  template <class Visit>
  void take_window(Visit visit) {
    const auto& [position, docs] = found_[next_found_++];
    visit(0, docs);
    for (size_t filter = 1; filter < windows_.size(); ++filter) {
      Window narrowed = docs;
      narrowed.intersect(windows_[filter][position]);
      visit(filter, narrowed);
    }
  }

 private:
  void find_repeats(const Window& matches);
  void note_repeats(DocId doc, Datum array);
  void find_in_windows(std::span<const DocId> docs);

  AggregateContext* context_;
  const Segment* segment_;
  FieldId field_;
  TermCursor terms_;
  DocSetPtr with_nulls_;
  std::vector<std::vector<Window>> windows_;  // for each filter
  size_t bytes_ = 0;

  // By element, and by how often it has come before in the same row.
  std::map<std::pair<std::string, size_t>, std::vector<DocId>> repeats_;

  bool has_more_terms_ = true;
  std::string element_;
  std::vector<std::pair<size_t, Window>> found_;  // its docs, each with a position in windows_
  size_t next_found_ = 0;
};

}  // namespace winnow
