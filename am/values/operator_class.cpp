#include "am/values/operator_class.hpp"

#include "am/analysis/text_options.hpp"

extern "C" {
#include "access/amvalidate.h"
#include "access/htup_details.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "utils/catcache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

template <class Form>
const Form& member_of(const CatCList* list, int position) {
  return *reinterpret_cast<const Form*>(GETSTRUCT(&list->members[position]->tuple));
}

bool report(const FormData_pg_opclass& operator_class, const char* member, const char* fault) {
  ereport(INFO, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
          errmsg("operator class \"%s\" of access method winnow contains %s with %s",
                 NameStr(operator_class.opcname), member, fault));
  return false;
}

// A class of searched text has only the search operators, and no other class has them.
const char* fault_of(const FormData_pg_amop& entry, bool is_searched_text) {
  const bool is_search = entry.amopstrategy >= static_cast<int>(Strategy::Search);
  if (entry.amopstrategy < 1 || entry.amopstrategy > kStrategyCount ||
      is_search != is_searched_text) {
    return "an invalid strategy number";
  }
  if (entry.amoppurpose != AMOP_SEARCH) return "an ORDER BY specification";
  if (!check_amop_signature(entry.amopopr, BOOLOID, entry.amoplefttype, entry.amoprighttype)) {
    return "the wrong signature";
  }
  return nullptr;
}

const char* fault_of(const FormData_pg_amproc& entry) {
  if (entry.amprocnum == kAnalyzerProcedure) {
    const bool fits =
        check_amproc_signature(entry.amproc, TEXTOID, true, 2, 2, INTERNALOID, INT4OID);
    return fits ? nullptr : "the wrong signature";
  }
  if (entry.amprocnum != kOptionsProcedure) return "an invalid support number";
  const bool is_for_text = entry.amproclefttype == TEXTOID || entry.amproclefttype == ANYELEMENTOID;
  return is_for_text && check_amoptsproc_signature(entry.amproc) ? nullptr : "the wrong signature";
}

}  // namespace

bool validate_operator_class(Oid operator_class) {
  HeapTuple tuple = SearchSysCache1(CLAOID, ObjectIdGetDatum(operator_class));
  if (tuple == nullptr) elog(ERROR, "cache lookup failed for operator class %u", operator_class);
  const auto& form = *reinterpret_cast<Form_pg_opclass>(GETSTRUCT(tuple));
  CatCList* operators = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(form.opcfamily));
  CatCList* functions = SearchSysCacheList1(AMPROCNUM, ObjectIdGetDatum(form.opcfamily));

  bool valid = true;
  for (int i = 0; i < operators->n_members; ++i) {
    const auto& entry = member_of<FormData_pg_amop>(operators, i);
    if (const char* fault = fault_of(entry, functions->n_members > 0)) {
      valid = report(form, format_operator(entry.amopopr), fault);
    }
  }
  for (int i = 0; i < functions->n_members; ++i) {
    const auto& entry = member_of<FormData_pg_amproc>(functions, i);
    if (const char* fault = fault_of(entry)) {
      valid = report(form, format_procedure(entry.amproc), fault);
    }
  }

  ReleaseCatCacheList(functions);
  ReleaseCatCacheList(operators);
  ReleaseSysCache(tuple);
  return valid;
}

}  // namespace winnow
