#include "am/pg/subquery.hpp"

#include <algorithm>

#include "am/pg/scratch_memory.hpp"

extern "C" {
#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "executor/tuptable.h"
#include "nodes/makefuncs.h"
#include "parser/parse_node.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

using Visitor = std::function<void(std::span<const Datum>)>;

// Takes the rows as they come, so that they need not fit in memory.
struct Receiver {
  DestReceiver base;
  const Visitor* visit;
};

bool receive(TupleTableSlot* row, DestReceiver* receiver) {
  slot_getallattrs(row);
  const size_t columns = row->tts_nvalid;
  if (std::find(row->tts_isnull, row->tts_isnull + columns, true) == row->tts_isnull + columns) {
    pg_entry([&] {
      const ScratchMemory scratch;
      (*reinterpret_cast<Receiver*>(receiver)->visit)({row->tts_values, columns});
    });
  }
  return true;
}

// A Var that the parser did not make is not among the columns whose privileges are checked.
Node* row_address(ParseState* /*parser*/, ColumnRef* column) {
  if (list_length(column->fields) != 1 || !IsA(linitial(column->fields), String)) return nullptr;
  const FormData_pg_attribute* system = SystemAttributeByName(strVal(linitial(column->fields)));
  if (system == nullptr) return nullptr;
  return reinterpret_cast<Node*>(makeVar(1, system->attnum, system->atttypid, -1, InvalidOid, 0));
}

void set_up_parser(ParseState* parser, void* parameters) {
  static_cast<ParamListInfo>(parameters)->parserSetup(parser, parameters);
  parser->p_pre_columnref_hook = row_address;
}

}  // namespace

void for_each_row_of(const char* select, std::span<Datum> arguments, const Visitor& visit) {
  pg_call([&] {
    Receiver receiver = {*None_Receiver, &visit};
    receiver.base.receiveSlot = receive;
    SPI_connect();
    SPIExecuteOptions options = {};
    options.params = makeParamList(static_cast<int>(arguments.size()));
    for (size_t i = 0; i < arguments.size(); ++i) {
      options.params->params[i] = {arguments[i], false, PARAM_FLAG_CONST, TEXTOID};
    }
    options.read_only = true;
    options.dest = &receiver.base;
    SPIPlanPtr plan =
        SPI_prepare_params(select, set_up_parser, options.params, CURSOR_OPT_PARALLEL_OK);
    if (const int code = SPI_execute_plan_extended(plan, &options); code < 0) {
      elog(ERROR, "could not run \"%s\": %s", select, SPI_result_code_string(code));
    }
    SPI_finish();
  });
}

const char* qualified_name_of(Oid relation) {
  const char* name = get_rel_name(relation);
  if (name == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("relation with OID %u does not exist", relation));
  }
  return quote_qualified_identifier(get_namespace_name_or_temp(get_rel_namespace(relation)), name);
}

}  // namespace winnow
