// From each start, the words are placed from left to right. Only occurrences that overlap, or that
// differ in width, leave a choice. Among those this is a packing problem, which a contrived text
// can make slow. So dead ends are remembered, and the search may be interrupted.
#include "text/query/near.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory_resource>
#include <optional>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/analysis/token.hpp"

namespace winnow {
namespace {

using Positions = std::span<const std::span<const uint32_t>>;

constexpr size_t kMaxDeadEndBytes = size_t{4} << 20;
constexpr size_t kMapNodeBytes = 96;

// Where a word is in a text.
struct Occurrence {
  uint32_t begin;
  uint32_t width;
  uint32_t index;  // into the positions of its first term
  uint32_t word;

  uint32_t end() const { return begin + width; }
};

using Occurrences = std::span<const Occurrence>;

Occurrences from_position(Occurrences all, uint64_t position) {
  if (all.empty() || all[0].begin >= position) return all;
  return {std::ranges::lower_bound(all, position, {}, &Occurrence::begin), all.end()};
}

class NearSearch {
 public:
  NearSearch(Positions positions, std::span<const PhraseTerm> terms, uint32_t distance)
      : positions_(positions), terms_(terms), distance_(distance) {}

  void run(const std::function<bool(std::span<const uint32_t>)>& found) {
    if (!list_words()) return;
    for (std::optional<uint32_t> start = next_start(0); start; start = next_start(*start + 1)) {
      if (place_from(*start, distance_, 0) && !found(indexes_)) return;
    }
  }

 private:
  // It stands for its repeats too, whose terms follow its own.
  struct Word {
    size_t first_term;
    size_t term_count;
    uint32_t unplaced = 1;
    uint32_t widest = 0;
    std::span<Occurrences> by_width{};
  };

  bool are_same(const Word& a, const Word& b) const {
    const auto terms_of = [this](const Word& word) {
      return terms_.subspan(word.first_term, word.term_count);
    };
    const uint32_t shift = terms_[b.first_term].offset - terms_[a.first_term].offset;
    return std::ranges::equal(terms_of(a), terms_of(b), [shift](const auto& x, const auto& y) {
      return x.term == y.term && x.offset + shift == y.offset && x.word_length == y.word_length;
    });
  }

  // False if the text lacks one.
  bool list_words() {
    indexes_.resize(terms_.size());
    for (size_t term = 0; term < terms_.size();) {
      const size_t first = term++;
      while (term < terms_.size() && terms_[term].word_length == 0) ++term;
      const Word word = {first, term - first};
      if (!words_.empty() && are_same(words_.back(), word)) {
        ++words_.back().unplaced;
        continue;
      }
      words_.push_back(word);
      if (!list_occurrences(words_.size() - 1)) return false;
    }
    group_by_width();
    return true;
  }

  bool list_occurrences(size_t number) {
    Word& word = words_[number];
    const size_t first = occurrences_.size();
    for (uint32_t index = 0; index < positions_[word.first_term].size(); ++index) {
      check_interrupts();
      if (const std::optional<Occurrence> occurrence = follow(number, 0, index)) {
        occurrences_.push_back(*occurrence);
        word.widest = std::max(word.widest, occurrence->width);
      }
    }
    const std::span<Occurrence> own = std::span(occurrences_).subspan(first);
    const auto order = [](const Occurrence& each) { return std::pair(each.width, each.index); };
    if (!std::ranges::is_sorted(own, {}, order)) std::ranges::sort(own, {}, order);
    return !own.empty();
  }

  void group_by_width() {
    const auto kind = [](const Occurrence& each) { return std::pair(each.word, each.width); };
    for (Occurrences rest = occurrences_; !rest.empty(); rest = rest.subspan(runs_.back().size())) {
      runs_.emplace_back(rest.begin(), std::ranges::upper_bound(rest, kind(rest[0]), {}, kind));
    }
    for (Occurrences& run : runs_) {
      std::span<Occurrences>& own = words_[run[0].word].by_width;
      own = {own.empty() ? &run : own.data(), own.size() + 1};
    }
  }

  // The word that begins at this entry of its first term, if any. It sets indexes_ for the terms of
  // one of its repeats.
  std::optional<Occurrence> follow(uint32_t word, uint32_t repeat, uint32_t index) {
    const size_t first = words_[word].first_term + repeat * words_[word].term_count;
    const size_t end = first + words_[word].term_count;
    uint32_t entry = positions_[first][indexes_[first] = index];
    const uint32_t begin = first_position(entry);
    for (size_t term = first + 1; term < end; ++term) {
      const uint32_t step = terms_[term].offset - terms_[term - 1].offset;
      const uint32_t due = step == 0 ? first_position(entry) : last_position(entry) + step;
      const auto next = std::ranges::lower_bound(positions_[term], due, {}, first_position);
      if (next == positions_[term].end() || first_position(*next) != due) return std::nullopt;
      indexes_[term] = next - positions_[term].begin();
      entry = *next;
    }
    const uint32_t rest = terms_[first].offset + terms_[first].word_length - terms_[end - 1].offset;
    return Occurrence{begin, last_position(entry) + rest - begin, index, word};
  }

  // The first from `position` on that has each word within reach. It drops what lies before.
  std::optional<uint32_t> next_start(uint32_t position) {
    const uint64_t reach = room_needed() + distance_;
    for (;;) {
      check_interrupts();
      uint32_t first = UINT32_MAX;
      uint32_t last = 0;
      for (const Word& word : words_) {
        uint32_t earliest = UINT32_MAX;
        for (Occurrences& run : word.by_width) {
          while (!run.empty() && run[0].begin < position) run = run.subspan(1);
          if (!run.empty()) earliest = std::min(earliest, run[0].begin);
        }
        first = std::min(first, earliest);
        last = std::max(last, earliest);
      }
      if (last == UINT32_MAX) return std::nullopt;
      if (last - first < reach) return first;
      position = last + 1 - static_cast<uint32_t>(reach);
    }
  }

  // The most positions that the unplaced words can take.
  uint64_t room_needed() const {
    uint64_t room = 0;
    for (const Word& word : words_) room += uint64_t{word.unplaced} * word.widest;
    return room;
  }

  // Whether the unplaced words fit from `position` on, with `slack` other positions, of which `gap`
  // may come first. If so, it sets their indexes_.
  bool place_from(uint32_t position, uint32_t slack, uint32_t gap) {
    check_interrupts();
    const uint64_t room = room_needed();
    if (room == 0) return true;
    const size_t first = choices_.size();
    const bool fits = list_choices(position, uint64_t{position} + gap, room + position + slack) &&
                      try_choices(first, position, slack);
    choices_.resize(first);
    return fits;
  }

  // Adds the occurrences that may come next, unless a word has too few before `limit`. Of a word's
  // that are as wide, the earliest is as good as any. Nothing is gained by passing over a widest.
  bool list_choices(uint32_t position, uint64_t latest, uint64_t limit) {
    const auto first = std::ssize(choices_);
    for (const Word& word : words_) {
      if (word.unplaced == 0) continue;
      size_t count = 0;
      for (const Occurrences run : word.by_width) {
        const Occurrences rest = from_position(run, position);
        const Occurrences needed = rest.first(std::min<size_t>(rest.size(), word.unplaced));
        count += needed.size() - from_position(needed, limit).size();
        if (rest.empty() || rest[0].begin > latest) continue;
        choices_.push_back(rest[0]);
        if (rest[0].width == word.widest) latest = std::min<uint64_t>(latest, rest[0].end() - 1);
      }
      if (count < word.unplaced) return false;
    }
    choices_.erase(std::remove_if(choices_.begin() + first, choices_.end(),
                                  [latest](const Occurrence& each) { return each.begin > latest; }),
                   choices_.end());
    std::ranges::sort(choices_.begin() + first, choices_.end(), {}, [](const Occurrence& each) {
      return std::array{each.begin, each.word, each.width};
    });
    return true;
  }

  bool try_choices(size_t first, uint32_t position, uint32_t slack) {
    const size_t end = choices_.size();
    const bool branches = end - first > 1;
    if (branches && is_dead_end(position, slack)) return false;
    for (size_t i = first; i < end; ++i) {
      const Occurrence choice = choices_[i];
      const uint32_t left = slack - (choice.begin - position);
      const uint32_t repeat = --words_[choice.word].unplaced;
      const bool fits = place_from(choice.end(), left, left);
      ++words_[choice.word].unplaced;
      if (fits) return follow(choice.word, repeat, choice.index).has_value();
    }
    // A start has fewer choices than the same position has later on.
    if (branches && first > 0) add_dead_end(position, slack);
    return false;
  }

  std::vector<uint32_t> state_at(uint32_t position) const {
    std::vector<uint32_t> state(words_.size() + 1, position);
    std::ranges::transform(words_, state.begin(), &Word::unplaced);
    return state;
  }

  bool is_dead_end(uint32_t position, uint32_t slack) const {
    if (dead_ends_.empty()) return false;
    const auto known = dead_ends_.find(state_at(position));
    return known != dead_ends_.end() && known->second >= slack;
  }

  void add_dead_end(uint32_t position, uint32_t slack) {
    const size_t bytes_each = kMapNodeBytes + words_.size() * sizeof(uint32_t);
    if (dead_ends_.size() * bytes_each > kMaxDeadEndBytes) dead_ends_.clear();
    dead_ends_[state_at(position)] = slack;
  }

  Positions positions_;
  std::span<const PhraseTerm> terms_;
  uint32_t distance_;
  std::map<std::vector<uint32_t>, uint32_t> dead_ends_;  // the most slack that was too little

  // Most texts need no more than this.
  std::array<std::byte, 2048> buffer_;
  std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size()};
  std::pmr::vector<Word> words_{&memory_};
  std::pmr::vector<Occurrence> occurrences_{&memory_};  // by word, width and position
  std::pmr::vector<Occurrences> runs_{&memory_};        // of one word and width
  std::pmr::vector<Occurrence> choices_{&memory_};      // of each step that is under way
  std::pmr::vector<uint32_t> indexes_{&memory_};        // by term
};

}  // namespace

void find_near(Positions positions, std::span<const PhraseTerm> terms, uint32_t distance,
               const std::function<bool(std::span<const uint32_t>)>& found) {
  NearSearch(positions, terms, distance).run(found);
}

}  // namespace winnow
