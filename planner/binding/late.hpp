// Binds the calls that planner_hook did not see, when the planner comes to them: those of the
// statement that loads the library, and those in a scalar SQL function that is being inlined.
//
// The planner has by then merged a level's simple subqueries, and may have simplified some of its
// conditions. The same pass runs on what is left. Where that might not give what the hook would
// have, the statement is refused.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// The body of the support functions of searches, scores and snippets.
Datum answer_planner(FunctionCallInfo fcinfo);

// The level of a call that the planner is simplifying. Null if `root` may not be the call's own.
Level* level_being_planned(PlannerInfo* root);

// Whether a call in this level might have taken the searches of a SELECT around it.
bool may_want_a_reader(PlannerInfo* root);

// Whether the statement is a function's, and so its parameters may be columns of the caller's.
bool is_inside_a_function();

// While one is pushed, an error in a statement that the hook missed says that it may pass.
ErrorContextCallback late_error_context();

[[noreturn]] void refuse_late_binding();
void refuse_if_first_statement();
[[noreturn]] void report_nothing_searched(const char* function);

}  // namespace winnow
