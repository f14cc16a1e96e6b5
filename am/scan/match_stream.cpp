#include "am/scan/match_stream.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "am/index/standby_retries.hpp"

namespace winnow {

MatchStream::Cursor::Cursor(const Segment& segment, uint32_t position, DocSetPtr matches,
                            VisibleDocs* visible_docs)
    : match{.segment = position},
      docs(std::move(matches)),
      visible(visible_docs),
      directory(segment.directory()),
      doc_count(segment.doc_count()) {}

bool MatchStream::Cursor::read_window() {
  check_interrupts();
  const DocId doc = next_doc < doc_count ? docs->next_candidate(next_doc) : kNoDoc;
  if (doc >= doc_count) return false;
  window.fill(window_start(doc), doc_count);
  docs->restrict(window);
  if (visible != nullptr) visible->remove_invisible(match.segment, window);
  next_doc = window.start + kWindowDocs;
  next_word = 0;
  return true;
}

inline bool MatchStream::Cursor::advance_in_window(Match& next) {
  while (bits == 0) {
    if (next_word == kWindowWords) return false;
    bits = window.words[next_word++];
  }
  const DocId doc = window.start + (next_word - 1) * 64 + std::countr_zero(bits);
  bits &= bits - 1;
  next = {match.segment, doc, directory.tid(doc)};
  return true;
}

bool MatchStream::Cursor::advance() {
  while (!advance_in_window(match)) {
    if (!read_window()) return false;
  }
  return true;
}

MatchStream::MatchStream(std::span<const Segment> segments, Opener open, VisibleDocs* visible)
    : segments_(segments),
      open_(std::move(open)),
      visible_(visible),
      interleaves_(reads_on_standby()),
      unopened_(segments.size()) {
  std::iota(unopened_.rbegin(), unopened_.rend(), 0);
  if (!interleaves_) return;
  std::sort(unopened_.begin(), unopened_.end(),
            [&](uint32_t a, uint32_t b) { return first_block(a) > first_block(b); });
}

bool MatchStream::must_open_another() const {
  if (unopened_.empty()) return false;
  return cursors_.empty() ||
         (interleaves_ && first_block(unopened_.back()) <= cursors_.front()->match.tid.block());
}

// Returns the cursor that is on the next match, or null.
MatchStream::Cursor* MatchStream::advance() {
  const auto follows = [](const auto& a, const auto& b) { return a->match.tid > b->match.tid; };
  if (!cursors_.empty()) {
    std::pop_heap(cursors_.begin(), cursors_.end(), follows);
    if (cursors_.back()->advance()) {
      std::push_heap(cursors_.begin(), cursors_.end(), follows);
    } else {
      cursors_.pop_back();
    }
  }
  while (must_open_another()) {
    const uint32_t segment = unopened_.back();
    unopened_.pop_back();
    DocSetPtr docs = open_(segment);
    if (!docs) continue;
    auto cursor = std::make_unique<Cursor>(segments_[segment], segment, std::move(docs), visible_);
    if (!cursor->advance()) continue;
    cursors_.push_back(std::move(cursor));
    std::push_heap(cursors_.begin(), cursors_.end(), follows);
  }
  return cursors_.empty() ? nullptr : cursors_.front().get();
}

// A batch ends with its window, so that a scan with a LIMIT reads no other in vain.
std::span<const MatchStream::Match> MatchStream::next_batch() {
  Cursor* const cursor = advance();
  if (cursor == nullptr) return {};
  batch_[0] = cursor->match;
  const size_t most = interleaves_ ? 1 : batch_.size();
  size_t count = 1;
  while (count < most && cursor->advance_in_window(batch_[count])) ++count;
  return std::span(batch_).first(count);
}

}  // namespace winnow
