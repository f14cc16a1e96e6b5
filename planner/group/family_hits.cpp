#include "planner/group/family_hits.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "planner/binding/score.hpp"
#include "planner/group/query_parts.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parse_coerce.h"
#include "parser/parse_param.h"
#include "parser/parser.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

Node* copy_of(const void* node) { return as_node(copyObjectImpl(node)); }

// SELECT outputs FROM one of the query's tables WHERE conditions, to stand `depth` levels below it.
// What they read of other tables comes from the query's row.
Query* select_from(const Query* query, int relid, List* outputs, List* conditions, int depth) {
  Query* select = makeNode(Query);
  select->commandType = CMD_SELECT;
  select->canSetTag = true;
  select->hasSubLinks = query->hasSubLinks;
  select->rtable = list_make1(rt_fetch(relid, query->rtable));
  WINNOW_SHARE_PRIVILEGES(select, query);
  Node* where = as_node(make_ands_explicit(conditions));
  select->jointree = makeFromExpr(list_make1(range_reference(relid)), where);
  for (Expr* output : items_of<Expr>(outputs)) {
    const auto number = static_cast<AttrNumber>(list_length(select->targetList) + 1);
    select->targetList =
        lappend(select->targetList, makeTargetEntry(output, number, pstrdup("?column?"), false));
  }
  Relids joins = bms_add_range(nullptr, 1, list_length(query->rtable));
  Node* made = WINNOW_REMOVE_NULLING_JOINS(copy_of(select), joins, nullptr);
  ChangeVarNodes(made, relid, 1, 0);
  IncrementVarSublevelsUp(made, depth, 1);
  return castNode(Query, made);
}

// Only integers differ, and then the widest will do.
Oid type_of_key(const Family& family, int key) {
  Oid widest = InvalidOid;
  for (const FamilyMember* member : items_of<FamilyMember>(family.members)) {
    const Oid type = exprType(as_node(list_nth(member->keys, key)));
    if (!OidIsValid(widest) || get_typlen(type) > get_typlen(widest)) widest = type;
  }
  return widest;
}

// The subquery, with branches that only have the right types.
Query* outline_of_hits(std::span<const Oid> key_types, int members) {
  StringInfoData names, values, outputs, keys;
  for (StringInfo each : {&names, &values, &outputs, &keys}) initStringInfo(each);
  for (int i = 1; i <= std::ssize(key_types); ++i) {
    appendStringInfo(&keys, "%skey%d", i > 1 ? ", " : "", i);
    appendStringInfo(&values, "%s$%d", i > 1 ? ", " : "", i);
  }
  for (int i = 1; i <= members; ++i) {
    appendStringInfo(&names, ", score%d", i);
    appendStringInfoString(&values, ", NULL::real");
    appendStringInfo(&outputs, ", pg_catalog.max(score%d) AS score%d", i, i);
  }
  char* branches = psprintf("SELECT %s", values.data);
  for (int i = 1; i < members; ++i) {
    branches = psprintf("%s UNION ALL SELECT %s", branches, values.data);
  }
  ParseState* parser = make_parsestate(nullptr);
  parser->p_sourcetext = psprintf("SELECT %s%s FROM (%s) hit (%s%s) GROUP BY %s", keys.data,
                                  outputs.data, branches, keys.data, names.data, keys.data);
  setup_parse_fixed_parameters(parser, key_types.data(), static_cast<int>(key_types.size()));
  List* statements = raw_parser(parser->p_sourcetext, RAW_PARSE_DEFAULT);
  return transformStmt(parser, linitial_node(RawStmt, statements)->stmt);
}

void* any_arm(const FamilyMember* member) {
  return list_length(member->arms) > 1 ? make_orclause(member->arms) : linitial(member->arms);
}

Query* hits_of(const Query* query, const Family& family) {
  const std::span members = items_of<FamilyMember>(family.members);
  const size_t key_count = list_length(members.front()->keys);
  const std::span types(palloc_array(Oid, key_count), key_count);
  for (int key = 0; Oid & type : types) type = type_of_key(family, key++);
  Query* hits = outline_of_hits(types, list_length(family.members));
  // The parents are looked up much faster in the order of their keys, which costs do not show.
  for (SortGroupClause* key : items_of<SortGroupClause>(hits->groupClause)) key->hashable = false;

  const Query* all = linitial_node(RangeTblEntry, hits->rtable)->subquery;
  for (int branch = 0; const FamilyMember* member : members) {
    List* outputs = NIL;
    for (int i = 0; Node * key : items_of(member->keys)) {
      outputs = lappend(outputs, coerce_to_common_type(nullptr, key, types[i++], "UNION"));
    }
    for (const FamilyMember* other : members) {
      Node* score = member->score != nullptr ? member->score : zero_score();
      outputs = lappend(outputs, other == member ? score : make_constant(FLOAT4OID, 0, true));
    }
    Query* matches = select_from(query, member->relid, outputs,
                                 lcons(any_arm(member), list_copy(member->filters)), 3);
    RangeTblEntry* table = linitial_node(RangeTblEntry, matches->rtable);
    table->eref->aliasname = psprintf("%s_hits", table->eref->aliasname);  // for EXPLAIN
    table->alias = makeAlias(table->eref->aliasname, NIL);
    list_nth_node(RangeTblEntry, all->rtable, branch++)->subquery = matches;
  }
  return hits;
}

// Whether the parent has any such child, matching or not.
Node* has_child(Query* query, const Family& family, const FamilyMember* child) {
  const FamilyMember* parent = items_of<FamilyMember>(family.members).front();
  Query* children = select_from(query, child->relid, child->keys, child->filters, 1);
  for (int i = 0; const TargetEntry* own : items_of<TargetEntry>(children->targetList)) {
    auto* link = castNode(OpExpr, copy_of(list_nth(child->links, i)));
    for (Node*& side : items_of(link->args)) {
      if (equal(side, list_nth(parent->keys, i))) {
        IncrementVarSublevelsUp(side, 1, 0);
      } else {
        side = copy_of(own->expr);
      }
    }
    children->jointree->quals = make_and_qual(children->jointree->quals, as_node(link));
    ++i;
  }
  return make_sublink(query, EXISTS_SUBLINK, children);
}

// Null unless the node is coalesce(max(score), 0), where it does not matter if there are children.
Node* greatest_or_zero(Node* node, const Node* score) {
  if (!IsA(node, CoalesceExpr)) return nullptr;
  const std::span choices = items_of(castNode(CoalesceExpr, node)->args);
  const bool is_so = choices.size() > 1 && is_greatest(choices[0], score) &&
                     IsA(strip_implicit_coercions(choices[1]), Const) &&
                     equal(eval_const_expressions(nullptr, choices[1]), zero_score());
  return is_so ? choices[0] : nullptr;
}

void take_best_score(Query* query, const Family& family, const FamilyMember* child, Node* best) {
  const auto greatest_of_hits = [&](Node* greatest, Node* otherwise) {
    auto* call = castNode(Aggref, copy_of(greatest));
    linitial_node(TargetEntry, call->args)->expr = as_expr(make_coalesce(copy_of(best), otherwise));
    return as_node(call);
  };
  const auto from_hits = [&](Node* node) -> Node* {
    if (Node* greatest = greatest_or_zero(node, child->score)) {
      return make_coalesce(greatest_of_hits(greatest, zero_score()), zero_score());
    }
    if (!is_greatest(node, child->score)) return nullptr;
    if (child->needless_join->jointype == JOIN_INNER) return greatest_of_hits(node, zero_score());
    List* test = list_make1(has_child(query, family, child));
    return greatest_of_hits(node, make_case(test, list_make1(zero_score()), nullptr));
  };
  query->targetList = castNode(List, rewrite_nodes(query->targetList, from_hits));
  query->havingQual = rewrite_nodes(query->havingQual, from_hits);
}

Node* without_needless_joins(const Query* query, const Family& family, void* tree) {
  return rewrite_nodes(tree, [&](Node* node) -> Node* {
    for (const FamilyMember* member : items_of<FamilyMember>(family.members)) {
      const JoinExpr* join = member->needless_join;
      if (node != as_node(member->needless_join)) continue;
      rt_fetch(join->rtindex, query->rtable)->jointype = JOIN_INNER;  // or the planner looks for it
      return without_needless_joins(query, family, join->larg);
    }
    return nullptr;
  });
}

}  // namespace

bool only_tests_children(const Family& family) {
  return family.members != NIL &&
         std::ranges::all_of(items_of<FamilyMember>(family.members).subspan(1), [](auto* child) {
           return child->needless_join != nullptr && child->score == nullptr;
         });
}

void test_children(::Query* query, const Family& family) {
  const std::span members = items_of<FamilyMember>(family.members);
  List* arms = list_copy(members.front()->arms);
  List* conditions = NIL;
  for (const FamilyMember* child : members.subspan(1)) {
    FamilyMember matching = *child;
    matching.filters = lcons(any_arm(child), list_copy(child->filters));
    arms = lappend(arms, has_child(query, family, &matching));
    if (child->needless_join->jointype != JOIN_INNER) continue;
    conditions = lappend(conditions, has_child(query, family, child));
  }
  Node* test = as_node(make_ands_explicit(lcons(make_orclause(arms), conditions)));
  List*& from = query->jointree->fromlist;
  from = castNode(List, without_needless_joins(query, family, from));
  query->jointree->quals = rewrite_nodes(query->jointree->quals, [&](Node* node) {
    return node == family.condition ? test : nullptr;
  });
}

void join_to_hits(::Query* query, const Family& family) {
  const std::span members = items_of<FamilyMember>(family.members);
  const FamilyMember* parent = members.front();
  const std::span columns = items_of(add_to_from(query, hits_of(query, family), "hits"));
  const std::span scores = columns.last(members.size());

  List* arms = NIL;
  bool keeps_a_child = false;
  for (size_t i = 0; i < members.size(); ++i) {
    const bool stays = i > 0 && members[i]->needless_join == nullptr;
    arms = stays ? list_concat(arms, members[i]->arms)
                 : lappend(arms, make_null_test(copy_of(scores[i]), IS_NOT_NULL));
    keeps_a_child = keeps_a_child || stays;
  }
  List* conditions = keeps_a_child ? list_make1(make_orclause(arms)) : NIL;
  for (int i = 0; Node * key : items_of(parent->keys)) {
    const Oid collation = list_nth_node(OpExpr, members[1]->links, i)->inputcollid;
    conditions = lappend(conditions, make_equality(key, columns[i++], collation));
  }
  for (size_t i = 1; i < members.size(); ++i) {
    if (members[i]->needless_join == nullptr) continue;
    take_best_score(query, family, members[i], scores[i]);
    if (members[i]->needless_join->jointype != JOIN_INNER) continue;
    Node* has_hit = make_null_test(copy_of(scores[i]), IS_NOT_NULL);
    conditions = lappend(conditions,
                         make_orclause(list_make2(has_hit, has_child(query, family, members[i]))));
  }

  const auto from_hits = [&](Node* node) -> Node* {
    if (node == family.condition) return as_node(make_ands_explicit(conditions));
    return equal(node, parent->score) ? make_coalesce(copy_of(scores[0]), zero_score()) : nullptr;
  };
  List*& from = query->jointree->fromlist;
  from = castNode(List, without_needless_joins(query, family, from));
  query->jointree->quals = rewrite_nodes(query->jointree->quals, from_hits);
  query->targetList = castNode(List, rewrite_nodes(query->targetList, from_hits));
  query->havingQual = rewrite_nodes(query->havingQual, from_hits);
}

}  // namespace winnow
