#include "am/analysis/dictionaries.hpp"

#include "am/analysis/text_datum.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"
#include "text/analysis/characters.hpp"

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
      word.is_usable = token.role != Role::Character && token.role != Role::Pair &&
                       token.term.size() <= kMaxTermBytes &&
                       to_dictionary_word(word.utf8, word.encoded);
      if (!word.is_usable || token.role != Role::Whole) continue;
      std::string joined = word.utf8;
      remove_joiners(joined);
      if (joined != word.utf8) to_dictionary_word(joined, word.joined);
    }
    replace_words(false, consume);
  }

  void finish(const TokenConsumer& consume) override { replace_words(true, consume); }

 private:
  struct Word {
    Token place;  // its term is not valid
    std::string utf8;
    std::string encoded;
    std::string joined;  // encoded too: "email", to try after "e-mail"
    bool is_usable = false;
  };

  struct Replacement {
    const TSLexeme* lexemes = nullptr;  // null if no dictionary knows the word
    size_t words = 1;                   // how many it replaces, with what overlaps them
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
        const Word& word = words_[at];
        Replacement found;
        if (word.is_usable) found = look_up(word.encoded.c_str(), at, is_last);
        if (found.lexemes == nullptr && !word.joined.empty()) {
          found = look_up(word.joined.c_str(), at, is_last);
        }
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
  Replacement look_up(const char* word, size_t at, bool is_last) const {
    Replacement filtered;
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
      if (!state.getnext || words_[at].place.overlaps()) return longest;
      while (at + count < words_.size() && words_[at + count].place.overlaps()) ++count;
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
    Token token = first.place;
    token.position += shift_;
    token.end = last.place.end;
    if (lexemes == nullptr || lexemes->lexeme == nullptr) {
      const bool is_stop = lexemes != nullptr && !token.overlaps();
      buffer_ = is_stop ? stop_term(first.utf8) : first.utf8;
      token.term = buffer_;
      consume({&token, 1});
    }
    for (const TSLexeme* here = lexemes; here != nullptr && here->lexeme != nullptr;) {
      const TSLexeme* end = here + 1;
      while (end->lexeme != nullptr && (end->flags & TSL_ADDPOS) == 0) ++end;
      emit_forms({here, end}, token, consume);
      here = end;
      if (token.overlaps()) return;
      if (here->lexeme != nullptr) ++token.position;
    }
    shift_ = token.position - last.place.position;
  }

  // The lexemes of one position. Those that share a variant's number are the parts of a compound.
  void emit_forms(std::span<const TSLexeme> lexemes, Token token, const TokenConsumer& consume) {
    std::vector<uint8_t> readings(lexemes.size(), Token::kAlone);
    uint8_t compound = Token::kAlone;
    for (size_t i = 1; i < lexemes.size(); ++i) {
      if (lexemes[i].nvariant == 0 || lexemes[i].nvariant != lexemes[i - 1].nvariant) continue;
      if (readings[i - 1] == Token::kAlone) compound = static_cast<uint8_t>(compound << 1);
      readings[i - 1] = readings[i] = compound;
    }
    for (size_t i = 0; i < lexemes.size(); ++i) {
      const auto is_same = [&](const TSLexeme& other) {
        return strcmp(other.lexeme, lexemes[i].lexeme) == 0;
      };
      if (std::ranges::any_of(lexemes.first(i), is_same)) continue;
      token.readings = 0;
      for (size_t other = i; other < lexemes.size(); ++other) {
        if (is_same(lexemes[other])) token.readings |= readings[other];
      }
      token.term = to_utf8(lexemes[i].lexeme, buffer_);
      consume({&token, 1});
      if (token.role == Role::Word) token.role = Role::Form;
    }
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
