#include "am/analysis/analyzer_cache.hpp"

#include "am/analysis/text_datum.hpp"

#include <map>
#include <random>
#include <vector>

#include "am/analysis/dictionaries.hpp"
#include "am/analysis/dictionary_contents.hpp"
#include "am/analysis/dictionary_names.hpp"
#include "am/analysis/snowball.hpp"
#include "text/analysis/word_forms.hpp"

extern "C" {
#include "miscadmin.h"
}

namespace winnow {
namespace {

// An analyzer starts at some 50 kB, and its memo grows to 6 MB with the words that it meets.
constexpr size_t kCacheBytes = size_t{64} << 20;
constexpr uint32_t kUsesBetweenTrims = 4096;

struct CachedAnalyzer {
  std::shared_ptr<Analyzer> analyzer;
  std::vector<Oid> dictionaries;
};

std::map<std::string, CachedAnalyzer, std::less<>> cache;  // by the text of the spec
uint32_t uses = 0;

// At random: a statement that goes round more analyzers than fit would never find the least
// recently used.
void trim_cache() {
  static std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence will do
  size_t bytes = 0;
  for (const auto& [options, cached] : cache) bytes += cached.analyzer->memory_used();
  while (bytes > kCacheBytes) {
    const auto victim = std::next(cache.begin(), static_cast<ptrdiff_t>(random() % cache.size()));
    bytes -= victim->second.analyzer->memory_used();
    cache.erase(victim);
  }
}

const CachedAnalyzer* find_cached(std::string_view options) {
  if (++uses % kUsesBetweenTrims == 0) trim_cache();
  const auto found = cache.find(options);
  return found == cache.end() ? nullptr : &found->second;
}

std::shared_ptr<Analyzer> make_analyzer(const AnalyzerSpec& spec,
                                        const std::vector<Oid>& dictionaries) {
  Lexicon lexicon;
  if (!spec.language.empty()) {
    lexicon.stemmer = make_snowball_stemmer(spec.language);
    if (has_other_script(spec.language)) lexicon.english_stemmer = make_snowball_stemmer("english");
    lexicon.language_stopwords = read_stopwords(spec.language);
  }
  if (!dictionaries.empty()) lexicon.dictionaries = make_dictionary_filter(dictionaries);
  return std::make_shared<Analyzer>(spec, std::move(lexicon));
}

}  // namespace

std::shared_ptr<Analyzer> analyzer_for(const AnalyzerSpec& spec) {
  check_database_encoding();
  AnalyzerSpec qualified = spec;
  std::vector<Oid> dictionaries = qualify_dictionaries(qualified, false);
  fingerprint_dictionaries(qualified);  // so that changed files are read again
  const std::string options = qualified.to_string();
  const CachedAnalyzer* cached = find_cached(options);
  if (cached != nullptr && cached->dictionaries == dictionaries) return cached->analyzer;

  std::shared_ptr<Analyzer> analyzer = make_analyzer(qualified, dictionaries);
  trim_cache();
  cache[options] = {analyzer, std::move(dictionaries)};
  return analyzer;
}

std::shared_ptr<Analyzer> analyzer_for(std::string_view options) {
  const CachedAnalyzer* cached = find_cached(options);
  if (cached != nullptr && cached->dictionaries.empty()) return cached->analyzer;
  return analyzer_for(AnalyzerSpec::parse(options));
}

std::shared_ptr<Analyzer> analyzer_named_by_user(std::string_view options) {
  std::shared_ptr<Analyzer> analyzer = analyzer_for(options);
  if (analyzer->spec().dictionaries.empty()) return analyzer;
  AnalyzerSpec spec = analyzer->spec();
  for (const Oid dictionary : qualify_dictionaries(spec, false)) {
    pg_call([&] { check_dictionary_usage(dictionary, GetUserId()); });
  }
  return analyzer;
}

}  // namespace winnow
