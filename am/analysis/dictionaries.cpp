#include "am/analysis/dictionaries.hpp"

#include "am/analysis/text_datum.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"

extern "C" {
#include "tsearch/ts_cache.h"
#include "tsearch/ts_public.h"
#include "utils/memutils.h"
}

namespace winnow {
namespace {

// What dictionaries allocate lasts until the next word.
MemoryContext scratch_memory() {
  static MemoryContext memory = pg_call([] {
    return AllocSetContextCreate(TopMemoryContext, "winnow dictionaries", ALLOCSET_DEFAULT_SIZES);
  });
  return memory;
}

class DictionaryFilter final : public TokenFilter {
 public:
  explicit DictionaryFilter(std::vector<Oid> dictionaries)
      : dictionaries_(std::move(dictionaries)) {}

  void start() override {
    words_.clear();
    shift_ = 0;
  }

  void push(std::span<const Token> words, const TokenConsumer& consume) override {
    for (const Token& token : words) {
      Word& word = words_.emplace_back(Word{.place = token, .utf8 = std::string(token.term)});
      word.is_usable = to_dictionary_word(word.utf8, word.encoded);
    }
    replace_words(false, consume);
  }

  void finish(const TokenConsumer& consume) override { replace_words(true, consume); }

 private:
  struct Word {
    Token place;  // its term is not valid
    std::string utf8;
    std::string encoded;
    bool is_usable = false;
  };

  struct Replacement {
    const TSLexeme* lexemes = nullptr;  // null if no dictionary knows the word
    size_t words = 1;                   // how many it replaces
    bool needs_more_words = false;
  };

  void replace_words(bool is_last, const TokenConsumer& consume) {
    MemoryContext scratch = scratch_memory();
    size_t at = 0;
    while (at < words_.size()) {
      check_interrupts();
      const Replacement replacement = pg_call([&] {
        MemoryContextReset(scratch);
        MemoryContext caller = MemoryContextSwitchTo(scratch);
        const Replacement found = look_up(at, is_last);
        MemoryContextSwitchTo(caller);
        return found;
      });
      if (replacement.needs_more_words) break;
      emit(replacement.lexemes, words_[at], words_[at + replacement.words - 1], consume);
      at += replacement.words;
    }
    words_.erase(words_.begin(), words_.begin() + static_cast<ptrdiff_t>(at));
  }

  // Plain C. A filtering dictionary, such as unaccent, hands its output to the next.
  Replacement look_up(size_t at, bool is_last) const {
    Replacement filtered;
    if (!words_[at].is_usable) return filtered;
    const char* word = words_[at].encoded.c_str();
    for (const Oid dictionary : dictionaries_) {
      const Replacement found = look_up_in(dictionary, word, at, is_last);
      if (found.needs_more_words) return found;
      if (found.lexemes == nullptr) continue;
      if (found.lexemes->lexeme == nullptr || (found.lexemes->flags & TSL_FILTER) == 0)
        return found;
      filtered = found;
      word = found.lexemes->lexeme;
    }
    return filtered;
  }

  // Plain C. A thesaurus asks for one word after another, and its longest match wins.
  Replacement look_up_in(Oid oid, const char* word, size_t at, bool is_last) const {
    TSDictionaryCacheEntry* dictionary = lookup_ts_dictionary_cache(oid);
    DictSubState state = {};
    Replacement longest;
    for (size_t count = 1;; ++count) {
      state.getnext = false;
      const Datum lexemes = FunctionCall4(
          &dictionary->lexize, PointerGetDatum(dictionary->dictData), PointerGetDatum(word),
          Int32GetDatum(static_cast<int32>(strlen(word))), PointerGetDatum(&state));
      if (DatumGetPointer(lexemes) != nullptr) {
        longest = {reinterpret_cast<const TSLexeme*>(DatumGetPointer(lexemes)), count};
      }
      if (!state.getnext) return longest;
      if (at + count == words_.size()) {
        longest.needs_more_words = !is_last;
        return longest;
      }
      if (!words_[at + count].is_usable) return longest;
      word = words_[at + count].encoded.c_str();
    }
  }

  // Later words move up or down to follow a replacement that has another number of words.
  void emit(const TSLexeme* lexemes, const Word& first, const Word& last,
            const TokenConsumer& consume) {
    Token token = {first.utf8, first.place.position + shift_, first.place.begin, last.place.end};
    if (lexemes == nullptr) consume({&token, 1});
    const TSLexeme* first_here = lexemes;
    for (const TSLexeme* each = lexemes; each != nullptr && each->lexeme != nullptr; ++each) {
      if ((each->flags & TSL_ADDPOS) != 0 && each != lexemes) {
        ++token.position;
        first_here = each;
      }
      const auto repeats = [each](const TSLexeme& other) {
        return strcmp(other.lexeme, each->lexeme) == 0;
      };
      if (std::any_of(first_here, each, repeats)) continue;
      token.term = to_utf8(each->lexeme, buffer_);
      consume({&token, 1});
    }
    shift_ = token.position - last.place.position;
  }

  std::vector<Oid> dictionaries_;
  std::vector<Word> words_;  // not yet replaced
  uint32_t shift_ = 0;       // added to positions, modulo 2^32
  std::string buffer_;
};

}  // namespace

std::unique_ptr<TokenFilter> make_dictionary_filter(std::vector<Oid> dictionaries) {
  return std::make_unique<DictionaryFilter>(std::move(dictionaries));
}

}  // namespace winnow
