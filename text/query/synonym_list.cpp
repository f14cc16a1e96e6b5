#include "text/query/synonym_list.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/utf8.hpp"
#include "text/analysis/word_forms.hpp"

namespace winnow {
namespace {

using Kind = Expression::Kind;

using Letters = std::u32string_view;

constexpr size_t kMinRootLetters = 2;
constexpr size_t kMinInnerLetters = 3;  // of a root that is sought after a word's first letter
constexpr size_t kMaxRootLetters = 5;
constexpr size_t kMaxPrefixLetters = 4;

// With every difference folded away that an analyzer may ignore. Words are apart by a space, and
// their parts by a hyphen.
std::u32string skeleton_of(std::string_view text) {
  std::string folded;
  fold(text, {.unaccent = true, .look_alikes = true}, folded);
  if (!is_ascii(folded)) unify_hindi_spelling(folded);
  std::u32string letters;
  for (size_t at = 0; at < folded.size();) {
    const char32_t c = next_character(folded, at);
    const CharacterKind kind = kind_of(c);
    if (is_alphanumeric(kind) || kind == CharacterKind::Unspaced) {
      letters += c == 'y' ? 'i' : c;
    } else if (kind != CharacterKind::Mark) {
      letters += c == ' ' ? ' ' : '-';
    }
  }
  return letters;
}

// Whether test(piece) holds for any of the pieces between separators.
template <class Test>
bool any_piece(Letters letters, Letters separators, Test test) {
  for (size_t at = 0; at < letters.size();) {
    const size_t end = std::min(letters.find_first_of(separators, at), letters.size());
    if (end > at && test(letters.substr(at, end - at))) return true;
    at = end + 1;
  }
  return false;
}

size_t root_size(Letters word) {
  return std::min(word.size(), std::clamp(word.size() / 2, kMinRootLetters, kMaxRootLetters));
}

// Two forms of one word share about half of the shorter. That is its beginning, unless the language
// has prefixes.
class TypedText {
 public:
  explicit TypedText(const Expression& query) {
    add_text(query);
    const std::u32string skeleton = skeleton_of(text_);
    any_piece(skeleton, U" -", [this](Letters word) {
      check_interrupts();
      letters_ += word;
      if (word.size() >= kMinRootLetters) roots_.emplace(word.substr(0, root_size(word)));
      if (word.size() >= kMinInnerLetters) {
        inner_roots_.emplace(word.substr(0, std::max(root_size(word), kMinInnerLetters)));
      }
      return false;
    });
  }

  bool may_have(std::string_view synonym) const {
    const std::u32string skeleton = skeleton_of(synonym);
    if (skeleton.find_first_not_of(U" -") == Letters::npos) {
      return !synonym.empty() && text_.find(synonym) != std::string::npos;
    }
    return !any_piece(skeleton, U" ", [this](Letters word) { return lacks(word); });
  }

 private:
  void add_text(const Expression& node) {
    check_recursion();
    text_.append(node.text) += ' ';
    for (const Expression& child : node.children) add_text(child);
  }

  // A part may be an elision or a clitic, which the other form lacks.
  bool lacks(Letters word) const {
    bool has_long_part = false;
    const bool is_found = any_piece(word, U"-", [&](Letters part) {
      has_long_part |= part.size() >= kMinRootLetters;
      return part.size() >= kMinRootLetters && may_have_form_of(part);
    });
    if (has_long_part) return !is_found;
    return any_piece(word, U"-", [this](Letters letter) { return !has(letter); });
  }

  bool has(Letters letters) const { return letters_.find(letters) != Letters::npos; }

  bool may_have_form_of(Letters word) const {
    const size_t root = root_size(word);
    const size_t inner_root = std::max(root, kMinInnerLetters);
    if (has(word.substr(0, root))) return true;
    for (size_t at = 2; at <= kMaxPrefixLetters && at + inner_root <= word.size(); ++at) {
      if (has(word.substr(at, inner_root))) return true;
    }
    for (size_t size = kMinRootLetters; size <= std::min(word.size(), kMaxRootLetters); ++size) {
      if (roots_.contains(word.substr(0, size))) return true;
      for (size_t at = 1; size >= kMinInnerLetters && at + size <= word.size(); ++at) {
        if (inner_roots_.contains(word.substr(at, size))) return true;
      }
    }
    return false;
  }

  std::string text_;
  std::u32string letters_;  // of all the words, run together
  std::set<std::u32string, std::less<>> roots_;
  std::set<std::u32string, std::less<>> inner_roots_;
};

}  // namespace

void SynonymList::add(std::vector<std::string> equals) {
  if (equals.size() < 2) return;
  for (const std::string& synonym : equals) memory_.take(2 * sizeof synonym + synonym.size());
  sets_.push_back(std::move(equals));
}

Expression SynonymList::attach_to(Expression query) const {
  const TypedText typed(query);
  Expression all = wrap({.kind = Kind::Synonyms}, std::move(query));
  for (const std::vector<std::string>& set : sets_) {
    check_interrupts();
    const auto is_typed = [&](const std::string& synonym) { return typed.may_have(synonym); };
    if (std::ranges::none_of(set, is_typed)) continue;
    Expression& equals = all.children.emplace_back(Expression{.kind = Kind::Or});
    for (const std::string& synonym : set) {
      equals.children.push_back({.kind = Kind::Phrase, .text = synonym});
    }
  }
  return std::move(all.children.size() > 1 ? all : all.children[0]);
}

}  // namespace winnow
