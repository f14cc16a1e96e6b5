// Any bytes, under any options, give well-formed tokens. The first line of the input is the
// options.
#include <cstdlib>

#include "columnar/error.hpp"
#include "text/analysis/analyzer.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

AnalyzerSpec read_spec(std::string_view options) {
  try {
    return AnalyzerSpec::parse(options);
  } catch (const Error&) {
    return {};
  }
}

void check(std::string_view input) {
  const size_t line = std::min(input.find('\n'), input.size());
  const AnalyzerSpec spec = read_spec(input.substr(0, line));
  require(AnalyzerSpec::parse(spec.to_string()) == spec);

  const std::string_view text = input.substr(line);
  uint32_t position = 0;
  Analyzer(spec).analyze_query(text, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      require(!token.term.empty() && token.term.size() <= kMaxTermBytes);
      require(encode_utf8(decode_utf8(token.term)) == token.term);
      require(token.term.find('\0') == std::string_view::npos);
      require(token.begin <= token.end && token.end <= text.size());
      require(token.position >= position && token.width > 0);
      position = token.position;
    }
  });
}

}  // namespace
}  // namespace winnow

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  winnow::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
