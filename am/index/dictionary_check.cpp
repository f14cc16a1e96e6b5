#include "am/index/dictionary_check.hpp"

#include <algorithm>

#include "am/analysis/dictionary_contents.hpp"
#include "am/storage/metapage.hpp"
#include "am/values/index_columns.hpp"
#include "columnar/interrupts.hpp"

extern "C" {
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// AnalysisVersions::dictionaries is one of these, or a fingerprint.
constexpr uint32_t kNotRecorded = 0;
constexpr uint32_t kMixed = 1;
constexpr uint32_t kFingerprints = (1 << AnalysisVersions::kDictionaryBits) - 2;

bool has_dictionaries(const IndexColumn& column) { return !column.analyzer.dictionaries.empty(); }

bool has_dictionaries(const IndexColumns& columns) {
  return std::ranges::any_of(columns.columns, [](auto& each) { return has_dictionaries(each); });
}

uint32_t fingerprint_of(const IndexColumns& columns) {
  uint64_t hash = 0;
  for (const IndexColumn& column : columns.columns) {
    hash = fingerprint_dictionaries(column.analyzer, hash);
  }
  return kMixed + 1 + hash % kFingerprints;
}

bool uses_dictionaries(const IndexColumns& columns, const Query& query) {
  check_recursion();
  const auto uses = [&](const Query& part) { return uses_dictionaries(columns, part); };
  return has_dictionaries(columns[query.field]) || std::ranges::any_of(query.must, uses) ||
         std::ranges::any_of(query.should, uses) || std::ranges::any_of(query.must_not, uses);
}

bool uses_dictionaries(const IndexColumns& columns, const Filter& filter) {
  check_recursion();
  if (filter.kind == Filter::Kind::Matches) return uses_dictionaries(columns, *filter.query);
  return std::ranges::any_of(filter.children,
                             [&](const Filter& part) { return uses_dictionaries(columns, part); });
}

}  // namespace

void record_dictionaries(Relation index) {
  const auto columns = IndexColumns::of(index);
  if (!has_dictionaries(*columns)) return;
  const uint32_t now = fingerprint_of(*columns);
  const uint32_t recorded = read_metapage(index).analysis.dictionaries;
  if (recorded == now || recorded == kMixed) return;

  LockedMetapage meta(index, LockedBlock::Mode::Change);
  if (meta->analysis.dictionaries == now) return;
  meta->analysis.dictionaries = meta->analysis.dictionaries == kNotRecorded ? now : kMixed;
  meta.store();
}

void DictionaryRecorder::record(Relation index) {
  if (std::exchange(reloads_, dictionary_reloads()) != dictionary_reloads()) {
    record_dictionaries(index);
  }
}

void check_dictionaries(Relation index) {
  const auto columns = IndexColumns::of(index);
  if (!has_dictionaries(*columns)) return;
  const uint32_t recorded = read_metapage(index).analysis.dictionaries;
  if (recorded == kNotRecorded || recorded == fingerprint_of(*columns)) return;
  const char* name = RelationGetRelationName(index);
  WINNOW_RAISE(
      errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("a text search dictionary of index \"%s\" has changed", name),
      errdetail("Rows were indexed with other options or files, so a search could miss them."),
      errhint("Rebuild it with REINDEX INDEX %s.",
              quote_qualified_identifier(get_namespace_name(RelationGetNamespace(index)), name)));
}

void check_dictionaries(Relation index, const Filter& filter) {
  const auto columns = IndexColumns::of(index);
  if (has_dictionaries(*columns) && uses_dictionaries(*columns, filter)) check_dictionaries(index);
}

}  // namespace winnow
