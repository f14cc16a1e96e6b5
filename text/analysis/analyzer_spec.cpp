#include "text/analysis/analyzer_spec.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "columnar/error.hpp"
#include "text/analysis/literals.hpp"

namespace winnow {
namespace {

constexpr std::array<const char*, 4> kTokenizerNames = {"unicode", "whitespace", "code", "ngram"};
constexpr uint32_t kDefaultGram = 3;
constexpr uint32_t kMaxGram = 32;  // in characters, so that a gram is never too long for a term
constexpr float kMaxK1 = 1000;
constexpr size_t kMaxOptionsBytes = 1 << 20;

template <class Items>
std::string join(const Items& items, std::string_view separator) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(item);
  return text;
}

[[noreturn]] void reject(std::string_view name, std::string_view value, const std::string& valid) {
  throw Error(Error::Kind::InvalidParameter,
              "invalid value for option \"" + std::string(name) + "\": " + excerpt(value),
              "Valid values are " + valid + ".");
}

TokenizerKind read_tokenizer(std::string_view value) {
  const auto* found = std::find(kTokenizerNames.begin(), kTokenizerNames.end(), lower_ascii(value));
  if (found == kTokenizerNames.end()) reject("tokenizer", value, join(kTokenizerNames, ", "));
  return static_cast<TokenizerKind>(found - kTokenizerNames.begin());
}

bool read_boolean(std::string_view name, std::string_view value) {
  const std::string word = lower_ascii(value);
  if (word == "true" || word == "on" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "off" || word == "no" || word == "0") return false;
  reject(name, value, "true, false");
}

uint32_t read_count(std::string_view name, std::string_view value, uint32_t limit) {
  const std::optional<uint32_t> count = read_unsigned(value);
  if (!count || *count < 1 || *count > limit) {
    reject(name, value, "whole numbers from 1 to " + std::to_string(limit));
  }
  return *count;
}

float read_parameter(std::string_view name, std::string_view value, float limit) {
  const std::optional<float> number = read_factor(value);
  if (!number || *number > limit) reject(name, value, "numbers from 0 to " + print_factor(limit));
  return *number;
}

// In a list of names, a comma between double quotes is part of one.
std::vector<std::string> read_list(std::string_view value, bool of_names = false) {
  std::vector<std::string> items;
  for (size_t at = 0; at < value.size();) {
    size_t end = at;
    for (bool is_quoted = false; end < value.size() && (is_quoted || value[end] != ','); ++end) {
      if (of_names && value[end] == '"') is_quoted = !is_quoted;
    }
    const std::string_view item = trim(value.substr(at, end - at));
    if (!item.empty()) items.emplace_back(item);
    at = end + 1;
  }
  return items;
}

// Reads name=value pairs. A value ends at a comma or a space, unless it is quoted or is a list
// whose next item is not another option.
class OptionReader {
 public:
  explicit OptionReader(std::string_view text) : text_(text) {}

  bool next(std::string& name, std::string& value) {
    skip(kSeparators);
    if (at_ == text_.size()) return false;
    name = lower_ascii(take_word());
    skip(kSpaces);
    if (at_ == text_.size() || text_[at_] != '=') {
      value = "true";  // as in CREATE INDEX
      return true;
    }
    ++at_;
    skip(kSpaces);
    if (at_ < text_.size() && (text_[at_] == '\'' || text_[at_] == '"')) {
      if (!read_quoted(text_, at_, value)) reject(name, value, "closed by a quote");
      return true;
    }
    value = take_word();
    if (name == "stopwords" || name == "dictionaries") take_list_items(value);
    return true;
  }

 private:
  static constexpr std::string_view kSeparators = ", \t\r\n";

  void skip(std::string_view bytes) {
    at_ = std::min(text_.find_first_not_of(bytes, at_), text_.size());
  }

  std::string_view take_word() {
    const size_t start = at_;
    at_ = std::min(text_.find_first_of("=, \t\r\n", at_), text_.size());
    return text_.substr(start, at_ - start);
  }

  void take_list_items(std::string& value) {
    for (;;) {
      const size_t end_of_list = at_;
      skip(kSeparators);
      const std::string_view item = take_word();
      skip(kSpaces);
      if (item.empty() || (at_ < text_.size() && text_[at_] == '=')) {
        at_ = end_of_list;
        return;
      }
      value.append(",").append(item);
    }
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

std::string valid_options_hint() {
  return "Valid options are " + join(AnalyzerSpec::kOptionNames, ", ") + ".";
}

AnalyzerSpec AnalyzerSpec::parse(std::string_view options) {
  if (options.size() > kMaxOptionsBytes) {
    throw Error(Error::Kind::LimitExceeded, "analyzer options are longer than the limit of 1 MB");
  }
  AnalyzerSpec spec;
  OptionReader reader(options);
  for (std::string name, value; reader.next(name, value);) spec.set(name, value);
  spec.finish();
  return spec;
}

void AnalyzerSpec::set(std::string_view name, std::string_view value) {
  const std::string keyword = lower_ascii(trim(value));
  if (name == "tokenizer") {
    tokenizer = read_tokenizer(value);
  } else if (name == "min_gram") {
    min_gram = read_count(name, value, kMaxGram);
  } else if (name == "max_gram") {
    max_gram = read_count(name, value, kMaxGram);
  } else if (name == "language") {
    language = keyword == "none" ? "" : keyword;
  } else if (name == "stopwords") {
    language_stopwords = keyword == "language";
    stopwords = read_list(language_stopwords || keyword == "none" ? "" : value);
  } else if (name == "dictionaries") {
    dictionaries = read_list(keyword == "none" ? "" : value, true);
  } else if (name == "unaccent") {
    unaccent = read_boolean(name, value);
  } else if (name == "version") {
    version = read_count(name, value, kAnalyzerVersion);
  } else if (name == "positions") {
    positions = read_boolean(name, value);
  } else if (name == "k1") {
    k1 = read_parameter(name, value, kMaxK1);
  } else if (name == "b") {
    b = read_parameter(name, value, 1);
  } else {
    throw Error(Error::Kind::InvalidParameter, "unrecognized option " + excerpt(name),
                valid_options_hint());
  }
}

void AnalyzerSpec::finish() {
  std::sort(stopwords.begin(), stopwords.end());
  stopwords.erase(std::unique(stopwords.begin(), stopwords.end()), stopwords.end());
  if (language.empty() && stopwords.empty()) language_stopwords = true;

  if (tokenizer != TokenizerKind::Ngram) {
    if (min_gram == 0 && max_gram == 0) return;
    throw Error(Error::Kind::InvalidParameter, "min_gram and max_gram need tokenizer=ngram");
  }
  if (min_gram == 0) min_gram = max_gram == 0 ? kDefaultGram : std::min(kDefaultGram, max_gram);
  if (max_gram == 0) max_gram = std::max(kDefaultGram, min_gram);
  if (min_gram > max_gram) {
    throw Error(Error::Kind::InvalidParameter, "min_gram must not be greater than max_gram");
  }
}

std::string AnalyzerSpec::to_string() const {
  const AnalyzerSpec defaults;
  std::string text;
  const auto add = [&text](std::string_view name, std::string_view value) {
    text.append(text.empty() ? "" : ",").append(name).append("=");
    const bool is_plain = value.find_first_of("=,'\" \t\r\n") == std::string_view::npos;
    if (is_plain && name != "stopwords" && name != "dictionaries") {
      text += value;
    } else {
      append_quoted(text, value, '"');
    }
  };
  // The comma tells a list of the one word "none" from the keyword.
  const auto add_list = [&add](std::string_view name, const std::vector<std::string>& items) {
    const std::string list = join(items, ",");
    const std::string word = lower_ascii(list);
    add(name, items.empty() ? "none" : word == "none" || word == "language" ? list + "," : list);
  };

  if (tokenizer != defaults.tokenizer) {
    add("tokenizer", kTokenizerNames[static_cast<size_t>(tokenizer)]);
  }
  if (min_gram != 0) add("min_gram", std::to_string(min_gram));
  if (max_gram != 0) add("max_gram", std::to_string(max_gram));
  if (!language.empty()) add("language", language);
  if (!language_stopwords) add_list("stopwords", stopwords);
  if (!dictionaries.empty()) add_list("dictionaries", dictionaries);
  if (unaccent) add("unaccent", "true");
  if (!positions) add("positions", "false");
  if (k1 != defaults.k1) add("k1", print_factor(k1));
  if (b != defaults.b) add("b", print_factor(b));
  if (version != defaults.version) add("version", std::to_string(version));
  return text;
}

bool AnalyzerSpec::analyzes_like(const AnalyzerSpec& other) const {
  const auto analysis_of = [](const AnalyzerSpec& spec) {
    return std::tie(spec.tokenizer, spec.min_gram, spec.max_gram, spec.language,
                    spec.language_stopwords, spec.stopwords, spec.dictionaries, spec.unaccent,
                    spec.version);
  };
  return analysis_of(*this) == analysis_of(other);
}

}  // namespace winnow
