#include "text/query/search_box.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/automaton.hpp"
#include "text/query/limits.hpp"
#include "text/query/query_size.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {
namespace {

using Kind = Expression::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The ASCII character that this one acts as. Letters and the rest of Unicode act as 'a' and '#'.
char role_of(char32_t c) {
  c = plain_form(c);
  if (c <= '~') return static_cast<char>(std::max<char32_t>(c, ' '));
  if (c == U'\u301C') return '~';
  const auto character = static_cast<UChar32>(c);
  if (c == U'\u3001' || c == U'\u3002' || u_isUWhiteSpace(character) != 0) return ' ';
  return u_isalnum(character) != 0 ? 'a' : '#';
}

// Leaves out a group that is empty, and the brackets around one that has a single member.
std::optional<Expression> group_of(Kind kind, std::vector<Expression> members) {
  if (members.empty()) return std::nullopt;
  if (members.size() == 1) return std::move(members[0]);
  return Expression{.kind = kind, .children = std::move(members)};
}

class SearchBoxParser {
 public:
  explicit SearchBoxParser(std::string_view text) : text_(text) {
    for (size_t at = 0; at < text.size();) {
      offsets_.push_back(static_cast<uint32_t>(at));
      roles_ += role_of(next_character(text, at));
    }
    offsets_.push_back(static_cast<uint32_t>(text.size()));
    blank_separators();
  }

  // Words bind tighter than OR, as in websearch_to_tsquery().
  std::optional<Expression> parse_group(size_t depth) {
    if (depth > kMaxParentheses) throw_too_deep(kMaxParentheses);
    check_recursion();
    std::vector<Expression> choices;
    std::vector<Expression> all;
    const auto end_choice = [&] {
      if (auto choice = group_of(Kind::And, std::exchange(all, {}))) {
        choices.push_back(std::move(*choice));
      }
    };
    for (bool follows_not = false; at_ < roles_.size();) {
      check_interrupts();
      if (take(' ') || take_keyword("AND")) continue;
      if (take_keyword("NOT")) {
        follows_not = !follows_not;
        continue;
      }
      const bool is_negated = std::exchange(follows_not, false);
      if (take(')')) {
        if (depth > 0) break;
      } else if (take_keyword("OR")) {
        end_choice();
      } else if (std::optional<Expression> clause = parse_clause(depth, is_negated)) {
        all.push_back(std::move(*clause));
      }
    }
    end_choice();
    return group_of(Kind::Or, std::move(choices));
  }

 private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < roles_.size() ? roles_[at_ + ahead] : ' ';
  }

  bool take(char role) {
    if (at_ == roles_.size() || peek() != role) return false;
    ++at_;
    return true;
  }

  bool take_keyword(std::string_view keyword) {
    if (roles_.compare(at_, keyword.size(), keyword) != 0) return false;
    if (!ends_word(peek(keyword.size()))) return false;
    at_ += keyword.size();
    return true;
  }

  static bool ends_word(char role) {
    return role == ' ' || role == '(' || role == ')' || role == '"';
  }

  std::string text_between(size_t begin, size_t end) const {
    return std::string(text_.substr(offsets_[begin], offsets_[end] - offsets_[begin]));
  }

  // Commas and semicolons separate words except inside a number. So does a quote with no partner.
  void blank_separators() {
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i] != ',' && roles_[i] != ';') continue;
      if (i == 0 || !is_digit(roles_[i - 1]) || !is_digit(roles_[i + 1])) roles_[i] = ' ';
    }
    if (std::count(roles_.begin(), roles_.end(), '"') % 2 != 0) roles_[roles_.rfind('"')] = ' ';
  }

  // One dash excludes; two begin a command-line option.
  std::optional<Expression> parse_clause(size_t depth, bool is_negated) {
    memory_.take(kPartBytes);
    const bool follows_bracket = at_ > 0 && (roles_[at_ - 1] == ')' || roles_[at_ - 1] == '"');
    const bool is_excluded = is_negated != (peek(1) != '-' && !follows_bracket && take('-'));
    const std::string field = take_field_name();
    std::optional<Expression> clause = take('(')   ? parse_group(depth + 1)
                                       : take('"') ? parse_phrase()
                                                   : parse_word();
    if (!clause) return std::nullopt;
    if (!field.empty()) clause = wrap({.kind = Kind::Field, .text = field}, std::move(*clause));
    return is_excluded ? wrap({.kind = Kind::Not}, std::move(*clause)) : clause;
  }

  // The subject of subject:word or the path of dims.unit:cm, but not the scheme of a URL or the
  // scope of std::vector.
  std::string take_field_name() {
    const auto is_name_part = [](char role) { return role == '_' || u_isalnum(role) != 0; };
    size_t length = 0;
    while (is_name_part(peek(length)) ||
           (length > 0 && kPathJoiners.find(peek(length)) != std::string_view::npos &&
            is_name_part(peek(length + 1)))) {
      ++length;
    }
    const char next = peek(length + 1);
    if (length == 0 || is_digit(peek()) || peek(length) != ':') return {};
    if (!is_name_part(next) && next != '"' && next != '(') return {};
    at_ += length + 1;
    return text_between(at_ - length - 1, at_ - 1);
  }

  std::optional<Expression> parse_phrase() {
    const size_t begin = at_;
    const size_t end = roles_.find('"', begin);
    at_ = end + 1;
    bool is_prefix = take('*');
    uint32_t slop = 0;
    if (take('~')) {
      for (; is_digit(peek()); ++at_) slop = std::min(slop * 10 + (peek() - '0'), 100000000U);
    }
    is_prefix |= take('*');
    const std::string_view words = std::string_view(roles_).substr(begin, end - begin);
    const size_t size = words.find_last_not_of(" *") + 1;
    if (size == 0) return std::nullopt;
    const bool has_star = words.substr(size).starts_with('*');
    return Expression{.kind = Kind::Phrase,
                      .text = text_between(begin, has_star ? begin + size : end),
                      .count = slop,
                      .prefix = is_prefix || has_star};
  }

  std::optional<Expression> parse_word() {
    const size_t begin = at_;
    while (!ends_word(peek())) ++at_;
    std::string_view word = std::string_view(roles_).substr(begin, at_ - begin);
    Expression clause{.kind = Kind::Word};
    if (word.ends_with('*')) {
      clause.kind = Kind::Prefix;
    } else if (word.ends_with('~')) {
      clause = {.kind = Kind::Fuzzy, .count = 1};
    } else if (word.size() > 2 && word[word.size() - 2] == '~' && is_digit(word.back())) {
      clause = {.kind = Kind::Fuzzy,
                .count = std::min<uint32_t>(word.back() - '0', kMaxEditDistance)};
      word.remove_suffix(1);
    }
    const size_t last = word.find_last_not_of("*~");
    if (last == std::string_view::npos) return std::nullopt;
    clause.text = text_between(begin, begin + last + 1);
    return clause;
  }

  std::string_view text_;
  std::string roles_;              // one for each character
  std::vector<uint32_t> offsets_;  // of each character in text_, and of its end
  size_t at_ = 0;
  QueryMemory memory_;
};

void allow(Expression& node, BoxOptions options) {
  check_recursion();
  if (node.kind == Kind::Prefix && options.typos) {
    node.kind = Kind::Word;
    options.prefix = true;
  }
  if (node.kind == Kind::Word) {
    node.typos = options.typos;
    node.prefix = options.prefix;
  }
  if (node.kind == Kind::Not) return;
  for (Expression& child : node.children) {
    allow(child, {options.typos, options.prefix && &child == &node.children.back()});
  }
}

}  // namespace

// With nothing around it, an operator is a word, or may yet become one.
Expression parse_search_box(std::string_view text, BoxOptions options) {
  check_query_bytes(text.size());
  Expression box = SearchBoxParser(text).parse_group(0).value_or(Expression{});
  const std::string_view all = trim(text);
  if (all == "NOT" || (options.prefix && (all == "OR" || all == "AND"))) {
    box = {.kind = Kind::Word, .text = std::string(all)};
  }
  if (options.typos || options.prefix) allow(box, options);
  return box;
}

}  // namespace winnow
