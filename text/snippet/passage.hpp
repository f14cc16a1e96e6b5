// Chooses the parts of a text that best show why it matched, and writes them with the matches
// marked.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "text/snippet/highlighter.hpp"

namespace winnow {

// In bytes.
struct TextRange {
  size_t begin = 0;
  size_t end = 0;

  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

struct PassageStyle {
  std::string_view start_tag;
  std::string_view end_tag;
  size_t max_characters;  // of the text; tags and escapes are not counted
  bool escape_html;
};

// Up to `count` passages, in the order of the text. Each is the best that those before it have
// left: it has the most words that they lack, then the most different words, then the most
// highlights, then comes first. Without highlights there is one, the text's beginning.
std::vector<std::string> write_passages(std::string_view text, std::vector<Highlight> highlights,
                                        const PassageStyle& style, size_t count);

// What a passage would put its tags around, in order.
std::vector<TextRange> marked_ranges(std::vector<Highlight> highlights);

}  // namespace winnow
