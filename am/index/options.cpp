#include "am/index/options.hpp"

#include "am/values/index_columns.hpp"

extern "C" {
#include "access/reloptions.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

constexpr int kLargestTarget = 1024;

struct StoredOptions {
  int32 varlena_header;
  int target_segment_count;  // 0 if not given
  int partition_by;          // the string's offset
};

relopt_kind options_kind;

// The index keeps the name that a column had when it was built, so either one will do.
bool column_is_named(Relation index, FieldId field, const char* name) {
  if (strcmp(NameStr(TupleDescAttr(RelationGetDescr(index), field)->attname), name) == 0) {
    return true;
  }
  const AttrNumber column = index->rd_index->indkey.values[field];
  return column > 0 && strcmp(get_attname(index->rd_index->indrelid, column, false), name) == 0;
}

// PostgreSQL's own error for an unknown option does not say which there are.
void refuse_unknown_options(Datum options) {
  List* given = untransformRelOptions(options);
  for (int i = 0; i < list_length(given); ++i) {
    const char* name = list_nth_node(DefElem, given, i)->defname;
    if (strcmp(name, "target_segment_count") != 0 && strcmp(name, "partition_by") != 0) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("unrecognized parameter \"%s\"", name),
              errhint("Valid parameters are partition_by and target_segment_count."));
    }
  }
}

}  // namespace

std::optional<uint32_t> target_segment_count(Relation index) {
  const auto* options = reinterpret_cast<const StoredOptions*>(index->rd_options);
  if (options == nullptr || options->target_segment_count == 0) return std::nullopt;
  return options->target_segment_count;
}

std::optional<FieldId> partition_field(Relation index, BadColumn on_bad_column) {
  const auto* options = reinterpret_cast<const StoredOptions*>(index->rd_options);
  if (options == nullptr || options->partition_by == 0) return std::nullopt;
  const std::string name = reinterpret_cast<const char*>(options) + options->partition_by;
  if (name == "ctid") return std::nullopt;

  const auto columns = IndexColumns::of(index);
  for (const IndexColumn& column : columns->columns) {
    const FieldKind kind = columns->schema[column.field].kind;
    if ((kind == FieldKind::Integer || kind == FieldKind::Keyword) &&
        pg_call([&] { return column_is_named(index, column.field, name.c_str()); })) {
      return column.field;
    }
  }
  if (on_bad_column == BadColumn::UseCtid) return std::nullopt;
  WINNOW_RAISE(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
               errmsg("cannot partition index \"%s\" by \"%s\"", RelationGetRelationName(index),
                      name.c_str()),
               errhint("Name ctid, or a column of the index that is not searched text, an array or "
                       "jsonb."));
}

bytea* parse_index_options(Datum options, bool validate) {
  static const relopt_parse_elt kFields[] = {
      {"target_segment_count", RELOPT_TYPE_INT, offsetof(StoredOptions, target_segment_count)},
      {"partition_by", RELOPT_TYPE_STRING, offsetof(StoredOptions, partition_by)},
  };
  if (validate) refuse_unknown_options(options);
  return static_cast<bytea*>(build_reloptions(options, validate, options_kind,
                                              sizeof(StoredOptions), kFields, lengthof(kFields)));
}

void register_index_options() {
  options_kind = add_reloption_kind();
  add_int_reloption(options_kind, "target_segment_count", "How many large segments to aim at", 0, 1,
                    kLargestTarget, ShareUpdateExclusiveLock);
  add_string_reloption(options_kind, "partition_by", "What large segments are split by", "ctid",
                       nullptr, ShareUpdateExclusiveLock);
}

}  // namespace winnow
