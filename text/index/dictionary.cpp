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

// Terms are short and soon differ, so this beats a call of memcmp.
bool is_before(std::string_view a, std::string_view b) {
  const size_t shared = shared_prefix(a, b);
  if (shared == b.size()) return false;
  return shared == a.size() || static_cast<uint8_t>(a[shared]) < static_cast<uint8_t>(b[shared]);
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

// The last index in [low, end) whose key is at most the target, or `low`.
template <class IsAfterTarget>
size_t last_not_after(size_t low, size_t end, IsAfterTarget is_after) {
  while (end - low > 1) {
    const size_t middle = low + (end - low) / 2;
    (is_after(middle) ? end : low) = middle;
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
  for (uint32_t i = 0; i < leaf_count; ++i) {
    const Run run = Run::read(in);
    const uint32_t first_term = in.get_varint32();
    check_stored(i == 0 ? first_term == 0
                        : first_term > top.leaves.back().first_term && first_term < top.term_count,
                 "a dictionary's leaves are out of order");
    top.separators += in.get_string();
    top.leaves.push_back({run, first_term, top.separators.size()});
  }
  return top;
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
    if (top_.term_count > 0) top_.separators += term.substr(0, shared + 1);
    top_.leaves.push_back({{}, top_.term_count, top_.separators.size()});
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

ByteReader TermCursor::entries_from(uint32_t restart) const {
  ByteReader in(entries_);
  in.get_bytes(load_unaligned<uint16_t>(restarts_ + restart * sizeof(uint16_t)));
  return in;
}

void TermCursor::go_to_restart(uint32_t restart) {
  in_ = entries_from(restart);
  next_id_ = top_->leaves[leaf_].first_term + restart * kRestartTerms;
  term_size_ = 0;
}

void TermCursor::read_entry() {
  const auto [shared, suffix] = read_term(in_);
  check_stored(shared <= term_size_, "a term shares more than its neighbour has");
  term_size_ = shared + suffix.size();
  if (term_size_ + kPageSlack > term_.size()) term_.resize(term_size_ + 2 * kPageSlack);
  // The page's slack lets the usual short suffix be one fixed-size copy.
  if (suffix.size() <= 16) {
    std::memcpy(term_.data() + shared, suffix.data(), 16);
  } else {
    std::memcpy(term_.data() + shared, suffix.data(), suffix.size());
  }

  const uint64_t counts = in_.get_varint();
  const size_t locator_size = counts & ((1U << kLocatorSizeBits) - 1);
  check_stored(
      locator_size <= TermEntry::kMaxLocatorBytes && counts >> kLocatorSizeBits < INT32_MAX,
      "a term's entry is malformed");
  doc_count_ = static_cast<uint32_t>(counts >> kLocatorSizeBits) + 1;
  locator_ = in_.get_bytes(locator_size);
  ++next_id_;
}

bool TermCursor::next() {
  if (next_id_ >= top_->term_count) return false;
  if (next_id_ == leaf_end_id_) {
    open_leaf(leaf_ + 1);  // a new cursor's wraps to the first
    go_to_restart(0);
  }
  read_entry();
  return true;
}

std::string_view TermCursor::restart_term(size_t restart) const {
  ByteReader in = entries_from(restart);
  return read_term(in).suffix;
}

bool TermCursor::scan_to(std::string_view target) {
  while (next()) {
    if (!is_before(term(), target)) return true;
  }
  return false;
}

bool TermCursor::seek(std::string_view target) {
  if (top_->term_count == 0) return false;
  open_leaf(last_not_after(0, top_->leaves.size(),
                           [&](size_t leaf) { return is_before(target, top_->separator(leaf)); }));
  go_to_restart(last_not_after(0, restart_count_,
                               [&](size_t at) { return is_before(target, restart_term(at)); }));
  return scan_to(target);
}

// It never moves back, so a walk ends even in a dictionary whose order is damaged.
bool TermCursor::advance(std::string_view target) {
  const size_t leaf = last_not_after_near(leaf_, top_->leaves.size(), [&](size_t at) {
    return is_before(target, top_->separator(at));
  });
  if (leaf != leaf_) {
    open_leaf(leaf);
    go_to_restart(0);
  }
  const size_t current = (next_id_ - top_->leaves[leaf].first_term) / kRestartTerms;
  const size_t restart =
      last_not_after_near(current, std::max<size_t>(restart_count_, current + 1),
                          [&](size_t at) { return is_before(target, restart_term(at)); });
  if (restart != current) go_to_restart(restart);
  return scan_to(target);
}

bool TermCursor::seek(TermId id) {
  const auto target = static_cast<uint32_t>(id);
  if (target >= top_->term_count) return false;
  const bool just_ahead = next_id_ > 0 && target + 1 - next_id_ < kRestartTerms;
  if (!just_ahead) {
    open_leaf(last_not_after(0, top_->leaves.size(),
                             [&](size_t leaf) { return top_->leaves[leaf].first_term > target; }));
    go_to_restart((target - top_->leaves[leaf_].first_term) / kRestartTerms);
  }
  while (next_id_ <= target) next();
  return true;
}

TermEntry TermCursor::entry() const {
  TermEntry entry{doc_count_, static_cast<uint8_t>(locator_.size())};
  std::copy(locator_.begin(), locator_.end(), entry.locator_bytes.begin());
  return entry;
}

}  // namespace winnow
