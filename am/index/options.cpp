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
  int precedence;            // read from the catalog, where every access method has it
};

relopt_kind options_kind;

// The table's name for the column, which an expression lacks, or else the index's own.
bool column_is_named(Relation index, FieldId field, const char* name, bool in_table) {
  const AttrNumber column =
      in_table ? index->rd_index->indkey.values[field] : static_cast<AttrNumber>(field + 1);
  const Oid relation = in_table ? index->rd_index->indrelid : RelationGetRelid(index);
  return column > 0 && strcmp(get_attname(relation, column, false), name) == 0;
}

// PostgreSQL's own error for an unknown option does not say which there are.
void refuse_unknown_options(Datum options) {
  List* given = untransformRelOptions(options);
  for (int i = 0; i < list_length(given); ++i) {
    const char* name = list_nth_node(DefElem, given, i)->defname;
    if (strcmp(name, "target_segment_count") != 0 && strcmp(name, kPartitionOption) != 0 &&
        strcmp(name, kPrecedenceOption) != 0) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("unrecognized parameter \"%s\"", name),
              errhint("Valid parameters are partition_by, precedence and target_segment_count."));
    }
  }
}

}  // namespace

std::optional<uint32_t> target_segment_count(Relation index) {
  const auto* options = reinterpret_cast<const StoredOptions*>(index->rd_options);
  if (options == nullptr || options->target_segment_count == 0) return std::nullopt;
  return options->target_segment_count;
}

// The index keeps the name that a column had when it was built, which another may have by now.
std::optional<FieldId> partition_field_named(Relation index, const char* name) {
  const auto columns = IndexColumns::of(index);
  for (const bool in_table : {true, false}) {
    for (const IndexColumn& column : columns->columns) {
      if (column.codec.traits().has_column &&
          pg_call([&] { return column_is_named(index, column.field, name, in_table); })) {
        return column.field;
      }
    }
  }
  return std::nullopt;
}

std::optional<FieldId> partition_field(Relation index, BadColumn on_bad_column) {
  const auto* options = reinterpret_cast<const StoredOptions*>(index->rd_options);
  if (options == nullptr || options->partition_by == 0) return std::nullopt;
  const std::string name = reinterpret_cast<const char*>(options) + options->partition_by;
  if (name == "ctid") return std::nullopt;

  const std::optional<FieldId> field = partition_field_named(index, name.c_str());
  if (field || on_bad_column == BadColumn::UseCtid) return field;
  WINNOW_RAISE(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
               errmsg("cannot partition index \"%s\" by \"%s\"", RelationGetRelationName(index),
                      name.c_str()),
               errhint("Name ctid, or a column of the index that is not searched text, an array or "
                       "jsonb."));
}

bytea* parse_index_options(Datum options, bool validate) {
  static const relopt_parse_elt kFields[] = {
      {"target_segment_count", RELOPT_TYPE_INT, offsetof(StoredOptions, target_segment_count)},
      {kPartitionOption, RELOPT_TYPE_STRING, offsetof(StoredOptions, partition_by)},
      {kPrecedenceOption, RELOPT_TYPE_INT, offsetof(StoredOptions, precedence)},
  };
  if (validate) refuse_unknown_options(options);
  return static_cast<bytea*>(build_reloptions(options, validate, options_kind,
                                              sizeof(StoredOptions), kFields, lengthof(kFields)));
}

void register_index_options() {
  options_kind = add_reloption_kind();
  add_int_reloption(options_kind, "target_segment_count", "How many large segments to aim at", 0, 1,
                    kLargestTarget, ShareUpdateExclusiveLock);
  add_int_reloption(options_kind, kPrecedenceOption, "Which index names a column's analyzer", 0, 0,
                    kLastPrecedence, ShareUpdateExclusiveLock);
  add_string_reloption(options_kind, kPartitionOption, "What large segments are split by", "ctid",
                       nullptr, ShareUpdateExclusiveLock);
}

}  // namespace winnow
