#include "am/analysis/analyzer_cache.hpp"

#include "am/analysis/text_datum.hpp"

#include <algorithm>
#include <vector>

#include "am/analysis/dictionaries.hpp"
#include "am/analysis/snowball.hpp"

extern "C" {
#include "utils/inval.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

constexpr size_t kMaxCachedAnalyzers = 32;

struct CachedAnalyzer {
  std::string options;
  std::shared_ptr<Analyzer> analyzer;
  uint64_t dictionary_changes;
};

std::vector<CachedAnalyzer> cache;  // the most recently used first
uint64_t dictionary_changes = 0;

// A name may stand for another dictionary after any such change.
void watch_dictionaries() {
  static bool is_watching = false;
  if (is_watching) return;
  pg_call([] {
    CacheRegisterSyscacheCallback(
        TSDICTOID, [](Datum, int, uint32) { ++dictionary_changes; }, 0);
  });
  is_watching = true;
}

std::shared_ptr<Analyzer> make_analyzer(const AnalyzerSpec& spec) {
  check_database_encoding();
  Lexicon lexicon;
  if (!spec.language.empty()) {
    lexicon.stemmer = make_snowball_stemmer(spec.language);
    lexicon.language_stopwords = read_stopwords(spec.language);
  }
  if (!spec.dictionaries.empty()) {
    watch_dictionaries();
    lexicon.dictionaries = make_dictionary_filter(spec.dictionaries);
  }
  return std::make_shared<Analyzer>(spec, std::move(lexicon));
}

template <class IsWanted>
std::shared_ptr<Analyzer> find_cached(IsWanted is_wanted) {
  const auto found = std::find_if(cache.begin(), cache.end(), is_wanted);
  if (found == cache.end()) return nullptr;
  if (found->dictionary_changes != dictionary_changes &&
      !found->analyzer->spec().dictionaries.empty()) {
    cache.erase(found);
    return nullptr;
  }
  std::rotate(cache.begin(), found, found + 1);
  return cache.front().analyzer;
}

}  // namespace

std::shared_ptr<Analyzer> analyzer_for(const AnalyzerSpec& spec) {
  if (std::shared_ptr<Analyzer> analyzer =
          find_cached([&](const CachedAnalyzer& each) { return each.analyzer->spec() == spec; })) {
    return analyzer;
  }
  const uint64_t changes = dictionary_changes;
  std::shared_ptr<Analyzer> analyzer = make_analyzer(spec);
  if (cache.size() == kMaxCachedAnalyzers) cache.pop_back();
  cache.insert(cache.begin(), {spec.to_string(), analyzer, changes});
  return analyzer;
}

std::shared_ptr<Analyzer> analyzer_for(std::string_view options) {
  std::shared_ptr<Analyzer> analyzer =
      find_cached([&](const CachedAnalyzer& each) { return each.options == options; });
  return analyzer ? analyzer : analyzer_for(AnalyzerSpec::parse(options));
}

}  // namespace winnow
