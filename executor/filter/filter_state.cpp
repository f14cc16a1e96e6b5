#include "executor/filter/filter_state.hpp"

#include "am/index/dictionary_check.hpp"
#include "am/pg/data_errors.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/values/conversion.hpp"
#include "am/values/filter_algebra.hpp"
#include "executor/filter/filter_template.hpp"
#include "executor/filter/filter_text.hpp"
#include "executor/filter/subplan_keys.hpp"
#include "executor/hidden_rows.hpp"

extern "C" {
#include "executor/executor.h"
}

namespace winnow {
namespace {

// One pass over a template. It stops at a member that decides an AND or an OR, as SQL users expect
// of `$1 = 0 OR score > 100 / $1`.
class Instantiation {
 public:
  Instantiation(const IndexColumns& columns, const List* values, List* states, ExprContext* context)
      : columns_(columns),
        translator_(columns),
        values_(values),
        states_(states),
        context_(context) {}

  Filter filter_of(const List* node) {
    if (node == NIL) return every_row();
    if (is_leaf(node)) return filter_of_leaf(node);

    check_recursion();
    const auto junction = from_list<TemplateJunction>(node);
    const Filter::Kind decisive = junction.is_and ? Filter::Kind::None : Filter::Kind::All;
    std::vector<Filter> members;
    members.reserve(junction.size());
    for (int i = 0; i < junction.size(); ++i) {
      const size_t known = failed_.size();
      Filter member = filter_of(junction.child(i));
      for (FailedLeaf& leaf : std::span(failed_).subspan(known)) {
        leaf.reached = both(std::move(leaf.reached),
                            junction.is_and ? all_of(members) : complement(any_of(members)));
      }
      members.push_back(std::move(member));
      if (members.back().kind == decisive) return std::move(members.back());
    }
    return junction.is_and ? all_of(std::move(members)) : any_of(std::move(members));
  }

  Filter filter_of(const TemplateLeaf& leaf) {
    if (leaf.kind == TemplateLeaf::Kind::IsNull) {
      return leaf.wanted.truth ? is_null(leaf.field_ids[0]) : is_not_null(leaf.field_ids[0]);
    }
    if (leaf.kind == TemplateLeaf::Kind::Value) {
      const NullableDatum value = value_at(leaf.value);
      const bool passes =
          value.isnull ? leaf.wanted.or_null : DatumGetBool(value.value) == leaf.wanted.truth;
      return passes ? every_row() : no_row();
    }
    if (leaf.keys.is_optional) return every_row();
    const Condition condition = condition_of(leaf);
    if (leaf.conversion_count == 0) return translator_.translate(condition, leaf.wanted);
    return translate_converted(columns_[leaf.field_ids[0]], conversions_of(leaf), condition,
                               leaf.wanted);
  }

  bool exact() const { return translator_.exact(); }
  std::vector<FailedLeaf> take_failed() { return std::move(failed_); }

 private:
  Filter filter_of_leaf(const List* node) {
    const auto leaf = from_list<TemplateLeaf>(node);
    const auto is_harmless = [&] {
      const EState* executor = context_ != nullptr ? context_->ecxt_estate : nullptr;
      return only_computes(leaf.values_among(values_), executor);
    };
    Filter filter = every_row();
    if (!succeeds([&] { filter = filter_of(leaf); }, is_harmless)) {
      failed_.push_back({node, every_row()});
    }
    return filter;
  }

  Condition condition_of(const TemplateLeaf& leaf) const {
    if (leaf.form != Condition::Form::AnyKey) return leaf.condition(value_at(leaf.value));
    SubplanKeys& keys =
        SubplanKeys::of(context_->ecxt_estate, list_nth_node(SubPlan, values_, leaf.value), leaf,
                        columns_[leaf.field_ids[0]].codec);
    keys.read();
    return keys.condition(leaf);
  }

  std::vector<Conversion> conversions_of(const TemplateLeaf& leaf) const {
    std::vector<Conversion> conversions;
    int position = leaf.value;
    for (const Oid function : std::span(leaf.conversions).first(leaf.conversion_count)) {
      Conversion& each = conversions.emplace_back(Conversion{ConversionFunction::find(function)});
      for (int i = 0; i < each.function->arity; ++i) {
        if (i != each.function->input) each.arguments[i] = value_at(++position);
      }
    }
    return conversions;
  }

  NullableDatum value_at(int position) const {
    if (IsA(list_nth(values_, position), Const)) {
      const Const* constant = list_nth_node(Const, values_, position);
      return {constant->constvalue, constant->constisnull};
    }
    auto* state = static_cast<ExprState*>(list_nth(states_, position));
    return pg_call([&] {
      NullableDatum result{};
      result.value = ExecEvalExpr(state, context_, &result.isnull);
      return result;
    });
  }

  const IndexColumns& columns_;
  ConditionTranslator translator_;
  const List* values_;
  List* states_;
  ExprContext* context_;
  std::vector<FailedLeaf> failed_;
};

// A constant gets a null state, which spares compiling it. That of a subplan is never run, but has
// EXPLAIN show it and rescans reach it.
List* compile_values(const List* values, PlanState* parent) {
  List* states = NIL;
  for (int i = 0; i < list_length(values); ++i) {
    Expr* value = as_expr(list_nth(values, i));
    states = lappend(states, IsA(value, Const) ? nullptr : ExecInitExpr(value, parent));
  }
  return states;
}

}  // namespace

Filter constant_filter(const IndexColumns& columns, const List* filter, const List* values) {
  return Instantiation(columns, values, NIL, nullptr).filter_of(filter);
}

FilterState::FilterState(Relation index, List* filter, List* values, PlanState* parent)
    : index_(index),
      columns_(IndexColumns::of(index)),
      template_(filter),
      values_(values),
      value_states_(pg_call([&] { return compile_values(values, parent); })),
      parent_(parent) {
  const auto is_subplan = [](const Node* value) { return IsA(value, SubPlan); };
  if (std::ranges::none_of(items_of(values), is_subplan)) return;
  for_each_leaf(filter, [&](const TemplateLeaf& leaf) {
    if (!leaf.keys.is_optional) return;
    if (!optional_keys_) optional_keys_ = std::make_unique<OptionalKeys>(*columns_, parent->state);
    optional_keys_->add(leaf, list_nth_node(SubPlan, values, leaf.value));
  });
}

const Filter& FilterState::evaluate(ExprContext* context, Errors errors) {
  // After an error, whoever handles it sets the memory context.
  MemoryContext outer = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
  Instantiation instantiation(*columns_, values_, value_states_, context);
  filter_ = instantiation.filter_of(template_);
  exact_ = instantiation.exact();
  failed_ = instantiation.take_failed();
  if (has_errors() && errors != Errors::WhenReached &&
      (errors == Errors::AtOnce || pg_call([&] { return hides_rows(parent_->state); }))) {
    raise(failed_.front());
  }
  check_dictionaries(index_, filter_);
  if (optional_keys_) optional_keys_->start(filter_);
  MemoryContextSwitchTo(outer);
  return filter_;
}

const Filter& FilterState::evaluate_exactly(ExprContext* context, Errors errors) {
  evaluate(context, errors);
  if (std::exchange(exact_, true)) return filter_;
  settle_by_rows(filter_);
  for (FailedLeaf& leaf : failed_) settle_by_rows(leaf.reached);
  return filter_;
}

void FilterState::raise_errors_of(const Segment& segment, const Window& docs) {
  for (const FailedLeaf& leaf : failed_) {
    const DocSetPtr reached = matching_docs(segment, leaf.reached);
    if (!reached) continue;
    Window both = docs;
    reached->restrict(both);
    if (!both.empty()) raise(leaf);
  }
}

void FilterState::raise(const FailedLeaf& leaf) {
  Instantiation(*columns_, values_, value_states_, parent_->ps_ExprContext)
      .filter_of(from_list<TemplateLeaf>(leaf.node));
  throw Error(Error::Kind::Internal, "a condition's value failed only once");
}

const char* FilterState::describe(List* ancestors, ExplainState* explain) const {
  if (template_ == NIL) return nullptr;
  return pg_call(
      [&] { return filter_text(index_, template_, values_, parent_->plan, ancestors, explain); });
}

}  // namespace winnow
