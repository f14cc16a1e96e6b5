#include "text/query/near.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <numeric>
#include <optional>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/analysis/token.hpp"

namespace winnow {
namespace {

using Positions = std::span<const std::span<const uint32_t>>;

// Keeping overlapping words apart is a search, which a contrived text could make exponential.
constexpr int kTriesForEachStart = 256;

// Where a word is in a text.
struct Occurrence {
  uint32_t begin;
  uint32_t end;
  uint32_t index;  // into the positions of its first term
};

// For each word, one of its occurrences.
using Choice = std::span<const Occurrence*>;

class NearSearch {
 public:
  NearSearch(Positions positions, std::span<const PhraseTerm> terms, uint32_t distance)
      : positions_(positions), terms_(terms), distance_(distance), longest_(distance) {}

  // Each occurrence in turn is the first, and the other words take their earliest after it.
  void run(const std::function<bool(std::span<const uint32_t>)>& found) {
    if (!list_words()) return;
    std::pmr::vector<const Occurrence*> earliest(&memory_);
    for (const Word& word : words_) earliest.push_back(word.occurrences.data());
    for (size_t word = 0; word < words_.size(); ++word) {
      if (!words_[word].is_repeat && !keep_repeats_apart(earliest, word)) return;
    }
    std::pmr::vector<const Occurrence*> choice(&memory_);
    std::optional<uint32_t> last_start;
    do {
      check_interrupts();
      first_ = std::ranges::min_element(earliest, {}, &Occurrence::begin) - earliest.begin();
      choice = earliest;
      tries_ = kTriesForEachStart;
      if (earliest[first_]->begin == last_start || !fit(choice)) continue;
      last_start = earliest[first_]->begin;
      for (size_t word = 0; word < words_.size(); ++word) follow(words_[word], choice[word]->index);
      if (!found(indexes_)) return;
    } while (advance(earliest, first_));
  }

 private:
  struct Word {
    size_t first_term;
    size_t end_term;
    bool is_repeat = false;  // of the word before, whose occurrences it shares
    uint32_t widest = 0;
    std::span<const Occurrence> occurrences{};
  };

  bool are_same(const Word& a, const Word& b) const {
    const auto terms_of = [this](const Word& word) {
      return terms_.subspan(word.first_term, word.end_term - word.first_term);
    };
    const uint32_t shift = terms_[b.first_term].offset - terms_[a.first_term].offset;
    return std::ranges::equal(terms_of(a), terms_of(b), [shift](const auto& x, const auto& y) {
      return x.term == y.term && x.offset + shift == y.offset && x.word_length == y.word_length;
    });
  }

  // False if the text lacks one.
  bool list_words() {
    indexes_.resize(terms_.size());
    size_t most = 0;
    for (size_t term = 0; term < terms_.size(); term = words_.back().end_term) {
      Word word = {term, term + 1};
      while (word.end_term < terms_.size() && terms_[word.end_term].word_length == 0)
        ++word.end_term;
      word.is_repeat = term > 0 && are_same(words_.back(), word);
      most += word.is_repeat ? 0 : positions_[term].size();
      words_.push_back(word);
    }
    occurrences_.reserve(most);  // so that they stay where they are
    for (size_t i = 0; i < words_.size(); ++i) {
      Word& word = words_[i];
      if (word.is_repeat) {
        word.occurrences = words_[i - 1].occurrences;
        word.widest = words_[i - 1].widest;
      } else {
        list_occurrences(word);
      }
      if (word.occurrences.empty()) return false;
      longest_ += word.widest;
    }
    return true;
  }

  void list_occurrences(Word& word) {
    const size_t first = occurrences_.size();
    for (uint32_t index = 0; index < positions_[word.first_term].size(); ++index) {
      check_interrupts();
      if (const std::optional<Occurrence> occurrence = follow(word, index)) {
        occurrences_.push_back(*occurrence);
        word.widest = std::max(word.widest, occurrence->end - occurrence->begin);
      }
    }
    word.occurrences = std::span(occurrences_).subspan(first);
  }

  // The word that begins at this entry of its first term, if any. It sets indexes_ for its terms.
  std::optional<Occurrence> follow(const Word& word, uint32_t index) {
    uint32_t entry = positions_[word.first_term][indexes_[word.first_term] = index];
    const uint32_t begin = first_position(entry);
    for (size_t term = word.first_term + 1; term < word.end_term; ++term) {
      const uint32_t step = terms_[term].offset - terms_[term - 1].offset;
      const uint32_t due = step == 0 ? first_position(entry) : last_position(entry) + step;
      const auto next = std::ranges::lower_bound(positions_[term], due, {}, first_position);
      if (next == positions_[term].end() || first_position(*next) != due) return std::nullopt;
      indexes_[term] = next - positions_[term].begin();
      entry = *next;
    }
    const PhraseTerm& head = terms_[word.first_term];
    const uint32_t rest = head.offset + head.word_length - terms_[word.end_term - 1].offset;
    return Occurrence{begin, last_position(entry) + rest, index};
  }

  bool is_exhausted(Choice choice, size_t word) const {
    return choice[word] > &words_[word].occurrences.back();
  }

  // These are false once a word has no more occurrences.
  bool advance(Choice choice, size_t word) const {
    ++choice[word];
    return !is_exhausted(choice, word) && keep_repeats_apart(choice, word);
  }

  bool keep_repeats_apart(Choice choice, size_t word) const {
    for (++word; word < words_.size() && words_[word].is_repeat; ++word) {
      choice[word] = std::max(choice[word], choice[word - 1]);
      while (choice[word]->begin < choice[word - 1]->end) {
        ++choice[word];
        if (is_exhausted(choice, word)) return false;
      }
    }
    return true;
  }

  // Whether they are close enough. Of two that overlap, one must first move on, and not first_.
  bool fit(Choice choice) {
    const uint32_t length =
        std::ranges::max(choice, {}, &Occurrence::end)->end - choice[first_]->begin;
    if (length > longest_) return false;
    order_.resize(choice.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {},
                      [choice](size_t word) { return std::pair(choice[word]->begin, word); });
    const auto clash = std::ranges::adjacent_find(
        order_, [choice](size_t a, size_t b) { return choice[a]->end > choice[b]->begin; });
    if (clash == order_.end()) {
      uint32_t others = length;
      for (const Occurrence* word : choice) others -= word->end - word->begin;
      return others <= distance_;
    }
    for (const size_t word : std::array{clash[1], clash[0]}) {
      if (word == first_ || --tries_ < 0) continue;
      std::vector<const Occurrence*> moved(choice.begin(), choice.end());
      if (!advance(moved, word) || !fit(moved)) continue;
      std::ranges::copy(moved, choice.begin());
      return true;
    }
    return false;
  }

  Positions positions_;
  std::span<const PhraseTerm> terms_;
  uint32_t distance_;
  uint64_t longest_;  // that a match can be
  size_t first_ = 0;
  int tries_ = 0;

  // Most texts need no more than this.
  std::array<std::byte, 2048> buffer_;
  std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size()};
  std::pmr::vector<Word> words_{&memory_};
  std::pmr::vector<Occurrence> occurrences_{&memory_};
  std::pmr::vector<uint32_t> indexes_{&memory_};  // by term
  std::pmr::vector<size_t> order_{&memory_};
};

}  // namespace

void find_near(Positions positions, std::span<const PhraseTerm> terms, uint32_t distance,
               const std::function<bool(std::span<const uint32_t>)>& found) {
  NearSearch(positions, terms, distance).run(found);
}

}  // namespace winnow
