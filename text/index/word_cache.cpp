#include "text/index/word_cache.hpp"

#include <bit>

#include "columnar/interrupts.hpp"
#include "text/analysis/characters.hpp"

namespace winnow {
namespace {

constexpr int kFirstSlotBits = 6;
constexpr size_t kMaxBytes = 32 << 20;
constexpr size_t kShareOfMemory = 4;  // the inverter has at least so many times as much

// In the last of a key's numbers.
constexpr int kSizeShift = 48;
constexpr int kUncountedShift = 52;
constexpr uint64_t kCountMask = 15;
constexpr uint64_t kWasUsed = uint64_t{1} << 56;
constexpr uint64_t kWordMask = (uint64_t{1} << kSizeShift) - 1;

constexpr size_t kMaxBatchBytes = 1 << 14;  // a longer one has few spaces, and is not worth a copy
constexpr size_t kStretchBytes = 64;

// A bit for each of the first kStretchBytes that is part of a word.
uint64_t word_bytes(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  std::array<uint64_t, kStretchBytes / 8> stretch{};
  if (text.size() >= kStretchBytes) {
    std::memcpy(stretch.data(), text.data(), kStretchBytes);
  } else {
    text.copy(reinterpret_cast<char*>(stretch.data()), kStretchBytes);
  }
  uint64_t bits = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < stretch.size(); ++i) {
    const uint64_t tops = ((stretch[i] & 0x7F * kOnes) + (0x7F - ' ') * kOnes) | stretch[i];
    bits |= (tops >> 7 & kOnes) * 0x0102040810204080 >> 56 << 8 * i;
  }
  return bits;
}

// Of a word that begins at `begin`. One that is too long keeps a byte where no entry has any.
void load_key(std::string_view text, size_t begin, size_t size, std::array<uint64_t, 4>& key) {
  static constexpr auto kMasks = [] {
    std::array<uint8_t, 2 * sizeof key> masks{};
    for (size_t i = 0; i < sizeof key; ++i) masks[i] = 0xFF;
    return masks;
  }();
  if (begin + sizeof key > text.size()) {
    key = {};
    std::memcpy(key.data(), text.data() + begin, size);
    return;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < key.size(); ++i) {
    key[i] = load_unaligned<uint64_t>(bytes_of(text).data() + begin + 8 * i) &
             load_unaligned<uint64_t>(&kMasks[sizeof key - size + 8 * i]);
  }
}

}  // namespace

inline bool WordCache::Entry::has(const Key& word) const {
  return ((key[0] ^ word[0]) | (key[1] ^ word[1]) | (key[2] ^ word[2]) |
          ((key[3] & kWordMask) ^ word[3])) == 0;
}

WordCache::WordCache(Analyzer& analyzer, Inverter& inverter)
    : analyzer_(analyzer),
      inverter_(inverter),
      entries_(size_t{1} << kFirstSlotBits),
      hash_shift_(64 - kFirstSlotBits) {
  for (uint8_t c = 0; analyzer.spec().splits_words() && c < kAsciiKinds.size(); ++c) {
    is_trimmed_[c] = !is_alphanumeric(kAsciiKinds[c]) && c != '+' && c != '#';
  }
}

inline WordCache::Entry& WordCache::entry_for(const Key& key) {
  const uint64_t mixed = key[0] + key[1] * 0xC2B2AE3D27D4EB4F + key[2] * 0x165667B19E3779F9 +
                         (key[3] & kWordMask) * 0x27D4EB2F165667C5;
  return entries_[(mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> hash_shift_];
}

void WordCache::add_row(std::string_view text) {
  uncounted_ = 0;
  previous_ = UINT32_MAX;
  std::array<uint32_t, 2 * kBatchWords> edges;  // where each word begins and ends
  size_t count = 0;
  uint64_t is_in_word = 0;
  for (size_t at = 0; at <= text.size(); at += kStretchBytes) {
    const uint64_t bytes = word_bytes(text.substr(at));
    for (uint64_t bits = bytes ^ (bytes << 1 | is_in_word); bits != 0; bits &= bits - 1) {
      edges[count++] = static_cast<uint32_t>(at + std::countr_zero(bits));
    }
    is_in_word = bytes >> (kStretchBytes - 1);
    if (count + kStretchBytes > edges.size()) {
      add_words(text, std::span(edges).first(count - is_in_word));
      edges[0] = edges[count - 1];
      count = is_in_word;
    }
  }
  add_words(text, std::span(edges).first(count));
  inverter_.finish_row(false, uncounted_);
  if (added_ > entries_.size() / 2) grow();
}

// This table, the analyzer's memo and the inverter's terms are all larger than the processor's
// caches. So a batch's words are sought together, and then its new ones are analysed together.
void WordCache::add_words(std::string_view text, std::span<const uint32_t> edges) {
  check_interrupts();
  const size_t count = edges.size() / 2;
  if (count == 0) return;
  const std::string_view stretch = text.substr(edges[0], edges.back() - edges[0]);
  if (previous_ != UINT32_MAX || stretch.size() > kMaxBatchBytes) return add_uncached(stretch);

  std::array<Key, kBatchWords> keys;
  std::array<Entry*, kBatchWords> entries;
  for (size_t i = 0; i < count; ++i) {
    uint32_t begin = edges[2 * i];
    uint32_t end = edges[2 * i + 1];
    while (is_trimmed_[bytes_of(text)[end - 1]] && end - begin > 1) --end;
    while (is_trimmed_[bytes_of(text)[begin]] && end - begin > 1) ++begin;
    load_key(text, begin, std::min<size_t>(end - begin, kMaxWordBytes + 1), keys[i]);
    __builtin_prefetch(entries[i] = &entry_for(keys[i]));
  }
  std::array<NewWord, kBatchWords + 1> new_words;
  size_t new_count = 0;
  for (uint32_t i = 0; i < count; ++i) {
    new_words[new_count].index = i;
    new_count += entries[i]->has(keys[i]) ? 0 : 1;
  }
  new_words[new_count].index = count;

  new_text_.clear();
  for (NewWord& word : std::span(new_words).first(new_count)) {
    const uint32_t begin = edges[2 * size_t{word.index}];
    new_text_.append(text, begin, edges[2 * size_t{word.index} + 1] - begin) += ' ';
    word = {word.index, static_cast<uint32_t>(new_text_.size())};
  }
  if (!analyze_new_words({new_words.data(), new_count})) return add_uncached(stretch);

  std::span<const uint32_t> tokens = new_tokens_;
  for (size_t i = 0, next = 0;; ++i, ++next) {
    for (; i < new_words[next].index; ++i) {
      const uint64_t counts = entries[i]->key.back() |= kWasUsed;
      inverter_.add_numbered(entries[i]->tokens, counts >> kSizeShift & kCountMask);
      uncounted_ += counts >> kUncountedShift & kCountMask;
    }
    if (i == count) break;
    inverter_.add_numbered(tokens.first(new_words[next].tokens));
    tokens = tokens.subspan(new_words[next].tokens);
    uncounted_ += new_words[next].uncounted;
  }
  tokens = new_tokens_;
  for (const NewWord& word : std::span(new_words).first(new_count)) {
    remember(keys[word.index], *entries[word.index], tokens.first(word.tokens), word.uncounted);
    tokens = tokens.subspan(word.tokens);
  }
}

void WordCache::add_uncached(std::string_view text) {
  analyze(text, [this](std::span<const Token> tokens) {
    for (const Token& token : tokens) uncounted_ += token.adds_to_length() ? 0 : 1;
  });
}

// Sets `new_tokens_`. Tokens are kept by their steps, so it fails if a position has none.
bool WordCache::analyze_new_words(std::span<NewWord> words) {
  new_tokens_.clear();
  if (words.empty()) return true;
  const size_t first = inverter_.open_row().size();
  NewWord* word = words.data();
  size_t count = 0;
  analyze(new_text_, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      word += token.begin >= word->end ? 1 : 0;
      while (token.begin >= word->end) [[unlikely]] {
          ++word;
        }
      ++word->tokens;
      word->uncounted += token.adds_to_length() ? 0 : 1;
    }
    count += tokens.size();
  });
  const std::span<const uint32_t> tokens = inverter_.open_row().subspan(first);
  new_tokens_.assign(tokens.begin(), tokens.end());
  const bool has_short_steps = inverter_.take_back(first, count);
  return std::exchange(previous_, UINT32_MAX) == UINT32_MAX && has_short_steps;
}

// An entry that was used since the last word asked for its place keeps it.
void WordCache::remember(const Key& key, Entry& entry, std::span<const uint32_t> tokens,
                         uint32_t uncounted) {
  if (key.back() > kWordMask || tokens.size() > entry.tokens.size()) return;
  ++added_;
  if ((entry.key.back() & kWasUsed) != 0) {
    entry.key.back() &= ~kWasUsed;
    return;
  }
  entry.key = key;
  entry.key.back() |= uint64_t{tokens.size()} << kSizeShift | uint64_t{uncounted}
                                                                  << kUncountedShift;
  std::copy(tokens.begin(), tokens.end(), entry.tokens.begin());
}

// Adds the text's tokens to the row.
void WordCache::analyze(std::string_view text, const TokenConsumer& observe) {
  const uint32_t positions = analyzer_.analyze(text, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      const uint32_t entry = token.position_entry();
      // The analyzer's terms lie in a batch that has room to spare.
      inverter_.add_token(token.term, step_to(entry, std::exchange(previous_, entry)), true);
    }
    observe(tokens);
    inverter_.number_waiting_tokens();
  });
  previous_ = (previous_ - positions) | UINT32_MAX << kPositionBits;
}

void WordCache::grow() {
  const size_t bytes = 2 * memory_used();
  if (bytes > kMaxBytes ||
      bytes > std::max<size_t>(inverter_.memory_used() / kShareOfMemory, 1 << 16)) {
    return;
  }
  const ScatteredArray<Entry> old =
      std::exchange(entries_, ScatteredArray<Entry>(2 * entries_.size()));
  --hash_shift_;
  added_ = 0;
  for (const Entry& entry : old) {
    if (entry.key[0] != 0) entry_for(entry.key) = entry;
  }
}

}  // namespace winnow
