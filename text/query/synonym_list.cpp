#include "text/query/synonym_list.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

using Kind = Expression::Kind;

constexpr size_t kMinRootLetters = 2;
constexpr size_t kMaxRootLetters = 5;

// The letters and digits, with every difference folded away that an analyzer may ignore, and a
// space for each other character.
std::u32string skeleton_of(std::string_view text) {
  std::string folded;
  fold(text, {.unaccent = true}, folded);
  std::u32string letters = decode_utf8(folded);
  for (char32_t& c : letters) {
    if (c == U'\u0131') c = 'i';
    if (u_isalnum(static_cast<UChar32>(c)) == 0) c = ' ';
  }
  return letters;
}

void add_words(const Expression& node, std::u32string& words) {
  check_recursion();
  words += skeleton_of(node.text);
  for (const Expression& child : node.children) add_words(child, words);
}

// Two forms of one word share about its first half.
bool may_be_among(std::string_view synonym, std::u32string_view typed) {
  const std::u32string letters = skeleton_of(synonym);
  for (size_t at = 0; at < letters.size();) {
    const size_t length = std::min(letters.find(' ', at), letters.size()) - at;
    const size_t root = std::min(length, std::clamp(length / 2, kMinRootLetters, kMaxRootLetters));
    if (typed.find(std::u32string_view(letters).substr(at, root)) == std::u32string_view::npos) {
      return false;
    }
    at += length + 1;
  }
  return true;
}

}  // namespace

void SynonymList::add(std::vector<std::string> equals) {
  if (equals.size() < 2) return;
  for (const std::string& synonym : equals) memory_.take(2 * sizeof synonym + synonym.size());
  sets_.push_back(std::move(equals));
}

Expression SynonymList::attach_to(Expression query) const {
  std::u32string typed;
  add_words(query, typed);
  std::erase(typed, ' ');
  if (typed.empty()) return query;

  Expression all = wrap({.kind = Kind::Synonyms}, std::move(query));
  for (const std::vector<std::string>& set : sets_) {
    check_interrupts();
    const auto is_typed = [&](const std::string& synonym) { return may_be_among(synonym, typed); };
    if (std::ranges::none_of(set, is_typed)) continue;
    Expression& equals = all.children.emplace_back(Expression{.kind = Kind::Or});
    for (const std::string& synonym : set) {
      equals.children.push_back({.kind = Kind::Phrase, .text = synonym});
    }
  }
  return std::move(all.children.size() > 1 ? all : all.children[0]);
}

}  // namespace winnow
