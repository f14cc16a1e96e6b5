#include "text/snippet/passage.hpp"

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <algorithm>
#include <memory>
#include <set>
#include <span>
#include <tuple>

#include "columnar/interrupts.hpp"
#include "text/analysis/icu_status.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/string_list.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/limits.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxPassageBytes = 1000000000;  // long tags on many matches could fill memory

using Range = TextRange;

// These move by up to `count` characters, and leave in it what they could not use.
size_t forward(std::string_view text, size_t at, size_t& count) {
  for (; count > 0 && at < text.size(); --count) next_character(text, at);
  return at;
}

size_t backward(std::string_view text, size_t at, size_t& count) {
  for (; count > 0 && at > 0; --count) at = character_start(text, at - 1);
  return at;
}

// Counts the characters before offsets that are asked for in nearly ascending order.
class CharacterCounter {
 public:
  explicit CharacterCounter(std::string_view text) : text_(text) {}

  size_t before(size_t offset) {
    if (offset >= offset_) {
      count_ += count_characters(Range{offset_, offset}.in(text_));
    } else {
      count_ -= count_characters(Range{offset, offset_}.in(text_));
    }
    offset_ = offset;
    return count_;
  }

 private:
  std::string_view text_;
  size_t offset_ = 0;
  size_t count_ = 0;
};

// Slides a window over the sorted highlights, which never reaches across one of the `taken` ranges.
// One highlight alone may be longer than the limit.
Range densest_range(std::string_view text, const std::vector<Highlight>& highlights,
                    size_t max_characters, std::span<const Range> taken,
                    const std::vector<bool>& is_shown) {
  std::vector<uint32_t> counts(is_shown.size());
  CharacterCounter starts(text);
  CharacterCounter ends(text);
  std::tuple<size_t, size_t, size_t> best_quality;
  Range best;
  size_t words = 0;
  size_t new_words = 0;
  size_t room_begin = 0;
  for (size_t first = 0, last = 0; last < highlights.size(); ++last) {
    check_interrupts();
    for (; !taken.empty() && taken[0].end <= highlights[last].begin; taken = taken.subspan(1)) {
      room_begin = taken[0].end;
    }
    if (counts[highlights[last].word]++ == 0) {
      ++words;
      new_words += is_shown[highlights[last].word] ? 0 : 1;
    }
    const size_t end = ends.before(highlights[last].end);
    for (; first < last && (highlights[first].begin < room_begin ||
                            end - starts.before(highlights[first].begin) > max_characters);
         ++first) {
      if (--counts[highlights[first].word] > 0) continue;
      --words;
      new_words -= is_shown[highlights[first].word] ? 0 : 1;
    }
    const std::tuple quality = {new_words, words, last - first + 1};
    if (quality <= best_quality) continue;
    best_quality = quality;
    best = {highlights[first].begin, highlights[last].end};
  }
  return best;
}

// Spends what is left of the limit on context: a third before, and the rest after.
Range widen(std::string_view text, Range core, Range room, size_t max_characters) {
  text = room.in(text);
  core = {core.begin - room.begin, core.end - room.begin};
  size_t spare = max_characters;
  const size_t end = forward(text.substr(0, core.end), core.begin, spare);
  size_t before = spare / 3;
  spare -= before;
  Range range = {backward(text, core.begin, before), end};
  spare += before;
  range.end = forward(text, range.end, spare);
  range.begin = backward(text, range.begin, spare);
  return {room.begin + range.begin, room.begin + range.end};
}

// Drops a word that an end of the range cuts, if there is a space near enough.
Range to_whole_words(std::string_view text, Range range, Range core) {
  constexpr size_t kMaxWordBytes = 48;
  const auto is_space = [text](size_t at) { return kSpaces.find(text[at]) != std::string::npos; };
  if (range.begin > 0) {
    const size_t limit = std::min(core.begin, range.begin + kMaxWordBytes);
    size_t at = range.begin;
    while (at < limit && !is_space(at - 1)) ++at;
    if (is_space(at - 1)) range.begin = at;
    while (range.begin < core.begin && is_space(range.begin)) ++range.begin;
  }
  if (range.end < text.size() && range.end > core.end) {
    const size_t limit =
        std::max({core.end, range.begin + 1, range.end - std::min(range.end, kMaxWordBytes)});
    size_t at = range.end;
    while (at > limit && !is_space(at)) --at;
    if (is_space(at)) range.end = at;
    while (range.end > limit && is_space(range.end - 1)) --range.end;
  }
  return range;
}

// Keeps a letter with its accents, and an emoji with its parts.
Range to_whole_graphemes(std::string_view text, Range range) {
  const auto is_plain_cut = [text](size_t at) {
    return at == 0 || at == text.size() || is_ascii(text.substr(at - 1, 2));
  };
  if (is_plain_cut(range.begin) && is_plain_cut(range.end)) return range;

  UErrorCode status = U_ZERO_ERROR;
  static std::unique_ptr<icu::BreakIterator> graphemes;
  if (!graphemes) {
    graphemes.reset(icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), status));
    check_icu(status);
  }
  UText source = UTEXT_INITIALIZER;
  utext_openUTF8(&source, text.data(), static_cast<int64_t>(text.size()), &status);
  graphemes->setText(&source, status);
  utext_close(&source);
  check_icu(status);

  // A failed isBoundary() leaves the iterator at the next boundary.
  if (graphemes->isBoundary(static_cast<int32_t>(range.begin)) == 0) {
    range.begin = graphemes->current();
  }
  if (graphemes->isBoundary(static_cast<int32_t>(range.end)) == 0)
    range.end = graphemes->previous();
  return {range.begin, std::max(range.begin, range.end)};
}

void append_text(std::string& out, std::string_view text, bool escape_html) {
  constexpr std::string_view kSpecial = "&<>\"'";
  constexpr std::string_view kEntities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  const auto is_special = [](char c) {
    return c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
  };
  while (escape_html) {
    const size_t special = std::find_if(text.begin(), text.end(), is_special) - text.begin();
    if (special == text.size()) break;
    out.append(text.substr(0, special)).append(kEntities[kSpecial.find(text[special])]);
    text.remove_prefix(special + 1);
  }
  out += text;
}

void sort_by_place(std::vector<Highlight>& highlights) {
  std::sort(highlights.begin(), highlights.end(), [](const Highlight& a, const Highlight& b) {
    check_interrupts();
    return std::tie(a.begin, a.end, a.word) < std::tie(b.begin, b.end, b.word);
  });
}

// Highlights that overlap or touch get one pair of tags.
std::vector<Range> merge_sorted(const std::vector<Highlight>& highlights) {
  std::vector<Range> marks;
  for (const Highlight& next : highlights) {
    if (!marks.empty() && next.begin <= marks.back().end) {
      marks.back().end = std::max<size_t>(marks.back().end, next.end);
    } else if (next.begin < next.end) {
      marks.push_back({next.begin, next.end});
    }
  }
  return marks;
}

// In order, and apart. It uses up the sorted highlights.
std::vector<Range> choose_passages(std::string_view text, std::vector<Highlight>& highlights,
                                   size_t max_characters, size_t count) {
  uint32_t last_word = 0;
  for (const Highlight& highlight : highlights) last_word = std::max(last_word, highlight.word);
  std::vector<bool> is_shown(last_word + 1);
  std::vector<Range> taken;
  do {
    const Range core = densest_range(text, highlights, max_characters, taken, is_shown);
    const auto next = std::ranges::upper_bound(taken, core.begin, {}, &Range::end);
    const Range room = {next == taken.begin() ? 0 : next[-1].end,
                        next == taken.end() ? text.size() : next->begin};
    const Range range = to_whole_graphemes(
        text, to_whole_words(text, widen(text, core, room, max_characters), core));
    taken.insert(next, range);
    if (taken.size() == count) break;
    std::erase_if(highlights, [&](const Highlight& highlight) {
      const bool is_used = highlight.begin == core.begin ||
                           (highlight.begin < range.end && highlight.end > range.begin);
      if (is_used) is_shown[highlight.word] = true;
      return is_used;
    });
  } while (!highlights.empty());
  return taken;
}

// `written` is the size of the passages before this one.
std::string mark_up(std::string_view text, Range range, const std::vector<Range>& marks,
                    const PassageStyle& style, size_t written) {
  std::string out;
  size_t at = range.begin;
  for (auto next = std::ranges::upper_bound(marks, at, {}, &Range::end); next != marks.end();
       ++next) {
    const Range mark = {std::max(next->begin, at), std::min(next->end, range.end)};
    if (mark.end <= mark.begin) break;
    if (written + out.size() > kMaxPassageBytes)
      throw_past_limit("snippet is too long", kMaxPassageBytes, "bytes");
    append_text(out, Range{at, mark.begin}.in(text), style.escape_html);
    out += style.start_tag;
    append_text(out, mark.in(text), style.escape_html);
    out += style.end_tag;
    at = mark.end;
  }
  append_text(out, Range{at, range.end}.in(text), style.escape_html);
  return out;
}

// One of a list's strings, whose highlights count from its own beginning.
struct MarkedString {
  // In the order in which passages are compared.
  auto merit(const std::set<uint32_t>& shown) const {
    const auto is_new = [&](uint32_t word) { return !shown.contains(word); };
    return std::tuple(!is_taken, std::ranges::count_if(words, is_new), words.size(),
                      highlights.size());
  }

  std::string_view text;
  std::vector<Highlight> highlights;
  std::set<uint32_t> words;
  bool is_taken = false;
};

// Up to `count` of those that have any of the sorted highlights, in order, or else the first.
std::vector<MarkedString> best_strings(std::string_view list, std::span<const Highlight> highlights,
                                       size_t count) {
  std::vector<MarkedString> strings;
  std::string_view first;
  for_each_string(list, [&](std::string_view text, std::string_view /*scope*/) {
    if (first.empty()) first = text;
    const auto begin = static_cast<uint32_t>(text.data() - list.data());
    MarkedString string{text};
    for (; !highlights.empty() && highlights[0].end <= begin + text.size();
         highlights = highlights.subspan(1)) {
      const Highlight& next = highlights[0];
      string.highlights.push_back({next.begin - begin, next.end - begin, next.word});
      string.words.insert(next.word);
    }
    if (!string.highlights.empty()) strings.push_back(std::move(string));
  });
  if (strings.empty()) return {MarkedString{first}};

  std::set<uint32_t> shown;
  for (count = std::min(count, strings.size()); count > 0; --count) {
    check_interrupts();
    MarkedString& best = *std::ranges::max_element(
        strings, {}, [&](const MarkedString& each) { return each.merit(shown); });
    best.is_taken = true;
    shown.insert(best.words.begin(), best.words.end());
  }
  std::erase_if(strings, [](const MarkedString& string) { return !string.is_taken; });
  return strings;
}

}  // namespace

std::vector<std::string> write_passages(std::string_view text, std::vector<Highlight> highlights,
                                        const PassageStyle& style, size_t count) {
  sort_by_place(highlights);
  std::vector<std::string> passages;
  size_t written = 0;
  const auto add = [&](std::string_view string, std::vector<Highlight>& its_own, size_t most) {
    const std::vector<Range> marks = merge_sorted(its_own);
    for (const Range range : choose_passages(string, its_own, style.max_characters, most)) {
      written += passages.emplace_back(mark_up(string, range, marks, style, written)).size();
    }
  };
  if (!is_string_list(text)) {
    add(text, highlights, count);
    return passages;
  }
  for (MarkedString& string : best_strings(text, highlights, count))
    add(string.text, string.highlights, 1);
  return passages;
}

std::vector<TextRange> marked_ranges(std::vector<Highlight> highlights) {
  sort_by_place(highlights);
  return merge_sorted(highlights);
}

}  // namespace winnow
