// The options of a text column: how it is analysed, stored and ranked.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace winnow {

enum class TokenizerKind : uint8_t { Unicode, Whitespace, Code, Ngram };

// Raise this whenever any text gives other tokens than before. An index keeps its version until it
// is rebuilt. The first knew no overlapping tokens or look-alikes, and dropped stop words.
inline constexpr uint32_t kAnalyzerVersion = 2;

struct AnalyzerSpec {
  static constexpr std::array<const char*, 10> kOptionNames = {
      "tokenizer",    "min_gram", "max_gram",  "language", "stopwords",
      "dictionaries", "unaccent", "positions", "k1",       "b"};

  TokenizerKind tokenizer = TokenizerKind::Unicode;
  uint32_t min_gram = 0;  // both 0 unless the tokenizer is Ngram
  uint32_t max_gram = 0;
  std::string language;                // empty for none
  bool language_stopwords = true;      // or else `stopwords`
  std::vector<std::string> stopwords;  // sorted and distinct
  std::vector<std::string> dictionaries;
  bool unaccent = false;
  uint32_t version = kAnalyzerVersion;  // not an option of an index, whose metapage has it

  // These do not change the tokens.
  bool positions = true;
  float k1 = 1.2F;
  float b = 0.75F;

  // Reads "language=english, stopwords='a,an'". Throws on an unknown name or a bad value; whether
  // a language or a dictionary exists is for the server to say.
  static AnalyzerSpec parse(std::string_view options);

  // The same an option at a time: any number of set(), then finish().
  void set(std::string_view name, std::string_view value);
  void finish();

  // The options that are not defaults, in a form that parse() reads. Equal specs print alike.
  std::string to_string() const;

  // Whether both make the same tokens, so that an index built with one answers for the other.
  bool analyzes_like(const AnalyzerSpec& other) const;

  bool is_first_version() const { return version == 1; }

  // Whether joined words are split into parts, and scripts without spaces into characters.
  bool splits_words() const {
    return !is_first_version() &&
           (tokenizer == TokenizerKind::Unicode || tokenizer == TokenizerKind::Code);
  }

  bool operator==(const AnalyzerSpec&) const = default;
};

// "Valid options are ...", for an error's hint.
std::string valid_options_hint();

}  // namespace winnow
