// The docs that pass a filter, with their TIDs, read a window at a time.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "am/visibility/visible_docs.hpp"

namespace winnow {

// They come segment by segment, each in TID order. On a standby the segments are interleaved into
// one TID order, which no merge changes, so that a scan can start again and find its place.
//
// Its memory does not depend on the number of matches. What it is given must outlive it.
class MatchStream {
 public:
  struct Match {
    uint32_t segment;
    DocId doc;
    Tid tid;
  };

  // Gives a segment's matches, or null if it has none.
  using Opener = std::function<DocSetPtr(uint32_t segment)>;

  // With `visible`, which the segments must belong to, it leaves out the rows that are not.
  MatchStream(std::span<const Segment> segments, Opener open, VisibleDocs* visible = nullptr);

  // Valid until the next call; null after the last.
  const Match* next() {
    if (sole_ != nullptr && sole_->advance()) return &sole_->match;
    return next_of_several();
  }

 private:
  struct Cursor {
    Cursor(const Segment& segment, uint32_t position, DocSetPtr matches, VisibleDocs* visible_docs);

    bool advance() {
      while (bits == 0) {
        if (next_word == kWindowWords && !read_window()) return false;
        bits = window.words[next_word++];
      }
      match.doc = window.start + (next_word - 1) * 64 + static_cast<DocId>(__builtin_ctzll(bits));
      match.tid = directory.tid(match.doc);
      bits &= bits - 1;
      return true;
    }
    bool read_window();

    Match match{};
    DocSetPtr docs;
    VisibleDocs* visible;
    PageDirectory directory;
    DocId doc_count;
    DocId next_doc = 0;
    Window window;
    uint32_t next_word = kWindowWords;
    uint64_t bits = 0;
  };

  const Match* next_of_several();
  bool must_open_another() const;
  uint32_t first_block(uint32_t segment) const {
    return segments_[segment].top().directory.first_block;
  }

  std::span<const Segment> segments_;
  Opener open_;
  VisibleDocs* visible_;
  bool interleaves_;
  std::vector<uint32_t> unopened_;                // the next one last
  std::vector<std::unique_ptr<Cursor>> cursors_;  // a heap, with the last match on top
  Cursor* sole_ = nullptr;                        // the open one, unless it interleaves
};

}  // namespace winnow
