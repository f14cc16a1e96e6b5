#include "text/analysis/analyzer.hpp"

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/beginnings.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/term_maker.hpp"
#include "text/analysis/term_memo.hpp"
#include "text/analysis/token_batch.hpp"
#include "text/analysis/tokenizer.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {

class Analyzer::Pipeline {
 public:
  Pipeline(const AnalyzerSpec& spec, Lexicon lexicon)
      : spec_(spec),
        tokenizer_(spec),
        maker_(spec, lexicon),
        dictionaries_(std::move(lexicon.dictionaries)) {}

  uint32_t analyze(std::string_view text, bool finds_words, const TokenConsumer& consume) {
    text_ = text;
    gram_position_ = 0;
    TokenBatch terms(consume);
    const TokenConsumer reduce = [this, &terms](std::span<const Token> words) {
      if (spec_.tokenizer == TokenizerKind::Ngram) {
        for (const Token& word : words) add_grams(word, terms);
      } else {
        add_terms(words, terms);
      }
    };
    if (dictionaries_) {
      look_up(text, reduce, terms);
    } else {
      tokenizer_.split(text, finds_words, reduce);
    }
    terms.flush();
    return spec_.tokenizer == TokenizerKind::Ngram ? gram_position_ : tokenizer_.positions();
  }

  void split(std::string_view text, const TokenConsumer& consume) {
    TokenBatch spelt(consume);
    tokenizer_.split(text, false, [&](std::span<const Token> words) {
      for (const Token& word : words) {
        maker_.spell(word.term, term_);
        spelt.add(term_, word);
      }
    });
    spelt.flush();
  }

  TermMaker& maker() { return maker_; }

  size_t memory_used() const {
    return sizeof *this + short_memo_.memory_used() + long_memo_.memory_used() +
           maker_.memory_used();
  }

 private:
  using ShortMemo = TermMemo<16, 4 << 20>;  // both of a word's slots are in one cache line
  using LongMemo = TermMemo<32, 2 << 20>;

  void look_up(std::string_view text, const TokenConsumer& reduce, TokenBatch& terms) {
    // To the first version, each lexeme was a word in its own right.
    const TokenConsumer reduce_as_words = [&reduce](std::span<const Token> lexemes) {
      for (const Token& lexeme : lexemes) {
        const Token word = {lexeme.term, lexeme.position, lexeme.begin, lexeme.end};
        reduce({&word, 1});
      }
    };
    uint32_t done = 0;
    const TokenConsumer reduce_lexemes = [&](std::span<const Token> lexemes) {
      for (const Token& lexeme : lexemes) {
        reduce({&lexeme, 1});
        if (lexeme.role != Role::Word || lexeme.begin < done) continue;
        done = lexeme.end;
        add_replaced_words(lexeme, terms);
      }
    };
    const TokenConsumer& consume = spec_.is_first_version() ? reduce_as_words : reduce_lexemes;
    const TokenConsumer push = [&](std::span<const Token> words) {
      dictionaries_->push(words, consume);
    };
    dictionaries_->start();
    TokenBatch lowered(push);
    tokenizer_.split(text, true, [&](std::span<const Token> words) {
      for (const Token& word : words) {
        if (!lower_for_dictionary(word.term, maker_.folding(), term_)) {
          lowered.flush();
          push({&word, 1});
          continue;
        }
        maker_.apostrophes().remove_elision(term_);
        lowered.add(term_, word);
      }
    });
    lowered.flush();
    dictionaries_->finish(consume);
  }

  // Nothing can be guessed about what a dictionary makes of a word.
  void add_replaced_words(Token lexeme, TokenBatch& terms) {
    std::string_view written = text_.substr(lexeme.begin, lexeme.end - lexeme.begin);
    if (!maker_.stores_beginnings() || is_stop_term(lexeme.term)) return;
    std::string replacement;
    std::string spelling;
    maker_.spell(lexeme.term, replacement);
    for (lexeme.role = Role::Form; !(written = trim(written)).empty();) {
      const std::string_view word = written.substr(0, written.find_first_of(kSpaces));
      maker_.spell(word, spelling);
      if (spelling != replacement) terms.add(beginning_term(spelling), lexeme);
      written.remove_prefix(word.size());
    }
  }

  size_t readable_bytes(const Token& word) const {
    return word.term.data() == text_.data() + word.begin ? text_.size() - word.begin : 0;
  }

  // A memo is larger than the processor's nearest caches, so a batch's slots are fetched together.
  void add_terms(std::span<const Token> words, TokenBatch& terms) {
    std::array<ShortMemo::Lookup, Tokenizer::kBatchWords> lookups;
    for (size_t i = 0; i < words.size(); ++i) {
      short_memo_.prepare(words[i].term, readable_bytes(words[i]), lookups.at(i));
    }
    for (size_t i = 0; i < words.size(); ++i) {
      if (lookups[i].fits) [[likely]] {
        add_term(words[i], short_memo_, lookups[i], terms);
      } else {
        LongMemo::Lookup lookup;
        long_memo_.prepare(words[i].term, readable_bytes(words[i]), lookup);
        add_term(words[i], long_memo_, lookup, terms);
      }
    }
  }

  template <class Memo>
  [[gnu::always_inline]] void add_term(const Token& word, Memo& memo,
                                       const typename Memo::Lookup& lookup, TokenBatch& terms) {
    const auto* entry = memo.find(lookup);
    if (entry != nullptr && !TermMaker::are_several({entry->term.data(), entry->size})) [[likely]] {
      std::memcpy(terms.room(), entry, sizeof entry->term + sizeof entry->size);
      terms.commit(entry->size, word);
    } else if (entry != nullptr) {
      add_forms({entry->term.data(), entry->size}, word, terms);
    } else {
      maker_.make(word.term, term_);
      memo.add(lookup, term_);
      add_forms(term_, word, terms);
    }
  }

  void add_forms(std::string_view forms, Token word, TokenBatch& terms) {
    const bool is_whole = word.role == Role::Whole;  // its parts can be typed in its place
    for (bool is_first = true; !forms.empty(); is_first = false) {
      const std::string_view form = forms.substr(0, forms.find(TermMaker::kSeparator));
      forms.remove_prefix(std::min(form.size() + 1, forms.size()));
      if (is_first || !TermMaker::is_beginning(form)) {
        terms.add(form, word);
      } else if (!is_whole) {
        terms.add(maker_.beginning_for(form, word.term), word);
      }
      if (word.role == Role::Word) word.role = Role::Form;
    }
  }

  void add_grams(const Token& word, TokenBatch& terms) {
    if (maker_.make(word.term, term_)) {
      if (is_stop_term(term_)) {
        terms.add(term_, {{}, gram_position_++, word.begin, word.end});
      } else {
        add_grams_of(term_, term_.size(), word, terms);
      }
      return;
    }
    // The grams that begin near the end of a piece wait for the next.
    std::string unread;
    for (std::string_view rest = word.term; !rest.empty();) {
      check_interrupts();
      fold(take_piece(rest), maker_.folding(), term_);
      unread += term_;
      const size_t waiting =
          rest.empty() || spec_.is_first_version() ? 0 : spec_.max_gram * U8_MAX_LENGTH;
      const size_t read = character_start(unread, unread.size() - std::min(waiting, unread.size()));
      add_grams_of(unread, read, word, terms);
      unread.erase(0, read);
    }
  }

  // A gram's position counts characters, so that a phrase of grams is a substring. A word that is
  // shorter than min_gram is kept whole. Grams begin in the first `starts` bytes.
  void add_grams_of(std::string_view term, size_t starts, const Token& word, TokenBatch& terms) {
    const bool has_same_offsets = term.size() == word.end - word.begin;
    for (size_t start = 0; start < starts; next_character(term, start), ++gram_position_) {
      size_t end = start;
      for (uint32_t length = 1; length <= spec_.max_gram && end < term.size(); ++length) {
        next_character(term, end);
        if (length < spec_.min_gram && (start > 0 || end < term.size())) continue;
        Token gram = {term.substr(start, end - start), gram_position_, word.begin, word.end};
        if (has_same_offsets) {
          gram.begin = static_cast<uint32_t>(character_start(text_, word.begin + start));
          gram.end = static_cast<uint32_t>(character_start(text_, word.begin + end));
        }
        terms.add(gram.term, gram);
      }
    }
    if (starts == term.size()) ++gram_position_;
  }

  const AnalyzerSpec& spec_;
  Tokenizer tokenizer_;
  TermMaker maker_;
  std::unique_ptr<TokenFilter> dictionaries_;
  ShortMemo short_memo_;
  LongMemo long_memo_;

  std::string_view text_;
  uint32_t gram_position_ = 0;
  std::string term_;
};

Analyzer::Analyzer(AnalyzerSpec spec, Lexicon lexicon)
    : spec_(std::move(spec)), pipeline_(std::make_unique<Pipeline>(spec_, std::move(lexicon))) {}

Analyzer::~Analyzer() = default;

uint32_t Analyzer::analyze(std::string_view text, const TokenConsumer& consume) {
  return pipeline_->analyze(text, stores_unspaced_words(), consume);
}

void Analyzer::analyze_query(std::string_view text, const TokenConsumer& consume) {
  pipeline_->analyze(text, true, consume);
}

void Analyzer::split(std::string_view text, const TokenConsumer& consume) {
  pipeline_->split(text, consume);
}

bool Analyzer::is_stop_word(std::string_view word) const {
  return pipeline_->maker().is_stop_word(word);
}

bool Analyzer::may_begin_stop_word(std::string_view prefix) const {
  return !spec_.is_first_version() && pipeline_->maker().may_begin_stop_word(prefix);
}

std::string Analyzer::verbatim_term(std::string_view text) const {
  std::string term;
  if (fold_to_term(text, folding(), term) && spec_.splits_words()) {
    remove_joiners(term);
  }
  return term;
}

std::string Analyzer::whole_term(std::string_view term, std::string_view source) const {
  // In the first version, dictionaries get their words shortened, and with their accents.
  const Folding folding = pipeline_->maker().folding();
  const bool unaccents_later =
      folding.unaccent && !spec_.dictionaries.empty() && spec_.is_first_version();
  const std::optional<std::string_view> kept = kept_beginning(term);
  std::optional<std::string> ending = lost_ending(
      source, {folding.turkish, folding.unaccent && !unaccents_later, folding.look_alikes});
  if (!kept || !ending) return std::string(term);
  if (!unaccents_later) return std::move(ending->insert(0, *kept));

  std::string whole(*kept);
  std::string piece;
  for (std::string_view rest = *ending; !rest.empty(); whole += piece) {
    check_interrupts();
    fold(take_piece(rest), folding, piece);
  }
  return whole;
}

std::string Analyzer::spell(std::string_view word) const {
  std::string spelling;
  pipeline_->maker().spell(word, spelling);
  return spelling;
}

bool Analyzer::stores_beginnings() const { return pipeline_->maker().stores_beginnings(); }

std::string Analyzer::beginning_of_stems(std::string_view beginning) {
  return winnow::beginning_of_stems(pipeline_->maker(), beginning);
}

const std::set<std::string, std::less<>>& Analyzer::stop_words() const {
  return pipeline_->maker().stop_words();
}

const std::vector<std::string>& Analyzer::endings() const { return pipeline_->maker().endings(); }

Folding Analyzer::folding() const { return pipeline_->maker().folding(); }

size_t Analyzer::memory_used() const { return pipeline_->memory_used(); }

std::string Analyzer::stem(std::string_view word) {
  std::string term(word);
  pipeline_->maker().stem(term);
  return term;
}

}  // namespace winnow
