#include "text/analysis/analyzer.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/term_memo.hpp"
#include "text/analysis/token_batch.hpp"
#include "text/analysis/tokenizer.hpp"
#include "text/analysis/utf8.hpp"
#include "text/analysis/word_forms.hpp"

namespace winnow {

class Analyzer::Pipeline {
 public:
  Pipeline(const AnalyzerSpec& spec, Lexicon lexicon)
      : spec_(spec),
        folding_{.turkish = spec.language == "turkish", .unaccent = spec.unaccent},
        tokenizer_(spec.tokenizer),
        stemmer_(std::move(lexicon.stemmer)),
        dictionaries_(std::move(lexicon.dictionaries)),
        elisions_(elisions_of(spec.language)) {
    for (const std::string& word :
         spec.language_stopwords ? lexicon.language_stopwords : spec.stopwords) {
      fold_to_term(word, folding_, term_);
      stopwords_.insert(term_);
      longest_stopword_ = std::max(longest_stopword_, term_.size());
    }
  }

  void analyze(std::string_view text, const TokenConsumer& consume) {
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
      // Dictionaries list words with their accents.
      dictionaries_->start();
      split(text, {.turkish = folding_.turkish},
            [&](std::span<const Token> words) { dictionaries_->push(words, reduce); });
      dictionaries_->finish(reduce);
    } else {
      tokenizer_.split(text, reduce);
    }
    terms.flush();
  }

  void split(std::string_view text, Folding folding, const TokenConsumer& consume) {
    TokenBatch folded(consume);
    tokenizer_.split(text, [&](std::span<const Token> words) {
      for (const Token& word : words) {
        fold_to_term(word.term, folding, term_);
        remove_elision(term_);
        folded.add({term_, word.position, word.begin, word.end});
      }
    });
    folded.flush();
  }

  // Keeps the word as it is if the stem would be no term.
  void stem(std::string& word) {
    if (!stemmer_ || !may_have_ending(spec_.language, word)) return;
    unstemmed_ = word;
    stemmer_->stem(word);
    if (word.empty() || word.size() > kMaxTermBytes) word = unstemmed_;
  }

  Folding folding() const { return folding_; }

  size_t memory_used() const {
    constexpr size_t kBytesPerStopword = 128;  // here and in the spec
    return sizeof *this + short_memo_.memory_used() + long_memo_.memory_used() +
           stopwords_.size() * (kBytesPerStopword + longest_stopword_);
  }

 private:
  using ShortMemo = TermMemo<16, 4 << 20>;  // both of a word's slots are in one cache line
  using LongMemo = TermMemo<32, 2 << 20>;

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
    if (const auto* entry = memo.find(lookup)) [[likely]] {
      std::memcpy(terms.room(), entry, sizeof entry->term + sizeof entry->size);
      terms.commit(entry->size, word);
    } else {
      make_term(word.term);
      memo.add(lookup, term_);
      terms.add({term_, word.position, word.begin, word.end});
    }
  }

  // Sets term_, to nothing for a stop word. False if the word was too long to be a term.
  bool make_term(std::string_view word) {
    if (!fold_to_term(word, folding_, term_)) return false;
    remove_elision(term_);
    if (term_.size() <= longest_stopword_ && stopwords_.contains(term_)) term_.clear();
    if (!term_.empty()) stem(term_);
    return true;
  }

  void remove_elision(std::string& word) const {
    if (elisions_.empty()) return;
    const size_t apostrophe = word.find('\'');
    if (apostrophe == std::string::npos) return;
    const std::string_view head(word.data(), apostrophe);
    if (std::find(elisions_.begin(), elisions_.end(), head) != elisions_.end()) {
      word.erase(0, apostrophe + 1);
    }
  }

  void add_grams(const Token& word, TokenBatch& terms) {
    if (make_term(word.term)) {
      add_grams_of(term_, word, terms);
      return;
    }
    for (std::string_view rest = word.term; !rest.empty();) {
      check_interrupts();
      fold(take_piece(rest), folding_, term_);
      add_grams_of(term_, word, terms);
    }
  }

  // A gram's position counts characters, so that a phrase of grams is a substring. A word that is
  // shorter than min_gram is kept whole.
  void add_grams_of(std::string_view term, const Token& word, TokenBatch& terms) {
    const bool has_same_offsets = term.size() == word.end - word.begin;
    for (size_t start = 0; start < term.size(); next_character(term, start), ++gram_position_) {
      size_t end = start;
      for (uint32_t length = 1; length <= spec_.max_gram && end < term.size(); ++length) {
        next_character(term, end);
        if (length < spec_.min_gram && (start > 0 || end < term.size())) continue;
        Token gram = {term.substr(start, end - start), gram_position_, word.begin, word.end};
        if (has_same_offsets) {
          gram.begin = static_cast<uint32_t>(character_start(text_, word.begin + start));
          gram.end = static_cast<uint32_t>(character_start(text_, word.begin + end));
        }
        terms.add(gram);
      }
    }
    ++gram_position_;
  }

  const AnalyzerSpec& spec_;
  Folding folding_;
  Tokenizer tokenizer_;
  std::unique_ptr<Stemmer> stemmer_;
  std::unique_ptr<TokenFilter> dictionaries_;
  std::vector<std::string_view> elisions_;
  std::unordered_set<std::string> stopwords_;
  size_t longest_stopword_ = 0;
  ShortMemo short_memo_;
  LongMemo long_memo_;

  std::string_view text_;
  uint32_t gram_position_ = 0;
  std::string term_;
  std::string unstemmed_;
};

Analyzer::Analyzer(AnalyzerSpec spec, Lexicon lexicon)
    : spec_(std::move(spec)), pipeline_(std::make_unique<Pipeline>(spec_, std::move(lexicon))) {
  for (const std::string_view ending : endings_of(spec_.language)) {
    endings_.push_back(verbatim_term(ending));
  }
}

Analyzer::~Analyzer() = default;

void Analyzer::analyze(std::string_view text, const TokenConsumer& consume) {
  pipeline_->analyze(text, consume);
}

void Analyzer::split(std::string_view text, const TokenConsumer& consume) {
  pipeline_->split(text, pipeline_->folding(), consume);
}

std::string Analyzer::verbatim_term(std::string_view text) const {
  std::string term;
  fold_to_term(text, pipeline_->folding(), term);
  return term;
}

std::string Analyzer::whole_term(std::string_view term, std::string_view source) const {
  // Dictionaries get their words shortened, and with their accents.
  const Folding folding = pipeline_->folding();
  const bool unaccents_later = folding.unaccent && !spec_.dictionaries.empty();
  const std::optional<std::string_view> kept = kept_beginning(term);
  std::optional<std::string> ending =
      lost_ending(source, {folding.turkish, folding.unaccent && !unaccents_later});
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

size_t Analyzer::memory_used() const { return pipeline_->memory_used(); }

std::string Analyzer::stem(std::string_view word) {
  std::string term(word);
  pipeline_->stem(term);
  return term;
}

}  // namespace winnow
