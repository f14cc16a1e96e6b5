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

// These make palloc'd values. The first two convert to the server's encoding.
Datum utf8_to_datum(std::string_view utf8);
char* utf8_to_cstring(std::string_view utf8);
Datum bytes_to_datum(std::string_view bytes);

// The contents of a variable-length Datum, detoasted for as long as this lives.
class DatumBytes {
 public:
  explicit DatumBytes(Datum value);
  DatumBytes(const DatumBytes&) = delete;
  DatumBytes& operator=(const DatumBytes&) = delete;
  ~DatumBytes();

  std::string_view view() const { return view_; }

 private:
  void* detoasted_ = nullptr;
  std::string_view view_;
};

// The same for a text or varchar Datum, in UTF-8.
class Utf8Datum {
 public:
  explicit Utf8Datum(Datum value) : stored_(value), view_(to_utf8(stored_.view(), converted_)) {}

  std::string_view view() const { return view_; }

 private:
  DatumBytes stored_;
  std::string converted_;
  std::string_view view_;
};

// Whether a word can be given to a stemmer or a dictionary, which gets it as `out`.
bool to_dictionary_word(std::string_view utf8, std::string& out);

inline void analyze_datum(Analyzer& analyzer, Datum value, const TokenConsumer& consume) {
  analyzer.analyze(Utf8Datum(value).view(), consume);
}

inline void analyze_datum(Analyzer& analyzer, Datum value, AnalyzedText& out) {
  out.assign(analyzer, Utf8Datum(value).view());
}

}  // namespace winnow
