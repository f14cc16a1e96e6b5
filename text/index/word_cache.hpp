// Gives an Inverter whole texts, and remembers the tokens that each word became. So a word that was
// seen before takes one look-up, in place of splitting, folding, stemming and numbering it.
//
// A word here is whatever lies between ASCII spaces or control characters.
#pragma once

#include <array>
#include <string_view>

#include "text/analysis/analyzer.hpp"
#include "text/index/inverter.hpp"

namespace winnow {

class WordCache {
 public:
  // A dictionary may read several words together, and a word has too many n-grams to remember.
  static bool suits(const AnalyzerSpec& spec) {
    return spec.dictionaries.empty() && spec.tokenizer != TokenizerKind::Ngram;
  }

  // Both must outlive this.
  WordCache(Analyzer& analyzer, Inverter& inverter);
  WordCache(const WordCache&) = delete;
  WordCache& operator=(const WordCache&) = delete;

  // Adds a whole row.
  void add_row(std::string_view text);

  size_t memory_used() const { return entries_.size() * sizeof(Entry); }

  // Gives back the memory. No row may follow.
  void release() { entries_ = ScatteredArray<Entry>(); }

 private:
  static constexpr size_t kBatchWords = 64;
  static constexpr size_t kMaxWordBytes = 30;

  // The word, padded with zeros. An entry has its counts and a flag in the two bytes that are left.
  using Key = std::array<uint64_t, 4>;

  struct alignas(64) Entry {
    bool has(const Key& word) const;

    Key key;
    Inverter::NumberedTokens tokens;
  };

  // One that is not in the cache.
  struct NewWord {
    uint32_t index;  // in its batch
    uint32_t end;    // in `new_text_`
    uint32_t tokens;
    uint32_t uncounted;
  };

  Entry& entry_for(const Key& key);
  void add_words(std::string_view text, std::span<const uint32_t> edges);
  void add_uncached(std::string_view text);
  bool analyze_new_words(std::span<NewWord> words);
  void remember(const Key& key, Entry& entry, std::span<const uint32_t> tokens, uint32_t uncounted);
  void analyze(std::string_view text, const TokenConsumer& observe);
  void grow();

  Analyzer& analyzer_;
  Inverter& inverter_;
  std::array<bool, 256> is_trimmed_{};  // the punctuation that changes nothing at a word's ends
  ScatteredArray<Entry> entries_;
  int hash_shift_;
  size_t added_ = 0;

  std::string new_text_;
  std::vector<uint32_t> new_tokens_;
  uint32_t uncounted_ = 0;  // in the row
  uint32_t previous_ = 0;   // the last token's position entry, as the next word counts positions
};

}  // namespace winnow
