// The strings of an array or a JSON value as one text, which goes wherever a plain one does.
//
// It is a zero byte, which no SQL text has, and then each string's scope and contents, both ended
// by another. A scope stands for a path. A word that has one is stored twice, so that
// {"dims": {"unit": "cm"}} has the terms `cm` and `|dims.unit|cm`, where | is kScopeMark.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "text/analysis/analyzer.hpp"

namespace winnow {

// So many positions lie empty after each string, and no phrase may reach that far.
inline constexpr uint32_t kStringGap = 1024;
inline constexpr uint32_t kMaxSlopInStrings = 1000;
inline constexpr uint32_t kMaxStrings = 500000;

// It is not UTF-8, so these terms sort after all others.
inline constexpr char kScopeMark = '\xFF';

// The scope of a key's value. The root's is empty. A key with dots counts as several.
std::string scope_under(std::string_view scope, std::string_view key);

// The scope that a term begins with, if any.
inline std::string_view scope_of(std::string_view term) {
  return term.substr(0, term.starts_with(kScopeMark) ? term.find(kScopeMark, 1) + 1 : 0);
}

inline std::string_view path_of(std::string_view scope) {
  return scope.empty() ? scope : scope.substr(1, scope.size() - 2);
}

class StringListWriter {
 public:
  // Throws past kMaxStrings. Empty strings are left out.
  void add(std::string_view string, std::string_view scope = {});
  std::string finish() { return std::move(text_); }

 private:
  std::string text_ = std::string(1, '\0');
  uint32_t count_ = 0;
};

inline bool is_string_list(std::string_view text) { return text.starts_with('\0'); }

// Calls visit(string, scope) with parts of `list`.
void for_each_string(std::string_view list,
                     const std::function<void(std::string_view, std::string_view)>& visit);

// Analyzer::analyze() for a plain text or a list. Throws if a list's positions run out.
void analyze_strings(Analyzer& analyzer, std::string_view text, const TokenConsumer& consume);

}  // namespace winnow
