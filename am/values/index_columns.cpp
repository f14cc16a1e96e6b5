#include "am/values/index_columns.hpp"

#include <unordered_map>

#include "am/analysis/searched_value.hpp"
#include "am/analysis/text_options.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

using ColumnsByIndex = std::unordered_map<Oid, std::shared_ptr<const IndexColumns>>;

ColumnsByIndex& cached_columns() {
  static ColumnsByIndex* const cache = [] {
    pg_call([] {
      CacheRegisterRelcacheCallback(
          [](Datum, Oid relation) {
            if (OidIsValid(relation)) {
              cached_columns().erase(relation);
            } else {
              cached_columns().clear();
            }
          },
          0);
    });
    return new ColumnsByIndex;
  }();
  return *cache;
}

// keyword_ops is declared for any type, so that one name serves text and arrays of it.
bool class_takes(Oid declared_type, ValueType type) {
  if (declared_type != ANYELEMENTOID) return true;
  return type == ValueType::Keyword || type == ValueType::KeywordArray;
}

// So is text_ops.
TextShape shape_of_text(Relation index, int column) {
  const FormData_pg_attribute* attribute = TupleDescAttr(RelationGetDescr(index), column);
  const TextShape shape = pg_call([&] { return shape_of_type(attribute->atttypid); });
  // A connection that is older than ALTER EXTENSION UPDATE still takes it to be declared for text.
  const Oid declared = index->rd_opcintype[column];
  if (shape == TextShape::Plain && (declared == ANYELEMENTOID || declared == TEXTOID) &&
      !pg_call([&] { return IsBinaryCoercible(attribute->atttypid, TEXTOID); })) {
    WINNOW_RAISE(errcode(ERRCODE_DATATYPE_MISMATCH),
                 errmsg("operator class \"text_ops\" does not accept column \"%s\" of type %s",
                        NameStr(attribute->attname), format_type_be(attribute->atttypid)),
                 errhint("Index an expression that casts it to text, an array of text or jsonb."));
  }
  return shape;
}

Codec codec_of(Relation index, int column) {
  if (is_text_column(index, column)) return Codec::for_searched_text();

  const FormData_pg_attribute* attribute = TupleDescAttr(RelationGetDescr(index), column);
  const std::optional<Codec> codec = Codec::for_type(attribute->atttypid, attribute->atttypmod);
  if (!codec) {
    WINNOW_RAISE(
        errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("a winnow index cannot store column \"%s\" of type %s", NameStr(attribute->attname),
               format_type_be(attribute->atttypid)),
        errhint("Index an expression that casts it to text, an integer, a float, "
                "numeric, boolean, date, a timestamp, uuid, an enum, jsonb, or an array of "
                "text, integers or uuids."));
  }
  if (!class_takes(index->rd_opcintype[column], codec->type())) {
    WINNOW_RAISE(errcode(ERRCODE_DATATYPE_MISMATCH),
                 errmsg("operator class \"keyword_ops\" does not accept column \"%s\" of type %s",
                        NameStr(attribute->attname), format_type_be(attribute->atttypid)),
                 errhint("Leave the operator class out: this type has a default one."));
  }
  return *codec;
}

std::shared_ptr<const IndexColumns> describe_columns(Relation index) {
  auto result = std::make_shared<IndexColumns>();
  for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); ++i) {
    IndexColumn column{static_cast<FieldId>(i), codec_of(index, i), index->rd_indcollation[i]};
    FieldSpec spec{column.codec.kind()};
    if (column.codec.traits().is_searched) {
      column.shape = shape_of_text(index, i);
      column.analyzer = analyzer_spec_of(index, i);
      spec.positions = column.analyzer.positions;
    }
    result->schema.push_back(spec);
    result->columns.push_back(std::move(column));
  }
  return result;
}

}  // namespace

std::shared_ptr<const IndexColumns> IndexColumns::of(Relation index) {
  ColumnsByIndex& cache = cached_columns();
  if (const auto found = cache.find(RelationGetRelid(index)); found != cache.end()) {
    return found->second;
  }
  // Catalog lookups may run the callback, so the entry is made only when they are over. It cannot
  // be stale by then: nothing described here changes while the index is locked.
  std::shared_ptr<const IndexColumns> columns = describe_columns(index);
  cache[RelationGetRelid(index)] = columns;
  return columns;
}

}  // namespace winnow
