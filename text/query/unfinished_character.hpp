// In a script without spaces, the last character that was typed may yet change. A Korean keyboard
// shows ㅅ, 스, 슴, 스마 and 스맡 on its way to 스마트, and a Burmese mark may go before the last.
#pragma once

#include <string>
#include <string_view>

#include "text/query/query.hpp"

namespace winnow {

// The ways to go on from a term of one or two such characters.
Query completions_of_characters(uint16_t field, const std::string& term);

// The text with each Hangul syllable as the keys that make it.
std::u32string keystrokes(std::string_view text);

}  // namespace winnow
