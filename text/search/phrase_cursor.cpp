#include "text/search/phrase_cursor.hpp"

#include <algorithm>
#include <numeric>

#include "text/query/phrase.hpp"

namespace winnow {
namespace {

class PhraseDocs final : public DocSet {
 public:
  PhraseDocs(PhraseCursor cursor, const TermFieldTop& field)
      : cursor_(std::move(cursor)),
        has_positions_(field.detail == PostingDetail::Positions),
        segment_docs_(field.doc_count) {}

  void restrict(Window& window) override {
    for (const auto& term : cursor_.terms()) {
      term->restrict(window);
      if (window.empty()) return;
    }
    if (!has_positions_) return;
    check_interrupts();  // a window may have thousands of phrases to test
    window.for_each([&](DocId doc) {
      if (!contains(doc)) window.reset(doc);
    });
  }

  bool contains(DocId doc) override {
    return cursor_.find(doc) > 0 && (!has_positions_ || cursor_.matches());
  }

  DocId next_candidate(DocId from) override { return cursor_.terms()[0]->next_candidate(from); }

  uint64_t cost() const override {
    return uint64_t{segment_docs_} + cursor_.terms()[0]->doc_count();
  }

 private:
  PhraseCursor cursor_;
  bool has_positions_;
  DocId segment_docs_;
};

}  // namespace

std::optional<PhraseCursor> PhraseCursor::open(TermField field, const Query& phrase) {
  std::vector<TermEntry> entries;
  for (const PhraseTerm& word :
       std::span(phrase.phrase).first(phrase.phrase.size() - (phrase.is_prefix ? 1 : 0))) {
    const std::optional<TermEntry> entry = field.find(word.term);
    if (!entry) return std::nullopt;
    entries.push_back(*entry);
  }

  PhraseCursor cursor;
  cursor.phrase_ = &phrase;
  cursor.indexes_.resize(phrase.phrase.size());
  cursor.positions_.resize(phrase.phrase.size());
  cursor.word_numbers_.resize(entries.size());
  std::iota(cursor.word_numbers_.begin(), cursor.word_numbers_.end(), 0);
  std::sort(cursor.word_numbers_.begin(), cursor.word_numbers_.end(),
            [&](size_t a, size_t b) { return entries[a].doc_count < entries[b].doc_count; });
  for (const size_t word : cursor.word_numbers_) {
    // A repeated term shares one cursor, and so one copy of a doc's positions.
    size_t first = 0;
    while (phrase.phrase[cursor.word_numbers_[first]].term != phrase.phrase[word].term) ++first;
    cursor.cursors_.push_back(first < cursor.cursors_.size()
                                  ? cursor.cursors_[first]
                                  : std::make_shared<BlockCursor>(field, entries[word]));
  }
  if (phrase.is_prefix) {
    cursor.word_numbers_.push_back(entries.size());
    cursor.cursors_.emplace_back();
  }
  return cursor;
}

uint32_t PhraseCursor::find(DocId doc, uint32_t first_index, uint32_t second_index) {
  // The rarest terms come last, because they have usually proposed the doc.
  const auto has_doc = [&](size_t term, uint32_t index) {
    indexes_[term] = index != BlockCursor::kAbsent ? index : cursors_[term]->find(doc);
    return indexes_[term] != BlockCursor::kAbsent;
  };
  for (size_t term = 2; term < cursors_.size(); ++term) {
    if (!has_doc(term, BlockCursor::kAbsent)) return 0;
  }
  if ((cursors_.size() > 1 && !has_doc(1, second_index)) || !has_doc(0, first_index)) return 0;
  uint32_t least = UINT32_MAX;
  for (size_t i = 0; i < cursors_.size(); ++i) {
    least = std::min(least, cursors_[i]->frequency(indexes_[i]));
  }
  return least;
}

void PhraseCursor::read_positions() {
  for (const auto& cursor : cursors_) cursor->prefetch_positions();
  for (size_t i = 0; i < cursors_.size(); ++i) {
    positions_[word_numbers_[i]] = cursors_[i]->positions(indexes_[i]);
  }
}

uint32_t PhraseCursor::frequency() {
  read_positions();
  return phrase_frequency(positions_, phrase_->phrase, phrase_->distance);
}

bool PhraseCursor::matches() {
  read_positions();
  return has_phrase(positions_, phrase_->phrase, phrase_->distance);
}

DocSetPtr phrase_docs(TermField field, const Query& phrase) {
  std::optional<PhraseCursor> cursor = PhraseCursor::open(field, phrase);
  if (!cursor) return nullptr;
  return std::make_unique<PhraseDocs>(std::move(*cursor), field.top());
}

}  // namespace winnow
