// A QueryMemo for each place where a function is called.
#pragma once

#include "am/analysis/query_memo.hpp"
#include "am/analysis/text_datum.hpp"

namespace winnow {

template <class Prepared>
QueryMemo<Prepared>& call_memo(FunctionCallInfo fcinfo) {
  void*& state = fcinfo->flinfo->fn_extra;
  if (state == nullptr) state = make_in_context<QueryMemo<Prepared>>(fcinfo->flinfo->fn_mcxt);
  return *static_cast<QueryMemo<Prepared>*>(state);
}

}  // namespace winnow
