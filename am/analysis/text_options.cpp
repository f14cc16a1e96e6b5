#include "am/analysis/text_options.hpp"

#include <algorithm>
#include <array>

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/dictionary_names.hpp"
#include "am/analysis/search_catalog.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/storage/metapage.hpp"

extern "C" {
#include "access/genam.h"
#include "access/xlog.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

constexpr size_t kOptionCount = AnalyzerSpec::kOptionNames.size();

// To PostgreSQL every option is a string, so that AnalyzerSpec alone decides what is valid.
struct StoredOptions {
  int32 varlena_header;
  int offsets[kOptionCount];  // of each value from the start of this struct; 0 if it is not set
};

AnalyzerSpec read_spec(const void* options) {
  AnalyzerSpec spec;
  if (options == nullptr) return spec;
  std::string buffer;
  for (size_t i = 0; i < kOptionCount; ++i) {
    const int offset = static_cast<const StoredOptions*>(options)->offsets[i];
    if (offset == 0) continue;
    spec.set(AnalyzerSpec::kOptionNames[i],
             to_utf8(static_cast<const char*>(options) + offset, buffer));
  }
  spec.finish();
  return spec;
}

void validate_options(void* options, relopt_value* /*values*/, int /*count*/) {
  pg_entry([&] { analyzer_for(read_spec(options)); });
}

// PostgreSQL rejects an unknown name itself, right after it has asked for the options and before
// it copies their values. An error callback that is in place between the two adds the valid names.
// If there is an error, whoever catches it restores the stack of callbacks.
ErrorContextCallback hint_callback;

void add_hint(void* hint) {
  if (geterrcode() == ERRCODE_INVALID_PARAMETER_VALUE) errhint("%s", static_cast<char*>(hint));
}

void begin_hinting() {
  char* hint = pg_entry([] {
    static std::string text = valid_options_hint();
    return text.data();
  });
  if (error_context_stack == &hint_callback) return;
  hint_callback = {.previous = error_context_stack, .callback = add_hint, .arg = hint};
  error_context_stack = &hint_callback;
}

Size copy_value(const char* value, void* destination) {
  if (error_context_stack == &hint_callback) error_context_stack = hint_callback.previous;
  if (value == nullptr) return 0;
  const Size size = strlen(value) + 1;
  if (destination != nullptr) memcpy(destination, value, size);
  return size;
}

// 0 if the column's class has no such function. Plain C.
Datum options_from_class(Relation index, int column) {
  const Oid function = get_opfamily_proc(index->rd_opfamily[column], index->rd_opcintype[column],
                                         index->rd_opcintype[column], kAnalyzerProcedure);
  if (!OidIsValid(function)) return 0;
  return OidFunctionCall2(function, PointerGetDatum(index), Int32GetDatum(column));
}

// An index that has no rows yet, or none that can be read here, gets the latest.
uint32_t analyzer_version_of(Relation index) {
  const bool is_readable = RELKIND_HAS_STORAGE(index->rd_rel->relkind) &&
                           index->rd_index->indisready && !RELATION_IS_OTHER_TEMP(index) &&
                           (RelationIsPermanent(index) || !RecoveryInProgress());
  if (!is_readable || block_count(index) == 0) return kAnalyzerVersion;
  return std::clamp<uint32_t>(read_metapage(index).analysis.analyzer, 1, kAnalyzerVersion);
}

AnalyzerSpec declared_spec_of(Relation index, int column) {
  if (const Datum options = pg_call([&] { return options_from_class(index, column); })) {
    return AnalyzerSpec::parse(Utf8Datum(options).view());
  }
  // The relcache never reads an open index's options again, and a rename changes them.
  AnalyzerSpec spec = read_spec(pg_call([&] {
    const auto number = static_cast<AttrNumber>(column + 1);
    return index_opclass_options(index, number, get_attoptions(RelationGetRelid(index), number),
                                 false);
  }));
  qualify_dictionaries(spec, true);
  return spec;
}

}  // namespace

void declare_text_options(local_relopts* options) {
  init_local_reloptions(options, sizeof(StoredOptions));
  for (size_t i = 0; i < kOptionCount; ++i) {
    add_local_string_reloption(
        options, AnalyzerSpec::kOptionNames[i], nullptr, nullptr, nullptr, copy_value,
        static_cast<int>(offsetof(StoredOptions, offsets) + i * sizeof(int)));
  }
  register_reloptions_validator(options, validate_options);
  begin_hinting();
}

bool is_text_column(Relation index, int column) {
  const SearchCatalog* catalog = pg_call(search_catalog);
  return catalog != nullptr && column < IndexRelationGetNumberOfKeyAttributes(index) &&
         pg_call([&] {
           return op_in_opfamily(catalog->operators_for(TextShape::Plain).bound.oid,
                                 index->rd_opfamily[column]);
         });
}

AnalyzerSpec analyzer_spec_of(Relation index, int column) {
  AnalyzerSpec spec = declared_spec_of(index, column);
  spec.version = analyzer_version_of(index);
  return spec;
}

}  // namespace winnow
