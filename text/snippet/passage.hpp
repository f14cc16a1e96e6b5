// Chooses the part of a text that best shows why it matched, and writes it with the matches marked.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "text/snippet/highlighter.hpp"

namespace winnow {

struct PassageStyle {
  std::string_view start_tag;
  std::string_view end_tag;
  size_t max_characters;  // of the text; tags and escapes are not counted
  bool escape_html;
};

// The best passage has the most different words, then the most highlights, then comes first.
// Without highlights it is the text's beginning.
std::string write_passage(std::string_view text, std::vector<Highlight> highlights,
                          const PassageStyle& style);

}  // namespace winnow
