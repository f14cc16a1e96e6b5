#include "am/analysis/drift.hpp"

#include <unicode/uversion.h>

#include <string>
#include <unordered_set>

#include "am/analysis/text_options.hpp"
#include "text/analysis/analyzer.hpp"

extern "C" {
#include "access/parallel.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// The changes that matter to the index's columns, as sentences.
std::string describe_drift(Relation index, AnalysisVersions then, AnalysisVersions now) {
  bool has_text = false;
  bool has_stems = false;
  for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); ++column) {
    if (!is_text_column(index, column)) continue;
    const AnalyzerSpec spec = analyzer_spec_of(index, column);
    has_text = true;
    has_stems |= !spec.language.empty() || !spec.dictionaries.empty();
  }
  std::string changes;
  const auto compare = [&changes](const char* part, uint32_t built, uint32_t current) {
    if (built == current) return;
    changes.append(changes.empty() ? "" : " ").append("It was built with ").append(part);
    changes +=
        " " + std::to_string(built) + ", and the server has " + std::to_string(current) + ".";
  };
  // Every earlier version of the analyzer is still at hand.
  if (has_text && then.analyzer > now.analyzer)
    compare("analyzer version", then.analyzer, now.analyzer);
  if (has_text) compare("ICU", then.icu, now.icu);
  if (has_stems) compare("the stemmers of PostgreSQL", then.stemmers, now.stemmers);
  return changes;
}

}  // namespace

AnalysisVersions current_analysis_versions() {
  static const uint16_t kIcuVersion = [] {
    UVersionInfo version;
    u_getVersion(version);
    return version[0];
  }();
  return {.analyzer = kAnalyzerVersion, .icu = kIcuVersion, .stemmers = PG_MAJORVERSION_NUM};
}

void warn_if_analysis_drifted(Relation index, AnalysisVersions built_with) {
  AnalysisVersions now = current_analysis_versions();
  now.dictionaries = built_with.dictionaries;
  if (built_with == now || IsParallelWorker()) return;
  static std::unordered_set<Oid> checked;
  if (!checked.insert(RelationGetRelid(index)).second) return;

  const std::string changes = describe_drift(index, built_with, now);
  if (changes.empty()) return;
  pg_call([&] {
    const char* name = RelationGetRelationName(index);
    ereport(
        WARNING, errmsg("index \"%s\" has a text analysis version mismatch", name),
        errdetail("%s Searches may miss rows.", changes.c_str()),
        errhint("Rebuild it with REINDEX INDEX %s.",
                quote_qualified_identifier(get_namespace_name(RelationGetNamespace(index)), name)));
  });
}

}  // namespace winnow
