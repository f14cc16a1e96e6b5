#include "text/snippet/passage.hpp"

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <algorithm>
#include <memory>
#include <tuple>

#include "columnar/interrupts.hpp"
#include "text/analysis/icu_status.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/limits.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxPassageBytes = 1000000000;  // long tags on many matches could fill memory

struct Range {
  size_t begin = 0;
  size_t end = 0;

  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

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

// Slides a window over the sorted highlights. One highlight alone may be longer than the limit.
Range densest_range(std::string_view text, const std::vector<Highlight>& highlights,
                    size_t max_characters) {
  uint32_t last_word = 0;
  for (const Highlight& highlight : highlights) last_word = std::max(last_word, highlight.word);
  std::vector<uint32_t> counts(last_word + 1);
  CharacterCounter starts(text);
  CharacterCounter ends(text);
  std::pair<size_t, size_t> best_quality;
  Range best;
  size_t words = 0;
  for (size_t first = 0, last = 0; last < highlights.size(); ++last) {
    check_interrupts();
    if (counts[highlights[last].word]++ == 0) ++words;
    const size_t end = ends.before(highlights[last].end);
    for (; first < last && end - starts.before(highlights[first].begin) > max_characters; ++first) {
      if (--counts[highlights[first].word] == 0) --words;
    }
    const std::pair<size_t, size_t> quality = {words, last - first + 1};
    if (quality <= best_quality) continue;
    best_quality = quality;
    best = {highlights[first].begin, highlights[last].end};
  }
  return best;
}

// Spends what is left of the limit on context: a third before, and the rest after.
Range widen(std::string_view text, Range core, size_t max_characters) {
  size_t spare = max_characters;
  const size_t end = forward(text.substr(0, core.end), core.begin, spare);
  size_t before = spare / 3;
  spare -= before;
  Range range = {backward(text, core.begin, before), end};
  spare += before;
  range.end = forward(text, range.end, spare);
  range.begin = backward(text, range.begin, spare);
  return range;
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

// Highlights that overlap or touch get one pair of tags.
std::string mark_up(std::string_view text, Range range, const std::vector<Highlight>& highlights,
                    const PassageStyle& style) {
  std::string out;
  size_t at = range.begin;
  for (auto next = highlights.begin(); next != highlights.end() && next->begin < range.end;) {
    Range mark = {std::max<size_t>(next->begin, at), next->end};
    for (++next; next != highlights.end() && next->begin <= mark.end; ++next) {
      mark.end = std::max<size_t>(mark.end, next->end);
    }
    mark.end = std::min(mark.end, range.end);
    if (mark.end <= mark.begin) continue;
    if (out.size() > kMaxPassageBytes)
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

}  // namespace

std::string write_passage(std::string_view text, std::vector<Highlight> highlights,
                          const PassageStyle& style) {
  std::sort(highlights.begin(), highlights.end(), [](const Highlight& a, const Highlight& b) {
    check_interrupts();
    return std::tie(a.begin, a.end, a.word) < std::tie(b.begin, b.end, b.word);
  });
  const Range core = densest_range(text, highlights, style.max_characters);
  const Range range = to_whole_words(text, widen(text, core, style.max_characters), core);
  return mark_up(text, to_whole_graphemes(text, range), highlights, style);
}

}  // namespace winnow
