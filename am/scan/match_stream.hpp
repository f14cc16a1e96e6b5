// The docs that pass a filter, with their TIDs, read a window at a time.
#pragma once

#include <array>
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

  static constexpr size_t kMostInBatch = 128;

  // Valid until the next call; empty after the last. On a standby it has one match.
  std::span<const Match> next_batch();

 private:
  struct Cursor {
    Cursor(const Segment& segment, uint32_t position, DocSetPtr matches, VisibleDocs* visible_docs);

    bool advance();
    bool advance_in_window(Match& next);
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

  Cursor* advance();
  bool must_open_another() const;
  uint32_t first_block(uint32_t segment) const {
    return segments_[segment].top().directory.first_block;
  }

  std::span<const Segment> segments_;
  Opener open_;
  VisibleDocs* visible_;
  bool interleaves_;
  std::vector<uint32_t> unopened_;                // the next one last
  std::vector<std::unique_ptr<Cursor>> cursors_;  // a heap, by their last matches
  std::array<Match, kMostInBatch> batch_;
};

}  // namespace winnow
