// Quoted strings and numbers, as the text forms of analyzers and queries spell them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace winnow {

inline constexpr std::string_view kSpaces = " \t\r\n";

std::string_view trim(std::string_view text);
std::string lower_ascii(std::string_view text);

// A quote inside is doubled, as in SQL.
void append_quoted(std::string& out, std::string_view value, char quote);

// Reads from the opening quote at `at` to just past the closing one. False if there is none.
bool read_quoted(std::string_view text, size_t& at, std::string& value);

// The beginning of a user's text in double quotes, for an error message.
std::string excerpt(std::string_view text);

std::optional<uint32_t> read_unsigned(std::string_view text);

// A factor is finite and not negative. It prints in the fewest digits that read back.
std::optional<float> read_factor(std::string_view text);
std::string print_factor(float factor);

}  // namespace winnow
