#include "executor/aggregate/passes.hpp"

#include <algorithm>
#include <bit>

namespace winnow {
namespace {

TallyPass& find_or_add(std::vector<TallyPass>& passes, TallyPass wanted) {
  for (TallyPass& pass : passes) {
    if (pass.set == wanted.set && pass.filter == wanted.filter && pass.folded == wanted.folded &&
        pass.element_field == wanted.element_field) {
      return pass;
    }
  }
  return passes.emplace_back(std::move(wanted));
}

size_t add_measure(TallyPass& pass, const AggregateSpec& aggregate) {
  const bool is_float = aggregate.kind >= AggregateKind::Float4Sum;
  const TallyPass::MeasureSpec measure{aggregate.argument.field,
                                       is_float ? aggregate.kind : AggregateKind::IntegerSum};
  const auto found = std::find(pass.measures.begin(), pass.measures.end(), measure);
  if (found != pass.measures.end()) return found - pass.measures.begin();
  pass.measures.push_back(measure);
  return pass.measures.size() - 1;
}

void add_aggregate(std::vector<TallyPass>& passes, const GroupingSetSpec* set, size_t position,
                   const AggregateSpec& aggregate) {
  TallyPass wanted{.set = set, .filter = aggregate.filter};
  if (aggregate.source == ArgumentSource::Folded) wanted.folded = aggregate.argument;
  if (aggregate.kind == AggregateKind::ElementFacet)
    wanted.element_field = aggregate.argument.field;
  TallyPass& pass = find_or_add(passes, std::move(wanted));
  const bool is_measured = aggregate.source == ArgumentSource::Measure;
  pass.outputs.push_back({position, is_measured ? add_measure(pass, aggregate) : 0});
}

}  // namespace

std::vector<TallyPass> plan_tally_passes(const AggregatePlan& plan) {
  const std::span<const AggregateSpec> aggregates = plan.aggregates;
  const bool all_filtered =
      std::all_of(aggregates.begin(), aggregates.end(),
                  [](const auto& aggregate) { return aggregate.filter != 0; });
  std::vector<TallyPass> passes;
  for (const GroupingSetSpec& set : plan.sets) {
    // A group exists even if no aggregate counts a row of it.
    if (all_filtered && set.keys != 0) find_or_add(passes, {.set = &set, .filter = 0});
    for (size_t i = 0; i < aggregates.size(); ++i) add_aggregate(passes, &set, i, aggregates[i]);
  }
  for (TallyPass& pass : passes) {
    for (uint32_t mask = pass.set->keys; mask != 0; mask &= mask - 1) {
      const size_t key = std::countr_zero(mask);
      (plan.is_fixed(plan.keys[key]) ? pass.fixed_keys : pass.keys).push_back(key);
    }
  }
  return passes;
}

}  // namespace winnow
