#include "am/index/partition_column.hpp"

#include "am/index/options.hpp"
#include "am/index/stored_options.hpp"

extern "C" {
#include "access/genam.h"
#include "nodes/value.h"
#include "parser/parse_target.h"
#include "parser/parser.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

// What CREATE INDEX would call the column today. It names an expression such as (price::int) after
// what is in it, and numbers repeats.
const char* name_when_restored(Oid index, int column) {
  const List* parsed = raw_parser(pg_get_indexdef_string(index), RAW_PARSE_DEFAULT);
  const List* columns = castNode(IndexStmt, linitial_node(RawStmt, parsed)->stmt)->indexParams;
  List* taken = NIL;
  for (int i = 0; i <= column; ++i) {
    const IndexElem* element = list_nth_node(IndexElem, columns, i);
    const char* stem = element->name != nullptr ? element->name : FigureIndexColname(element->expr);
    if (stem == nullptr) stem = "expr";
    char* name = pstrdup(stem);
    for (int n = 1; list_member(taken, makeString(name)); ++n) name = psprintf("%s%d", stem, n);
    taken = lappend(taken, makeString(name));
  }
  return strVal(llast(taken));
}

// -1 for none.
int field_named(Relation index, const char* name) {
  return pg_entry([&] {
    const std::optional<FieldId> field = partition_field_named(index, name);
    return field ? int{*field} : -1;
  });
}

}  // namespace

void check_partition_column(Relation index) {
  pg_entry([&] { partition_field(index, BadColumn::Raise); });
}

void follow_partition_column(Oid index, const char* old_name, const char* new_name) {
  const char* given = index_option(index, kPartitionOption);
  if (given == nullptr || strcmp(given, "ctid") == 0) return;
  Relation relation = index_open(index, ShareUpdateExclusiveLock);
  const bool is_renamed = old_name != nullptr && strcmp(given, old_name) == 0;
  int field = is_renamed ? field_named(relation, new_name) : -1;
  if (field < 0) field = field_named(relation, given);
  const Oid table = relation->rd_index->indrelid;
  const AttrNumber column = field < 0 ? AttrNumber{0} : relation->rd_index->indkey.values[field];
  index_close(relation, NoLock);

  const char* name = nullptr;
  if (column > 0) {
    name = get_attname(table, column, false);
  } else if (field >= 0) {
    name = name_when_restored(index, field);
    if (get_attnum(index, name) == InvalidAttrNumber) rename_index_column(index, field, name);
  }
  if (name == nullptr || strcmp(name, given) != 0) set_index_option(index, kPartitionOption, name);
}

}  // namespace winnow
