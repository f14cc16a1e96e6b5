#include "text/query/expression_text.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/literals.hpp"
#include "text/query/limits.hpp"
#include "text/query/query_size.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {
namespace {

using Kind = Expression::Kind;

enum class Amount : uint8_t { None, One, Many };

// A call's arguments are its children, its text, its factors and its options, in that order.
struct Syntax {
  std::string_view name;
  Amount children = Amount::None;
  bool has_text = false;
  Amount factors = Amount::None;
  std::string_view count_name;
  uint32_t default_count = 0;
  size_t flags = 0;  // it has so many of the last of kFlags
};

// By Kind.
constexpr Syntax kSyntax[] = {
    {.name = "nothing"},
    {.name = "everything"},
    {.name = "match", .has_text = true, .count_name = "min_match", .default_count = 1, .flags = 3},
    {.name = "word", .has_text = true, .flags = 2},
    {.name = "phrase", .has_text = true, .count_name = "slop", .flags = 1},
    {.name = "prefix", .has_text = true},
    {.name = "fuzzy", .has_text = true, .count_name = "distance", .default_count = 1},
    {.name = "regex", .has_text = true},
    {.name = "token", .has_text = true},
    {.name = "near", .has_text = true, .count_name = "distance", .default_count = 10},
    {.name = "like_text", .has_text = true},
    {.name = "all_of", .children = Amount::Many},
    {.name = "any_of", .children = Amount::Many},
    {.name = "none_of", .children = Amount::Many},
    {.name = "and", .children = Amount::Many},
    {.name = "or", .children = Amount::Many},
    {.name = "not", .children = Amount::One},
    {.name = "field", .children = Amount::One, .has_text = true},
    {.name = "boost", .children = Amount::One, .factors = Amount::One},
    {.name = "weights", .children = Amount::One, .factors = Amount::Many},
    {.name = "equals", .children = Amount::Many},
    {.name = "synonyms", .children = Amount::Many},
    {.name = "analyzed", .children = Amount::One, .has_text = true},
};
static_assert(std::size(kSyntax) == static_cast<size_t>(Kind::Analyzed) + 1);

constexpr std::pair<std::string_view, bool Expression::*> kFlags[] = {
    {"require_all", &Expression::require_all},
    {"typos", &Expression::typos},
    {"prefix", &Expression::prefix}};

const Syntax* find_syntax(std::string_view name) {
  const Syntax* found = std::find_if(std::begin(kSyntax), std::end(kSyntax),
                                     [name](const Syntax& each) { return each.name == name; });
  return found == std::end(kSyntax) ? nullptr : found;
}

void print(const Expression& node, std::string& out) {
  check_recursion();
  const Syntax& syntax = kSyntax[static_cast<size_t>(node.kind)];
  out.append(syntax.name).append("(");
  const size_t start = out.size();
  const auto argument = [&]() -> std::string& { return out.size() > start ? out += ", " : out; };

  for (const Expression& child : node.children) print(child, argument());
  if (syntax.has_text) append_quoted(argument(), node.text, '\'');
  for (const float factor : node.factors) argument() += print_factor(factor);
  if (node.count != syntax.default_count) {
    argument().append(syntax.count_name).append(" => ").append(std::to_string(node.count));
  }
  for (const auto& [name, flag] : kFlags) {
    if (node.*flag) argument().append(name).append(" => true");
  }
  out += ')';
}

class ExpressionReader {
 public:
  explicit ExpressionReader(std::string_view text) : text_(text) {}

  Expression read_call(size_t depth) {
    if (depth > kMaxQueryDepth) throw_too_deep(kMaxQueryDepth);
    check_recursion();
    check_interrupts();
    const Syntax* syntax = read_call_start();
    if (syntax == nullptr) fail("a query");
    memory_.take(kPartBytes);
    Expression node{.kind = static_cast<Kind>(syntax - kSyntax), .count = syntax->default_count};
    bool is_first = true;
    const auto read_each = [&](Amount amount, auto read_one) {
      if (amount == Amount::None) return;
      if (!std::exchange(is_first, false)) expect(",");
      do {
        read_one();
      } while (amount == Amount::Many && take(","));
    };
    read_each(syntax->children, [&] { node.children.push_back(read_call(depth + 1)); });
    read_each(syntax->has_text ? Amount::One : Amount::None, [&] { node.text = read_text(); });
    read_each(syntax->factors, [&] { node.factors.push_back(read_number(read_factor)); });
    while (take(",")) read_option(*syntax, node);
    expect(")");
    return node;
  }

  const Syntax* read_call_start() {
    const Syntax* syntax = find_syntax(take_word());
    return syntax != nullptr && take("(") ? syntax : nullptr;
  }

  std::string_view rest() {
    skip_spaces();
    return text_.substr(at_);
  }

  [[noreturn]] void fail(std::string_view expected) {
    throw Error(Error::Kind::InvalidText, "invalid input syntax for type winnow.query: expected " +
                                              std::string(expected) + " at " + excerpt(rest()));
  }

 private:
  void skip_spaces() { at_ = std::min(text_.find_first_not_of(kSpaces, at_), text_.size()); }

  bool take(std::string_view symbol) {
    if (!rest().starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail(excerpt(symbol));
  }

  std::string_view take_word() {
    const std::string_view text = rest();
    const std::string_view word = text.substr(0, text.find_first_of("(),=' \t\r\n"));
    at_ += word.size();
    return word;
  }

  std::string read_text() {
    std::string value;
    if (!rest().starts_with('\'') || !read_quoted(text_, at_, value)) fail("a quoted string");
    return value;
  }

  template <class Number>
  Number read_number(std::optional<Number> (*convert)(std::string_view)) {
    const size_t start = at_;
    if (const std::optional<Number> number = convert(take_word())) return *number;
    at_ = start;
    fail("a number that is not negative");
  }

  void read_option(const Syntax& syntax, Expression& node) {
    if (!syntax.count_name.empty() && take(syntax.count_name)) {
      expect("=>");
      node.count = read_number(read_unsigned);
      return;
    }
    for (const auto& [name, flag] : std::span(kFlags).last(syntax.flags)) {
      if (!take(name)) continue;
      expect("=>");
      node.*flag = take("true");
      if (!(node.*flag) && !take("false")) fail("true or false");
      return;
    }
    fail("an option of " + std::string(syntax.name));
  }

  std::string_view text_;
  size_t at_ = 0;
  QueryMemory memory_;
};

}  // namespace

std::string print_expression(const Expression& expression) {
  std::string text;
  print(expression, text);
  return text;
}

bool looks_like_expression(std::string_view text) {
  return ExpressionReader(text).read_call_start() != nullptr;
}

Expression read_expression(std::string_view text) {
  Expression expression = take_expression(text);
  if (!text.empty()) ExpressionReader(text).fail("the end");
  return expression;
}

Expression take_expression(std::string_view& text) {
  ExpressionReader reader(text);
  Expression expression = reader.read_call(0);
  text = reader.rest();
  return expression;
}

}  // namespace winnow
