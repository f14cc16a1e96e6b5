#include "text/query/compiler.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/string_list.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/column_merge.hpp"
#include "text/query/column_words.hpp"
#include "text/query/like_text.hpp"
#include "text/query/limits.hpp"
#include "text/query/query_algebra.hpp"
#include "text/query/query_shape.hpp"
#include "text/query/query_size.hpp"
#include "text/query/string_scope.hpp"
#include "text/query/synonym_rewrite.hpp"
#include "text/query/thesaurus_phrases.hpp"

namespace winnow {
namespace {

using Kind = Expression::Kind;
using Word = ColumnWords::Word;

// Absent where there are no words, as for a stop word. Unlike Nothing, that does not spoil an AND.
using Clause = std::optional<Query>;

// A column that the words at hand are sought in.
struct Target {
  uint16_t field;
  float weight = 1;
  std::string path;  // as a scope, in a JSON value
};

using Scope = std::vector<Target>;

struct Conjunction {
  std::vector<Query> required;
  std::vector<Query> optional;
  std::vector<Query> excluded;
};

Clause any_if_some(std::vector<Query> choices) {
  return choices.empty() ? Clause{} : any_of(std::move(choices));
}

std::vector<Query> queries_of(std::vector<Word> words) {
  std::vector<Query> queries;
  queries.reserve(words.size());
  for (Word& word : words) queries.push_back(std::move(word.query));
  return queries;
}

std::vector<const Expression*> pointers_to(const std::vector<Expression>& nodes) {
  std::vector<const Expression*> pointers;
  pointers.reserve(nodes.size());
  for (const Expression& node : nodes) pointers.push_back(&node);
  return pointers;
}

Clause all_words(std::vector<Word> words) {
  if (words.empty()) return std::nullopt;
  std::vector<Query> required;
  std::vector<Query> optional;
  for (Word& word : words)
    (word.is_optional ? optional : required).push_back(std::move(word.query));
  if (required.empty()) return all_of(std::move(optional));
  return all_of(std::move(required), std::move(optional));
}

// The words of a query are shortened as a text's are, and then lack what has to be compared.
void check_expansions(const Query& query) {
  for (const Query& form : query.should) check_expansions(form);
  const bool is_word = query.kind == Query::Kind::Prefix || query.kind == Query::Kind::Fuzzy;
  const std::string& text = is_phrase_prefix(query) ? query.phrase.back().term : query.text;
  if ((is_word || query.is_prefix) && !is_stop_term(text) && text.size() > kMaxExpansionBytes) {
    throw_past_limit("prefix or fuzzy word is too long", kMaxExpansionBytes, "bytes");
  }
}

// Tokens have no ё and no ά, so a pattern's letters follow suit. Brackets may hold ranges, and
// stay.
std::string with_common_variants(std::string_view pattern, Folding folding) {
  folding.unaccent = false;
  std::string changed;
  std::string folded;
  bool is_in_brackets = false;
  for (size_t at = 0; at < pattern.size();) {
    const size_t start = at;
    const char32_t c = next_character(pattern, at);
    if (c == '\\' && at < pattern.size()) next_character(pattern, at);
    is_in_brackets = c == '[' || (is_in_brackets && c != ']');
    std::string_view written = pattern.substr(start, at - start);
    if (folding.look_alikes && !is_in_brackets && c >= 0x80 &&
        kind_of(c) == CharacterKind::Letter) {
      fold(written, folding, folded);
      if (count_characters(folded) > 1) folded.insert(0, "(").append(")");
      if (!folded.empty()) written = folded;
    }
    changed += written;
  }
  return changed;
}

class Compiler {
 public:
  explicit Compiler(std::span<const SearchedColumn> columns) : columns_(columns) {}

  Clause compile(const Expression& node, const Scope& scope) {
    check_recursion();
    check_interrupts();
    switch (node.kind) {
      case Kind::Nothing:
        return Query{};
      case Kind::Everything:
        return Query{.kind = Query::Kind::Everything};
      case Kind::Match:
        return compile_match(node, scope);
      case Kind::Word:
        return compile_word(node, scope);
      case Kind::Phrase:
        return in_any_column(scope, [&](uint16_t field) { return phrase_in(field, node); });
      case Kind::Prefix:
        return all_words(words(node.text, {.last_is_prefix = true}, scope));
      case Kind::Fuzzy:
        return all_words(words(node.text, {.edits = node.count, .needs_all = true}, scope));
      case Kind::Regex:
        return in_any_column(scope, [&](uint16_t field) {
          return Query{
              .kind = Query::Kind::Regex,
              .field = field,
              .text = with_common_variants(node.text, columns_[field].analyzer->folding())};
        });
      case Kind::Token:
        return in_any_column(scope, [&](uint16_t field) { return token_in(field, node.text); });
      case Kind::Near:
        return in_any_column(scope, [&](uint16_t field) {
          return words_in(field, node.text).in_any_order(node.count);
        });
      case Kind::LikeText:
        return in_any_column(scope, [&](uint16_t field) {
          return like_text(*columns_[field].analyzer, field, node.text);
        });
      case Kind::AllOf:
        return each_of(compile_apart(node.children, scope));
      case Kind::AnyOf:
        return any_of(compile_apart(node.children, scope));
      case Kind::NoneOf:
        return all_of({}, {}, compile_apart(node.children, scope));
      case Kind::And:
        return compile_and(pointers_to(node.children), scope);
      case Kind::Or:
        return compile_or(node.children, scope);
      case Kind::Not:
        return compile_and({&node}, scope);
      case Kind::Field:
        return compile_field(node, scope);
      case Kind::Boost:
      case Kind::Weights:
        return compile(node.children[0], scaled(scope, node));
      case Kind::Equals:
        return compile_equals(node, scope);
      case Kind::Synonyms:
        return compile(with_synonyms(node, columns_), scope);
      case Kind::Analyzed:
        break;
    }
    return compile(node.children[0], scope);
  }

 private:
  ColumnWords words_in(uint16_t field, std::string_view text) const {
    return {*columns_[field].analyzer, field, text};
  }

  Clause phrase_in(uint16_t field, const Expression& node) const {
    ColumnWords words = words_in(field, node.text);
    return node.kind == Kind::Phrase && node.prefix ? words.unfinished_phrase(node.count)
                                                    : words.phrase(node.count);
  }

  Clause token_in(uint16_t field, std::string_view text) const {
    std::string term = columns_[field].analyzer->verbatim_term(text);
    if (term.empty()) return std::nullopt;
    std::vector<Query> forms = {{.kind = Query::Kind::Term, .field = field, .text = term}};
    const Analyzer& analyzer = *columns_[field].analyzer;
    if (!analyzer.spec().is_first_version() && analyzer.is_stop_word(text)) {
      std::string word;
      fold_to_term(text, analyzer.folding(), word);
      forms.push_back({.kind = Query::Kind::Term, .field = field, .text = stop_term(word)});
    }
    return best_of(std::move(forms));
  }

  // Every leaf passes through here once.
  void admit(Query& query, const Target& target) {
    query.boost *= target.weight;
    memory_.take(bytes_to_build(query));
    check_expansions(query);
    if (columns_[target.field].shape != TextShape::Plain) confine_to_strings(query, target.path);
  }

  template <class Make>
  Clause in_any_column(const Scope& scope, Make make) {
    std::vector<Query> choices;
    for (const Target& target : scope) {
      Clause clause = make(target.field);
      if (!clause) continue;
      admit(*clause, target);
      choices.push_back(std::move(*clause));
    }
    return choices.empty() ? Clause{} : in_any_of_columns(std::move(choices));
  }

  std::vector<std::vector<Word>> words_by_column(std::string_view text, Tolerance tolerance,
                                                 const Scope& scope, bool are_loose = false) {
    std::vector<std::vector<Word>> columns;
    for (const Target& target : scope) {
      columns.push_back(are_loose ? words_in(target.field, text).loose_words()
                                  : words_in(target.field, text).words(tolerance));
      for (Word& word : columns.back()) admit(word.query, target);
    }
    return columns;
  }

  // Each word of the text, as a query for it in any of the columns.
  std::vector<Word> words(std::string_view text, Tolerance tolerance, const Scope& scope) {
    std::vector<std::vector<Word>> columns = words_by_column(text, tolerance, scope);
    const AnalyzerSpec& first = columns_[scope[0].field].analyzer->spec();
    const bool are_alike = std::all_of(scope.begin() + 1, scope.end(), [&](const Target& target) {
      return columns_[target.field].analyzer->spec().analyzes_like(first);
    });
    return are_alike ? merge_in_step(columns) : merge_overlapping(columns);
  }

  Clause compile_match(const Expression& node, const Scope& scope) {
    const Tolerance tolerance = {.edits_by_length = node.typos,
                                 .last_is_prefix = node.prefix,
                                 .needs_all = node.require_all};
    if (node.require_all) return all_words(words(node.text, tolerance, scope));
    if (node.count > 1 || !tolerance.is_exact()) {
      std::vector<Query> choices = queries_of(words(node.text, tolerance, scope));
      return choices.empty() ? Clause{} : at_least(node.count, std::move(choices));
    }
    std::vector<Query> choices;
    for (std::vector<Word>& column : words_by_column(node.text, tolerance, scope, true)) {
      for (Word& word : column) choices.push_back(std::move(word.query));
    }
    return any_if_some(std::move(choices));
  }

  // The parts of an address or a hyphenated word belong together. In a script without spaces, what
  // looks like one word is a list of them.
  Clause compile_word(const Expression& node, const Scope& scope) {
    if (node.typos || node.prefix) return compile_typed_word(node, scope);
    const std::string_view text = node.text;
    bool is_list = false;
    bool is_dropped = false;
    Clause phrase = in_any_column(scope, [&](uint16_t field) {
      const ColumnWords column = words_in(field, text);
      const bool is_stop = drops_stop_words_ && column.has_only_stop_words();
      is_list |= !is_stop && column.has_unspaced_words();
      Clause clause = is_list || is_stop ? Clause{} : column.as_one_word();
      is_dropped |= !clause;
      return clause;
    });
    last_word_is_optional_ = is_dropped && !is_list;
    return is_list ? all_words(words(text, {}, scope)) : std::move(phrase);
  }

  Clause compile_typed_word(const Expression& node, const Scope& scope) {
    const Tolerance tolerance = {.edits_by_length = node.typos,
                                 .last_is_prefix = node.prefix,
                                 .needs_all = true,
                                 .has_neighbours = drops_stop_words_};
    std::vector<Word> typed = words(node.text, tolerance, scope);
    last_word_is_optional_ = std::ranges::all_of(typed, &Word::is_optional);
    return all_words(std::move(typed));
  }

  // A stop word does not become a required one by having synonyms.
  Clause compile_equals(const Expression& node, const Scope& scope) {
    Clause clause = typed_or_equals(node, scope);
    const Expression& typed = node.children[0];
    const auto is_stop_word = [&](const Expression& word) {
      return word.kind == Kind::Word && std::ranges::any_of(scope, [&](const Target& target) {
               return words_in(target.field, word.text).has_only_stop_words();
             });
    };
    last_word_is_optional_ = typed.kind == Kind::And
                                 ? std::ranges::all_of(typed.children, is_stop_word)
                                 : is_stop_word(typed);
    return clause;
  }

  // What was typed still matches all that it would without synonyms, though below them.
  Clause typed_or_equals(const Expression& node, const Scope& scope) {
    Clause equals = in_any_column(scope, [&](uint16_t field) -> Clause {
      Query any{.kind = Query::Kind::BestOf, .relation = Query::Relation::Synonyms};
      for (const Expression& member : node.children) {
        check_interrupts();
        const bool is_text = member.kind == Kind::Phrase || member.kind == Kind::Word;
        Clause phrase = is_text ? phrase_in(field, member) : Clause{};
        if (phrase && (any.should.empty() || any.should[0] != *phrase)) {
          any.should.push_back(std::move(*phrase));
        }
      }
      return any.should.empty() ? Clause{} : std::move(any);
    });
    const Expression& typed = node.children[0];
    if (typed.kind == Kind::Phrase || (typed.kind == Kind::Word && !typed.typos && !typed.prefix)) {
      return equals;
    }
    const bool was_dropping = std::exchange(drops_stop_words_, false);
    Clause loose = compile(typed, scope);
    drops_stop_words_ = was_dropping;
    if (!equals || !loose) return equals ? std::move(equals) : std::move(loose);
    return typed_word({std::move(*equals), in_tier(Query::kCompletion, std::move(*loose))});
  }

  // Stop words are left out of an AND, unless nothing else is required.
  Clause compile_and(std::vector<const Expression*> nodes, const Scope& scope) {
    std::deque<Expression> made;
    for (const Target& target : scope) {
      join_thesaurus_phrases(*columns_[target.field].analyzer, nodes, made);
    }
    const bool was_dropping = std::exchange(drops_stop_words_, true);
    Conjunction parts = compile_each(nodes, scope);
    drops_stop_words_ = was_dropping;
    if (parts.required.empty() && !was_dropping) {
      std::vector<Query> excluded = std::move(parts.excluded);
      const auto is_exclusion = [](const Expression* node) { return node->kind == Kind::Not; };
      if (!excluded.empty() || !std::ranges::all_of(nodes, is_exclusion)) {
        std::erase_if(nodes, is_exclusion);
      }
      parts = compile_each(nodes, scope);
      std::ranges::move(excluded, std::back_inserter(parts.excluded));
    }
    auto& [required, optional, excluded] = parts;
    if (required.empty()) required.swap(optional);
    if (required.empty() && excluded.empty()) return std::nullopt;
    return all_of(std::move(required), std::move(optional), std::move(excluded));
  }

  Conjunction compile_each(const std::vector<const Expression*>& nodes, const Scope& scope) {
    std::vector<Query> required;
    std::vector<Query> optional;
    std::vector<Query> excluded;
    for (const Expression* node : nodes) {
      const bool is_excluded = node->kind == Kind::Not;
      Clause clause = compile(is_excluded ? node->children[0] : *node, scope);
      if (!clause) continue;
      const bool is_optional =
          (node->kind == Kind::Word || node->kind == Kind::Equals) && last_word_is_optional_;
      (is_excluded ? excluded : is_optional ? optional : required).push_back(std::move(*clause));
    }
    return {std::move(required), std::move(optional), std::move(excluded)};
  }

  std::vector<Query> compile_apart(std::span<const Expression> nodes, const Scope& scope) {
    const bool was_dropping = std::exchange(drops_stop_words_, false);
    std::vector<Query> queries;
    for (const Expression& node : nodes) queries.push_back(compile(node, scope).value_or(Query{}));
    drops_stop_words_ = was_dropping;
    return queries;
  }

  Clause compile_or(std::span<const Expression> nodes, const Scope& scope) {
    std::vector<Query> choices;
    for (const Expression& node : nodes) {
      if (Clause clause = compile(node, scope)) choices.push_back(std::move(*clause));
    }
    return any_if_some(std::move(choices));
  }

  // Where no column has the name, it was a word that happened to have a colon after it.
  Clause compile_field(const Expression& node, const Scope& scope) {
    const Expression& child = node.children[0];
    if (Target inner = scope[0]; columns_[inner.field].shape == TextShape::Json) {
      inner.path = scope_under(inner.path, node.text);
      return compile(child, {inner});
    }
    std::string wanted;
    std::string name;
    fold(node.text, {}, wanted);
    Scope narrowed;
    for (const Target& target : scope) {
      fold(columns_[target.field].name, {}, name);
      if (name == wanted) narrowed.push_back(target);
    }
    if (!narrowed.empty()) return compile(child, narrowed);
    const bool is_inexact = child.kind == Kind::Prefix || child.kind == Kind::Fuzzy;
    if (child.kind == Kind::Word || (is_inexact && !may_name_column(node))) {
      Expression whole = child;
      whole.text.insert(0, node.text + ":");
      return compile(whole, scope);
    }
    const Expression word{.kind = Kind::Word, .text = node.text};
    return compile_and({&word, &child}, scope);
  }

  Scope scaled(Scope scope, const Expression& node) const {
    if (node.kind == Kind::Weights && node.factors.size() != columns_.size()) {
      throw Error(Error::Kind::InvalidParameter,
                  "the number of weights must be " + std::to_string(columns_.size()) + ", not " +
                      std::to_string(node.factors.size()),
                  "Give one weight for each element of the ARRAY[...] on the left.");
    }
    for (Target& target : scope) {
      target.weight *= node.factors[node.kind == Kind::Weights ? target.field : 0];
      if (target.weight > kMaxBoost) {
        throw Error(Error::Kind::LimitExceeded,
                    "boosts and weights multiply to more than the limit of 1e9");
      }
    }
    return scope;
  }

  std::span<const SearchedColumn> columns_;
  QueryMemory memory_;
  bool drops_stop_words_ = false;       // those that are a box's Word
  bool last_word_is_optional_ = false;  // it is a stop word in some of the columns
};

}  // namespace

Query compile_query(const Expression& expression, std::span<const SearchedColumn> columns) {
  if (columns.empty()) return {};
  Scope scope;
  for (size_t field = 0; field < columns.size(); ++field) {
    scope.push_back({static_cast<uint16_t>(field)});
  }
  return Compiler(columns).compile(expression, scope).value_or(Query{});
}

}  // namespace winnow
