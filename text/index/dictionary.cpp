#include "text/index/dictionary.hpp"

#include <algorithm>

namespace winnow {
namespace {

constexpr uint32_t kRestartTerms = 16;

// The two lengths share a byte. This value in either half says that a varint follows instead.
constexpr size_t kLongLength = 15;

// The doc count and the locator's size share a varint.
constexpr unsigned kLocatorSizeBits = 6;

// What an entry needs besides its suffix and locator, at the most, its restart offset included.
constexpr size_t kEntryOverhead = 24;

size_t shared_prefix(std::string_view a, std::string_view b) {
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

// The first eight bytes, padded with zeros, as a number that sorts as they do.
uint64_t head_of(std::string_view term) {
  uint64_t head = 0;
  for (size_t i = 0; i < std::min<size_t>(term.size(), 8); ++i) {
    head |= uint64_t{static_cast<uint8_t>(term[i])} << (56 - 8 * i);
  }
  return head;
}

// The same in one load, for a term that a page's slack follows.
uint64_t head_in_page(std::string_view term) {
  const uint64_t bytes = __builtin_bswap64(load_unaligned<uint64_t>(bytes_of(term).data()));
  const size_t half_bits = 4 * std::min<size_t>(term.size(), 8);
  return bytes & ~(UINT64_MAX >> half_bits >> half_bits);
}

struct StoredTerm {
  size_t shared;
  std::string_view suffix;
};

inline StoredTerm read_term(ByteReader& in) {
  const uint8_t lengths = in.get_byte();
  size_t shared = lengths >> 4;
  size_t suffix = lengths & kLongLength;
  if (shared == kLongLength) shared = in.get_varint();
  if (suffix == kLongLength) suffix = in.get_varint();
  return {shared, text_of(in.get_bytes(suffix))};
}

// A varint in a page. Whether the counts take one byte or two is too random for a branch.
inline uint64_t read_counts(ByteReader& in) {
  const auto two = load_unaligned<uint16_t>(in.position());
  if ((two & 0x8080) == 0x8080) return in.get_varint();
  const uint32_t has_second = two >> 7 & 1;
  in.get_bytes(1 + has_second);
  return (two & 0x7FU) | (two >> 8 << 7) * has_second;
}

// The last index in [low, end) whose key is at most the target, or `low`.
template <class IsAfterTarget>
size_t last_not_after(size_t low, size_t end, IsAfterTarget is_after) {
  for (size_t count = end - low; count > 1; count -= count / 2) {
    low += is_after(low + count / 2) ? 0 : count / 2;
  }
  return low;
}

// The same, in steps that double, for an answer that is likely near `low`.
template <class IsAfterTarget>
size_t last_not_after_near(size_t low, size_t end, IsAfterTarget is_after) {
  size_t step = 1;
  for (; low + step < end && !is_after(low + step); step *= 2) low += step;
  return last_not_after(low, std::min(low + step, end), is_after);
}

}  // namespace

void DictionaryTop::write(ByteWriter& out) const {
  out.put_varint(term_count);
  out.put_varint(leaves.size());
  for (size_t i = 0; i < leaves.size(); ++i) {
    leaves[i].run.write(out);
    out.put_varint(leaves[i].first_term);
    out.put_string(separator(i));
  }
}

DictionaryTop DictionaryTop::read(ByteReader& in) {
  DictionaryTop top;
  top.term_count = in.get_varint32();
  const uint32_t leaf_count = in.get_varint32();
  check_stored(leaf_count <= in.remaining() && (leaf_count == 0) == (top.term_count == 0),
               "a dictionary has the wrong number of leaves");
  top.leaves.reserve(leaf_count);
  top.heads.reserve(leaf_count);
  for (uint32_t i = 0; i < leaf_count; ++i) {
    const Run run = Run::read(in);
    const uint32_t first_term = in.get_varint32();
    check_stored(i == 0 ? first_term == 0
                        : first_term > top.leaves.back().first_term && first_term < top.term_count,
                 "a dictionary's leaves are out of order");
    top.add_leaf(run, first_term, in.get_string());
  }
  top.separators.shrink_to_fit();
  return top;
}

void DictionaryTop::add_leaf(Run run, uint32_t first_term, std::string_view leaf_separator) {
  separators += leaf_separator;
  leaves.push_back({run, first_term, separators.size()});
  heads.push_back(head_of(leaf_separator));
}

std::string_view DictionaryTop::separator(size_t leaf) const {
  const size_t begin = leaf == 0 ? 0 : leaves[leaf - 1].separator_end;
  return {separators.data() + begin, leaves[leaf].separator_end - begin};
}

void DictionaryWriter::add(std::string_view term, const TermEntry& entry) {
  const size_t needed = term.size() + entry.locator_size + kEntryOverhead;
  if (leaf_.size() + restarts_.size() * sizeof(uint16_t) + needed > kPageBytes) finish_leaf();

  size_t shared = shared_prefix(previous_, term);
  if (leaf_terms_ == 0) {
    top_.add_leaf({}, top_.term_count, term.substr(0, top_.term_count > 0 ? shared + 1 : 0));
  }
  if (leaf_terms_ % kRestartTerms == 0) {
    restarts_.push_back(static_cast<uint16_t>(leaf_.size()));
    shared = 0;
  }

  const size_t suffix = term.size() - shared;
  leaf_.put_byte(std::min(shared, kLongLength) << 4 | std::min(suffix, kLongLength));
  if (shared >= kLongLength) leaf_.put_varint(shared);
  if (suffix >= kLongLength) leaf_.put_varint(suffix);
  leaf_.put_bytes(bytes_of(term.substr(shared)));
  leaf_.put_varint(uint64_t{entry.doc_count - 1} << kLocatorSizeBits | entry.locator_size);
  leaf_.put_bytes(entry.locator());

  previous_ = term;
  ++leaf_terms_;
  ++top_.term_count;
}

void DictionaryWriter::finish_leaf() {
  if (leaf_terms_ == 0) return;
  for (const uint16_t offset : restarts_) leaf_.put(offset);
  top_.leaves.back().run = append_run(*out_, leaf_.bytes());
  leaf_.clear();
  restarts_.clear();
  leaf_terms_ = 0;
}

DictionaryTop DictionaryWriter::finish() {
  finish_leaf();
  return std::move(top_);
}

class TermCursor::Target {
 public:
  explicit Target(std::string_view text) : text_(text), head_(head_of(text)) {}

  std::string_view text() const { return text_; }

  // `term` is called only if the heads are equal.
  template <class GetTerm>
  bool is_before(uint64_t head, GetTerm term) const {
    if (head_ == head) [[unlikely]] {
      return text_ < term();
    }
    return head_ < head;
  }

 private:
  std::string_view text_;
  uint64_t head_;
};

void TermCursor::open_leaf(size_t leaf) {
  if (leaf == leaf_) return;
  const auto& leaves = top_->leaves;
  leaf_end_id_ = leaf + 1 < leaves.size() ? leaves[leaf + 1].first_term : top_->term_count;
  restart_count_ = (leaf_end_id_ - leaves[leaf].first_term - 1) / kRestartTerms + 1;

  const Bytes bytes = reader_.read(leaves[leaf].run);
  const size_t restart_bytes = restart_count_ * sizeof(uint16_t);
  check_stored(restart_bytes <= bytes.size(), "a dictionary leaf is too short");
  entries_ = bytes.first(bytes.size() - restart_bytes);
  restarts_ = bytes.data() + entries_.size();
  leaf_ = leaf;
}

inline ByteReader TermCursor::entries_from(uint32_t restart) const {
  ByteReader in(entries_);
  in.get_bytes(load_unaligned<uint16_t>(restarts_ + restart * sizeof(uint16_t)));
  return in;
}

void TermCursor::go_to_restart(uint32_t restart) {
  in_ = entries_from(restart);
  next_id_ = top_->leaves[leaf_].first_term + restart * kRestartTerms;
  term_size_ = 0;
}

// Returns how many bytes the term shares with the one before.
[[gnu::always_inline]] inline size_t TermCursor::read_entry() {
  ByteReader in = in_;
  const auto [shared, suffix] = read_term(in);
  const uint64_t counts = read_counts(in);
  const size_t locator_size = counts & ((1U << kLocatorSizeBits) - 1);
  check_stored(
      locator_size <= TermEntry::kMaxLocatorBytes && counts >> kLocatorSizeBits < INT32_MAX,
      "a term's entry is malformed");
  doc_count_ = static_cast<uint32_t>(counts >> kLocatorSizeBits) + 1;
  locator_ = in.get_bytes(locator_size);
  in_ = in;
  ++next_id_;

  check_stored(shared <= term_size_, "a term shares more than its neighbour has");
  term_size_ = shared + suffix.size();
  if (term_size_ + kPageSlack > term_.size()) term_.resize(term_size_ + 2 * kPageSlack);
  // The page's slack lets the usual short suffix be one fixed-size copy.
  if (suffix.size() <= kPageSlack) {
    std::memcpy(term_.data() + shared, suffix.data(), kPageSlack);
  } else {
    std::memcpy(term_.data() + shared, suffix.data(), suffix.size());
  }
  return shared;
}

// Goes on to the next leaf, if that is where the next term is.
inline bool TermCursor::has_next() {
  if (next_id_ != leaf_end_id_) return true;
  if (next_id_ == top_->term_count) return false;
  open_leaf(leaf_ + 1);  // a new cursor's wraps to the first
  go_to_restart(0);
  return true;
}

bool TermCursor::next() {
  if (!has_next()) return false;
  read_entry();
  return true;
}

// A term that keeps the byte at which the one before fell short of the target falls short too.
bool TermCursor::scan_to(std::string_view target) {
  size_t matched = shared_prefix(term(), target);
  while (has_next()) {
    const size_t shared = read_entry();
    if (shared > matched) continue;
    const size_t limit = std::min(term_size_, target.size());
    for (matched = shared; matched < limit && term_[matched] == target[matched];) ++matched;
    if (matched == target.size()) return true;
    if (matched<term_size_&& static_cast<uint8_t>(term_[matched])> static_cast<uint8_t>(
            target[matched])) {
      return true;
    }
  }
  return false;
}

inline bool TermCursor::is_before_leaf(const Target& target, size_t leaf) const {
  return target.is_before(top_->heads[leaf], [&] { return top_->separator(leaf); });
}

[[gnu::always_inline]] inline bool TermCursor::is_before_restart(const Target& target,
                                                                 size_t restart) const {
  ByteReader in = entries_from(restart);
  const std::string_view term = read_term(in).suffix;
  return target.is_before(head_in_page(term), [term] { return term; });
}

// A leaf is seldom in the processor's cache. Asking for all that a search may read takes about as
// long as one miss, where the search itself would wait for one after another.
bool TermCursor::seek_in_leaf(size_t leaf, const Target& target) {
  constexpr size_t kLineBytes = 64;
  constexpr size_t kScannedBytes = 256;
  open_leaf(leaf);
  for (uint32_t restart = 0; restart < restart_count_; ++restart) {
    __builtin_prefetch(entries_from(restart).position());
  }
  go_to_restart(
      last_not_after(0, restart_count_, [&](size_t at) { return is_before_restart(target, at); }));
  for (size_t at = kLineBytes; at < std::min(kScannedBytes + 1, in_.remaining());
       at += kLineBytes) {
    __builtin_prefetch(in_.position() + at);
  }
  return scan_to(target.text());
}

bool TermCursor::seek(std::string_view text) {
  if (top_->term_count == 0) return false;
  const Target target(text);
  const size_t leaf =
      last_not_after(0, top_->leaves.size(), [&](size_t at) { return is_before_leaf(target, at); });
  return seek_in_leaf(leaf, target);
}

// It never moves back, so a walk ends even in a dictionary whose order is damaged.
bool TermCursor::advance(std::string_view text) {
  const Target target(text);
  const size_t leaf = last_not_after_near(leaf_, top_->leaves.size(),
                                          [&](size_t at) { return is_before_leaf(target, at); });
  if (leaf != leaf_) return seek_in_leaf(leaf, target);
  const size_t current = (next_id_ - top_->leaves[leaf].first_term) / kRestartTerms;
  const size_t restart =
      last_not_after_near(current, std::max<size_t>(restart_count_, current + 1),
                          [&](size_t at) { return is_before_restart(target, at); });
  if (restart != current) go_to_restart(restart);
  return scan_to(text);
}

bool TermCursor::seek(TermId id) {
  const auto target = static_cast<uint32_t>(id);
  if (target >= top_->term_count) return false;
  const bool just_ahead = next_id_ > 0 && target + 1 - next_id_ < kRestartTerms;
  if (!just_ahead) {
    open_leaf(last_not_after(0, top_->leaves.size(),
                             [&](size_t leaf) { return top_->leaves[leaf].first_term > target; }));
    go_to_restart((target - top_->leaves[leaf_].first_term) / kRestartTerms);
  } else if (const uint32_t in_leaf = target - top_->leaves[leaf_].first_term;
             target >= next_id_ && target < leaf_end_id_ &&
             in_leaf % kRestartTerms < target - next_id_) {
    go_to_restart(in_leaf / kRestartTerms);
  }
  while (next_id_ <= target && has_next()) read_entry();
  return true;
}

TermEntry TermCursor::entry() const {
  TermEntry entry{doc_count_, static_cast<uint8_t>(locator_.size())};
  std::copy(locator_.begin(), locator_.end(), entry.locator_bytes.begin());
  return entry;
}

}  // namespace winnow
