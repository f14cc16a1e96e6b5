#include "text/analysis/term_maker.hpp"

#include <algorithm>

#include "text/analysis/analyzer.hpp"
#include "text/analysis/beginnings.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

// In place of the size of a beginning.
constexpr uint8_t kWholeSpelling = UINT8_MAX;

Folding with_accents(Folding folding) {
  folding.unaccent = false;
  return folding;
}

bool is_unspaced(std::string_view word) {
  return !word.empty() && kind_of(character_at(word, 0)) == CharacterKind::Unspaced;
}

bool has_term(std::string_view terms, std::string_view term) {
  const auto enclosed = [](std::string_view text) {
    return (TermMaker::kSeparator + std::string(text)) += TermMaker::kSeparator;
  };
  return enclosed(terms).find(enclosed(term)) != std::string::npos;
}

void add_term(std::string& terms, std::string_view term) {
  if (!TermMaker::are_several(terms)) terms += TermMaker::kSeparator;
  terms.append(term) += TermMaker::kSeparator;
}

}  // namespace

TermMaker::TermMaker(const AnalyzerSpec& spec, Lexicon& lexicon)
    : spec_(spec),
      folding_{.turkish = spec.language == "turkish",
               .unaccent = spec.unaccent,
               .look_alikes = !spec.is_first_version()},
      apostrophes_(spec.language, spec.is_first_version()),
      stemmer_(std::move(lexicon.stemmer)) {
  std::vector<std::string> stopwords =
      spec.language_stopwords ? lexicon.language_stopwords : spec.stopwords;
  std::vector<std::string_view> endings = endings_of(spec.language);
  if (!spec.is_first_version()) {
    english_stemmer_ = std::move(lexicon.english_stemmer);
    if (english_stemmer_) std::ranges::copy(endings_of("english"), std::back_inserter(endings));
    if (spec.language_stopwords) {
      for (const std::string_view word : stopwords_of(spec.language)) stopwords.emplace_back(word);
    }
  }

  // Under `unaccent`, "mas" is a stop word because "más" is, but "té" is none for "te" being one.
  std::string plain;
  std::string accented;
  for (const std::string& word : stopwords) {
    fold_to_term(word, folding_, plain);
    fold_to_term(word, with_accents(folding_), accented);
    stopwords_.insert({plain, accented});
    stopword_outlines_.set(outline_of(plain)).set(outline_of(accented));
    longest_stopword_ = std::max({longest_stopword_, plain.size(), accented.size()});
  }
  constexpr size_t kMinTellingEnding = 3;
  for (const std::string_view ending : endings) {
    fold(ending, folding_, plain);
    fold(ending, with_accents(folding_), accented);
    endings_.push_back(plain);
    if (plain != accented && count_characters(plain) >= kMinTellingEnding) {
      accented_endings_.emplace_back(plain, accented);
    }
  }
}

// Among Turkish words, the I of "Intel" is the capital of an i, and that of "Irak" is not.
bool TermMaker::make(std::string_view word, std::string& terms) {
  if (!make_as_written(word, terms)) return false;
  if (!folding_.turkish || !stores_beginnings() || !is_ascii(word) ||
      word.find('I') == std::string_view::npos) {
    return true;
  }
  std::string dotted;
  make_as_written(lower_ascii(word), dotted);
  dotted.resize(std::min(dotted.find(kSeparator), dotted.size()));
  if (!dotted.empty() && !has_term(terms, dotted)) add_term(terms, dotted);
  return true;
}

bool TermMaker::make_as_written(std::string_view word, std::string& terms) {
  const bool unaccents_last = spec_.unaccent && !spec_.is_first_version();
  if (!fold_to_term(word, unaccents_last ? with_accents(folding_) : folding_, terms)) {
    return unaccents_last && fold_to_term(word, folding_, terms);
  }
  if (spec_.splits_words() && is_unspaced(terms)) return true;
  const size_t apostrophe = terms.find('\'');
  std::string elided = apostrophe != std::string::npos ? terms.substr(0, apostrophe) : "";
  const size_t size = terms.size();
  apostrophes_.remove_elision(terms);
  const bool stores_elided = terms.size() < size && !terms.empty() && stores_beginnings();
  if (is_stop_term(terms) || is_stop(terms)) {
    if (spec_.is_first_version()) terms.clear();
    if (unaccents_last) remove_accents(terms);
    if (!terms.empty() && !is_stop_term(terms)) terms = stop_term(terms);
    terms.resize(character_start(terms, kMaxTermBytes));
  } else {
    make_stems(terms);
  }
  if (stores_beginnings() && !terms.empty()) {
    for (const std::string& beginning : beginnings_before_accents(*this, word)) {
      add_term(terms, beginning_term(beginning));
    }
  }
  if (stores_elided) {
    if (unaccents_last) remove_accents(elided);
    add_term(terms, beginning_term(elided));
  }
  return true;
}

void TermMaker::make_stems(std::string& terms) {
  join(terms);
  spelling_ = terms;
  if (spec_.unaccent && !spec_.is_first_version()) {
    make_unaccented(terms);
    remove_accents(spelling_);
  } else {
    stem(terms);
  }
  if (terms == spelling_ || terms.empty() || !stores_beginnings()) return;
  size_t bytes = kWholeSpelling - 1;
  bool has_regular_stem = false;
  for (std::string_view rest = terms; !rest.empty();) {
    const std::string_view term = rest.substr(0, rest.find(kSeparator));
    bytes = std::min(bytes, bytes_to_store(*this, spelling_, term));
    has_regular_stem = has_regular_stem || is_regular(*this, spelling_, term);
    rest.remove_prefix(std::min(term.size() + 1, rest.size()));
  }
  if (!has_regular_stem) {
    add_term(terms, std::string{kBeginningMark, static_cast<char>(kWholeSpelling)});
  }
  if (bytes > 0) add_term(terms, std::string{kBeginningMark, static_cast<char>(bytes)});
}

std::string TermMaker::beginning_for(std::string_view term, std::string_view word) const {
  std::string spelling;
  spell(word, spelling);
  const auto bytes = static_cast<uint8_t>(term.back());
  if (bytes == kWholeSpelling) return spelling_term(spelling);
  return beginning_term(std::string_view(spelling).substr(0, bytes));
}

// A stemmer needs the accents, and people type without them. So the word is stemmed both ways, with
// those of a known ending put back if it has none.
void TermMaker::make_unaccented(std::string& terms) {
  std::string other = terms;
  remove_accents(other);
  if (other == terms) {
    const auto ending = std::ranges::find_if(
        accented_endings_, [&](const auto& each) { return other.ends_with(each.first); });
    if (ending == accented_endings_.end() || spec_.tokenizer == TokenizerKind::Ngram) {
      return stem(terms);
    }
    other.replace(other.size() - ending->first.size(), std::string::npos, ending->second);
    stem(other);
  } else if (spec_.tokenizer == TokenizerKind::Ngram) {
    terms = other;
    return stem(terms);
  } else if (is_stop(other)) {
    other = stop_term(other);
  } else {
    stem(other);
  }
  stem(terms);
  if (other != terms && other.size() <= kMaxTermBytes) add_term(terms, other);
}

void TermMaker::spell(std::string_view word, std::string& spelling) const {
  if (!fold_to_term(word, folding_, spelling)) return;
  apostrophes_.remove_elision(spelling);
  join(spelling);
}

void TermMaker::join(std::string& word) const {
  if (!spec_.splits_words()) return;
  apostrophes_.remove_clitic(word);
  remove_joiners(word);
}

void TermMaker::stem(std::string& word) {
  const bool mends_stems = !spec_.is_first_version() && !is_ascii(word);
  if (mends_stems && spec_.language == "arabic") remove_arabic_article(word);
  const bool is_english = english_stemmer_ && is_ascii(word);
  Stemmer* const stemmer = is_english ? english_stemmer_.get() : stemmer_.get();
  if (stemmer != nullptr && !word.empty() &&
      may_have_ending(is_english ? "english" : std::string_view(spec_.language), word)) {
    unstemmed_ = word;
    stemmer->stem(word);
    if (word.empty() || word.size() > kMaxTermBytes) word = unstemmed_;
    if (!spec_.is_first_version()) restore_root(spec_.language, unstemmed_, word);
  }
  if (mends_stems && spec_.language == "hindi") unify_hindi_spelling(word);
  if (spec_.unaccent && !spec_.is_first_version()) remove_accents(word);
}

bool TermMaker::is_stop_word(std::string_view word) const {
  std::string folded;
  fold_to_term(word, spec_.is_first_version() ? folding_ : with_accents(folding_), folded);
  return is_stop(folded);
}

bool TermMaker::may_begin_stop_word(std::string_view prefix) const {
  const auto next = stopwords_.lower_bound(prefix);
  return next != stopwords_.end() && next->starts_with(prefix);
}

size_t TermMaker::outline_of(std::string_view word) {
  if (word.empty()) return 0;
  const size_t ends = static_cast<uint8_t>(word.front()) * 31 + static_cast<uint8_t>(word.back());
  return (ends * 37 + word.size()) % kOutlines;
}

bool TermMaker::is_listed(const std::string& word) const {
  return stopword_outlines_[outline_of(word)] && stopwords_.contains(word);
}

// The contraction of a stop word is one too: "what's" and "we'll".
bool TermMaker::is_stop(const std::string& word) const {
  if (is_listed(word)) return true;
  if (word.find('\'') == std::string::npos || spec_.language != "english") return false;
  std::string head = word;
  apostrophes_.remove_clitic(head);
  return is_listed(head);
}

size_t TermMaker::memory_used() const {
  constexpr size_t kBytesPerStopword = 128;  // here and in the spec
  return stopwords_.size() * (kBytesPerStopword + longest_stopword_);
}

}  // namespace winnow
