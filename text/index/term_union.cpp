#include "text/index/term_union.hpp"

#include <algorithm>

#include "text/index/block_cursor.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxCursors = 32;
static_assert(DocList::kCapacity / kMaxCursors >= kBlockDocs);

// Lists are merged if that moves fewer docs than this for each window that it spares.
constexpr uint64_t kMergedDocsPerWindow = 64;

using Cursors = std::vector<std::unique_ptr<BlockCursor>>;

// Which side is next cannot be predicted, so there is no branch on it.
void merge_into(DocList& list, std::span<const DocId> more) {
  std::array<DocId, DocList::kCapacity> own;
  const DocId* const own_end = std::copy_n(list.ids.data(), list.size, own.data());
  const DocId* const more_end = more.data() + more.size();
  const DocId* left = own.data();
  const DocId* right = more.data();
  DocId* out = list.ids.data();
  while (left != own_end && right != more_end) {
    const DocId a = *left;
    const DocId b = *right;
    *out++ = std::min(a, b);
    left += a <= b ? 1 : 0;
    right += b <= a ? 1 : 0;
  }
  out = std::copy(right, more_end, std::copy(left, own_end, out));
  list.size = out - list.ids.data();
}

class TermUnion final : public DocSet {
 public:
  // The commonest term is first.
  TermUnion(Cursors cursors, std::vector<uint64_t> bits, uint64_t postings, DocId doc_count)
      : cursors_(std::move(cursors)),
        bits_(std::move(bits)),
        postings_(postings),
        doc_count_(doc_count) {}

  void restrict(Window& window) override {
    if (cursors_.size() == 1) return cursors_[0]->restrict(window);
    Window any;
    any.clear(window.start);
    if (!bits_.empty()) std::copy_n(&bits_[window.start / 64], kWindowWords, any.words.begin());
    for (const auto& cursor : cursors_) cursor->add_to(any);
    window.intersect(any);
  }

  bool contains(DocId doc) override {
    if (!bits_.empty() && has_bit(doc)) return true;
    return std::any_of(cursors_.begin(), cursors_.end(),
                       [doc](const auto& cursor) { return cursor->contains(doc); });
  }

  void mark_members(std::span<const DocId> docs, bool* flags) override {
    if (!bits_.empty()) {
      for (size_t i = 0; i < docs.size(); ++i) flags[i] |= has_bit(docs[i]);
    }
    for (const auto& cursor : cursors_) cursor->mark_members(docs, flags);
  }

  bool is_sparse() const override { return are_sparse(cursors_); }
  DocId list(DocId begin, DocId end, DocList& out) override {
    return list_any(cursors_, begin, end, out);
  }

  // The commonest term's docs are counted already, which leaves the others' that it lacks.
  uint64_t count(DocId doc_count) override {
    const auto others = std::span(cursors_).subspan(1);
    if (others.empty()) return postings_;
    if (!are_sparse(others)) return DocSet::count(doc_count);
    uint64_t count = cursors_[0]->doc_count();
    DocList list;
    for (DocId from = 0; from < doc_count;) {
      check_interrupts();
      from = list_any(others, from, doc_count, list);
      std::array<bool, DocList::kCapacity> is_counted{};
      cursors_[0]->mark_members(list.docs(), is_counted.data());
      count += std::count(is_counted.begin(), is_counted.begin() + list.size, false);
    }
    return count;
  }

  DocId next_candidate(DocId from) override {
    if (!bits_.empty()) return from;
    DocId next = kNoDoc;
    for (const auto& cursor : cursors_) {
      next = std::min(next, cursor->next_candidate(from));
      if (window_start(next) <= from) return from;  // no window can be skipped
    }
    return next;
  }

  uint64_t cost() const override { return postings_; }

 private:
  using Some = std::span<const std::unique_ptr<BlockCursor>>;

  bool has_bit(DocId doc) const { return (bits_[doc / 64] >> doc % 64 & 1) != 0; }

  bool are_sparse(Some cursors) const {
    if (!bits_.empty() || cursors[0]->has_bitmap()) return false;
    uint64_t postings = 0;
    for (const auto& cursor : cursors) postings += cursor->doc_count();
    return postings * (cursors.size() - 1) < kMergedDocsPerWindow * (doc_count_ / kWindowDocs + 1);
  }

  // Each term has a share of the room, and the list ends where the first of them runs out.
  static DocId list_any(Some cursors, DocId begin, DocId end, DocList& out) {
    const auto room = static_cast<uint32_t>(DocList::kCapacity / cursors.size());
    end = cursors[0]->list(begin, end, room, out);
    DocList more;
    for (const auto& cursor : cursors.subspan(1)) {
      end = cursor->list(begin, end, room, more);
      merge_into(out, more.docs());
    }
    out.size = std::ranges::lower_bound(out.docs(), end) - out.docs().begin();
    return end;
  }

  Cursors cursors_;
  std::vector<uint64_t> bits_;
  uint64_t postings_;
  DocId doc_count_;
};

}  // namespace

TermUnionBuilder::TermUnionBuilder() = default;
TermUnionBuilder::~TermUnionBuilder() = default;

void TermUnionBuilder::add(TermField field, const TermEntry& entry) {
  postings_ += entry.doc_count;
  doc_count_ = field.top().doc_count;
  if (cursors_.size() < kMaxCursors) {
    cursors_.push_back(std::make_unique<BlockCursor>(field, entry));
    return;
  }

  bits_.resize(bitmap_bytes(field.top().doc_count) / sizeof(uint64_t));
  BlockCursor cursor(field, entry);
  for (DocId from = 0; cursor.seek(from); from = cursor.block_end()) {
    check_interrupts();
    for (const DocId doc : cursor.docs()) bits_[doc / 64] |= uint64_t{1} << doc % 64;
  }
}

size_t TermUnionBuilder::memory_used() const {
  size_t bytes = bits_.size() * sizeof(uint64_t);
  for (const auto& cursor : cursors_) bytes += BlockCursor::memory_for(cursor->doc_count());
  return bytes;
}

DocSetPtr TermUnionBuilder::finish() {
  if (cursors_.empty()) return nullptr;
  std::ranges::sort(cursors_, std::greater(), &BlockCursor::doc_count);
  return std::make_unique<TermUnion>(std::move(cursors_), std::move(bits_), postings_, doc_count_);
}

}  // namespace winnow
