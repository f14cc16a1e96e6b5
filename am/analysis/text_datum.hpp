// Text values of the server as the UTF-8 that analysis works on.
#pragma once

#include "am/pg/boundary.hpp"

#include <string>
#include <string_view>

#include "text/analysis/analyzer.hpp"
#include "text/query/analyzed_text.hpp"

namespace winnow {

// Raises unless the database's encoding converts to UTF-8.
void check_database_encoding();

// Never raises on any text: a character that Unicode lacks becomes U+FFFD. SQL_ASCII is taken to
// be UTF-8 already. The result is `text` itself, or lives in `buffer`.
std::string_view to_utf8(std::string_view text, std::string& buffer);

// False if the server's encoding lacks a character, which `out` then has as '?'.
bool from_utf8(std::string_view utf8, std::string& out);

// A palloc'd text value.
Datum utf8_to_datum(std::string_view utf8);

// A text or varchar Datum, detoasted and converted for as long as this lives.
class Utf8Datum {
 public:
  explicit Utf8Datum(Datum value);
  Utf8Datum(const Utf8Datum&) = delete;
  Utf8Datum& operator=(const Utf8Datum&) = delete;
  ~Utf8Datum();

  std::string_view view() const { return view_; }

 private:
  void* detoasted_ = nullptr;
  std::string converted_;
  std::string_view view_;
};

inline void analyze_datum(Analyzer& analyzer, Datum value, const TokenConsumer& consume) {
  analyzer.analyze(Utf8Datum(value).view(), consume);
}

inline void analyze_datum(Analyzer& analyzer, Datum value, AnalyzedText& out) {
  out.assign(analyzer, Utf8Datum(value).view());
}

}  // namespace winnow
