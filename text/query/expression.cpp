#include "text/query/expression.hpp"

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/analyzer_spec.hpp"
#include "text/query/automaton.hpp"
#include "text/query/limits.hpp"

namespace winnow {
namespace {

using Kind = Expression::Kind;

bool applies_to_whole_query(Kind kind) {
  return kind == Kind::Boost || kind == Kind::Weights || kind == Kind::Analyzed;
}

void require(bool holds, const char* message) {
  if (!holds) throw Error(Error::Kind::InvalidParameter, message);
}

bool is_phrase(const Expression& node) { return node.kind == Kind::Phrase; }

bool is_set_of_phrases(const Expression& set) {
  return set.kind == Kind::Or && std::ranges::all_of(set.children, is_phrase);
}

void validate_arguments(const Expression& node) {
  for (const float factor : node.factors) {
    require(factor >= 0 && factor <= kMaxBoost, "a boost or a weight must be from 0 to 1e9");
  }
  if (node.kind == Kind::Match) {
    require(node.count >= 1, "min_match must be at least 1");
  } else if (node.kind == Kind::Fuzzy) {
    require(node.count <= kMaxEditDistance, "distance must be from 0 to 4");
  } else if (node.kind == Kind::Weights) {
    require(!node.factors.empty() && node.factors.size() <= kMaxQueryColumns,
            "there must be from 1 to 32 weights");
  } else if (node.kind == Kind::Regex) {
    make_regex_automaton(node.text);
  } else if (node.kind == Kind::Equals) {
    require(std::all_of(node.children.begin() + 1, node.children.end(), is_phrase),
            "a synonym must be a phrase");
  } else if (node.kind == Kind::Synonyms) {
    require(std::all_of(node.children.begin() + 1, node.children.end(), is_set_of_phrases),
            "a set of synonyms must be an or() of phrases");
  } else if (node.kind == Kind::Analyzed) {
    AnalyzerSpec::parse(node.text);
  }
}

void validate(const Expression& node, size_t depth, bool is_whole_query) {
  if (depth > kMaxQueryDepth) throw_too_deep(kMaxQueryDepth);
  check_recursion();
  check_interrupts();
  check_query_bytes(node.text.size());
  require(node.kind != Kind::Analyzed || is_whole_query,
          "an analyzer can be named only for a whole query");
  validate_arguments(node);
  for (const Expression& child : node.children) {
    validate(child, depth + 1, is_whole_query && applies_to_whole_query(node.kind));
  }
}

}  // namespace

Expression wrap(Expression outer, Expression child) {
  outer.children.push_back(std::move(child));
  return outer;
}

void validate(const Expression& expression) { validate(expression, 0, true); }

const std::string* named_analyzer(const Expression& expression) {
  for (const Expression* node = &expression; applies_to_whole_query(node->kind);
       node = node->children.data()) {
    if (node->kind == Kind::Analyzed) return &node->text;
  }
  return nullptr;
}

}  // namespace winnow
