#include "text/query/expansion.hpp"

#include <utility>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/analysis/string_list.hpp"
#include "text/analysis/token.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/automaton.hpp"

namespace winnow {

// An automaton, and the string whose states it holds. UTF-8 sorts as its characters do.
class Expansion::Walk {
 public:
  explicit Walk(std::unique_ptr<Automaton> automaton) : automaton_(std::move(automaton)) {}

  std::optional<uint32_t> match(std::string_view term) {
    const std::string_view rest = read(term);
    if (!has_tails_) {
      return rest.empty() ? automaton_->accepts(depth()) : std::nullopt;
    }
    return match_tail(depth(), rest);
  }

  // The same for a token of any length, of which it keeps nothing.
  std::optional<uint32_t> match_whole(std::string_view token) {
    back_to(0);
    size_t characters = 0;
    for (size_t at = 0; at < token.size(); ++characters) {
      check_interrupts();
      if (automaton_->has_tails(characters)) return match_tail(characters, token.substr(at));
      if (!automaton_->step(characters, next_character(token, at))) return std::nullopt;
    }
    return automaton_->accepts(characters);
  }

  bool may_begin_with(std::string_view beginning) {
    const std::string_view rest = read(beginning);
    if (!has_tails_) return rest.empty();
    const std::optional<Automaton::Tail> tail = automaton_->first_tail(depth(), rest);
    return tail && tail->text.starts_with(rest);
  }

  // Keeps as much of the term as can be followed by something greater than the term's own rest.
  bool next_candidate(std::string_view rejected, std::string& next) {
    const std::string_view rest = read(rejected);
    if (has_tails_) {
      if (name_tail(rest, next)) return true;
    } else if (step_from(rest.empty() ? 1 : character_at(rest, 0) + 1)) {
      return name_path(next);
    }
    while (depth() > 0) {
      const char32_t last = character_at(path_, ends_[depth() - 1]);
      back_to(depth() - 1);
      if (step_from(last + 1)) return name_path(next);
    }
    return false;
  }

  size_t max_bytes() const { return sizeof *this + automaton_->max_bytes(); }

 private:
  size_t depth() const { return ends_.size() - 1; }

  std::optional<uint32_t> match_tail(size_t at, std::string_view rest) const {
    const std::optional<Automaton::Tail> tail = automaton_->first_tail(at, rest);
    return tail && tail->text == rest ? std::optional(tail->edits) : std::nullopt;
  }

  void back_to(size_t depth) {
    if (depth < this->depth()) has_tails_ = automaton_->has_tails(depth);
    ends_.resize(depth + 1);
    path_.resize(ends_.back());
  }

  bool step(char32_t character) {
    if (!automaton_->step(depth(), character)) return false;
    append_character(path_, character);
    ends_.push_back(path_.size());
    has_tails_ = automaton_->has_tails(depth());
    return true;
  }

  // Follows the term for as long as something may match and there are no tails. Returns the rest.
  std::string_view read(std::string_view term) {
    const size_t shared =
        std::mismatch(path_.begin(), path_.end(), term.begin(), term.end()).first - path_.begin();
    size_t kept = depth();
    while (ends_[kept] > shared) --kept;
    if (kept < depth()) back_to(kept);
    for (size_t at = path_.size(); at < term.size() && !has_tails_;) {
      const size_t start = at;
      const char32_t character = next_character(term, at);
      // Only a damaged dictionary has ill-formed terms. They match nothing.
      const bool is_well_formed = at - start == static_cast<size_t>(U8_LENGTH(character));
      if (!is_well_formed || !step(character)) break;
    }
    return term.substr(path_.size());
  }

  bool name_tail(std::string_view from, std::string& next) const {
    const std::optional<Automaton::Tail> tail = automaton_->first_tail(depth(), from);
    if (tail) next.assign(path_).append(tail->text);
    return tail.has_value();
  }

  // Without tails, stepping on to a whole match would cost more than the few terms that it skips.
  bool name_path(std::string& next) const {
    if (has_tails_) return name_tail({}, next);
    next.assign(path_);
    return true;
  }

  bool step_from(char32_t first) {
    while (first <= kLastCharacter) {
      const std::optional<char32_t> character = automaton_->next_step(depth(), first);
      if (!character) return false;
      if (!U_IS_SURROGATE(*character)) return step(*character);
      first = 0xE000;
    }
    return false;
  }

  std::unique_ptr<Automaton> automaton_;
  bool has_tails_ = automaton_->has_tails(0);  // at the end of the path
  std::string path_;
  std::vector<size_t> ends_{0};  // the size of the path at each depth
};

Expansion::Expansion(const Query& leaf) : is_regex_(leaf.kind == Query::Kind::Regex) {
  std::string_view text = leaf.phrase.empty() ? leaf.text : leaf.phrase.back().term;
  scope_ = scope_of(text);
  text.remove_prefix(scope_.size());
  seeks_stop_words_ = is_stop_term(text);
  if (leaf.kind == Query::Kind::Fuzzy) {
    Query word = leaf;
    word.text = text;
    is_short_ = text.size() + size_t{kMaxEditDistance} * U8_MAX_LENGTH < kMinKeptBytes;
    walk_ = std::make_unique<Walk>(make_levenshtein_automaton(word));
  } else if (is_regex_) {
    walk_ = std::make_unique<Walk>(make_regex_automaton(text));
  } else {
    prefix_ = text;
  }
}

Expansion::Expansion(Expansion&&) noexcept = default;
Expansion& Expansion::operator=(Expansion&&) noexcept = default;
Expansion::~Expansion() = default;

// False if the term has another.
bool Expansion::remove_scope(std::string_view& term) const {
  if (scope_.empty()) return scope_of(term).empty();
  if (scope_of(term) != scope_) return false;
  term.remove_prefix(scope_.size());
  return true;
}

std::optional<uint32_t> Expansion::match(std::string_view term) {
  if (!remove_scope(term) || is_stop_term(term) != seeks_stop_words_) return std::nullopt;
  if (!walk_) return term.starts_with(prefix_) ? std::optional<uint32_t>(0) : std::nullopt;
  return walk_->match(term);
}

std::optional<uint32_t> Expansion::match(const AnalyzedText& row, uint32_t index) {
  const std::string_view term = row.term_at(index);
  if (!needs_row(term)) return match(term);
  const std::string whole = row.whole_term_at(index);
  return walk_ ? walk_->match_whole(std::string_view(whole).substr(scope_.size())) : match(whole);
}

bool Expansion::is_left_open(std::string_view term) {
  if (is_short_ || !remove_scope(term)) return false;
  const std::optional<std::string_view> kept = kept_beginning(term);
  return kept && may_begin_with(*kept);
}

// For a prefix, false if that is a match already.
bool Expansion::may_begin_with(std::string_view beginning) {
  if (walk_) return walk_->may_begin_with(beginning);
  return beginning.size() < prefix_.size() && prefix_.starts_with(beginning);
}

size_t Expansion::max_bytes() const {
  return sizeof *this + scope_.size() + (walk_ ? walk_->max_bytes() : prefix_.size());
}

std::string Expansion::first_candidate() {
  std::string first = prefix_;
  if (walk_ && !walk_->match({})) walk_->next_candidate({}, first);
  return scope_ + first.substr(0, kMinKeptBytes);
}

bool Expansion::next_candidate(std::string_view rejected, std::string& next) {
  if (!remove_scope(rejected)) {
    next = scope_;
    return rejected < next;
  }
  if (!next_in_scope(rejected, next)) return false;
  if (!scope_.empty()) next.insert(0, scope_);
  return true;
}

// A shortened term does not sort where its word would. So only the bytes that each is sure to keep
// are used for skipping, and all the terms that begin well are looked at.
bool Expansion::next_in_scope(std::string_view rejected, std::string& next) {
  if (is_stop_term(rejected) != seeks_stop_words_) {
    next.assign(1, kStopMark + 1);
    return !seeks_stop_words_;
  }
  if (rejected.size() >= kMinKeptBytes &&
      may_begin_with(rejected.substr(0, character_start(rejected, kMinKeptBytes)))) {
    next.assign(rejected).push_back('\1');
    return true;
  }
  if (!walk_) {
    next = prefix_;
  } else if (!walk_->next_candidate(rejected, next)) {
    return false;
  }
  if (next.size() > kMinKeptBytes) next.resize(kMinKeptBytes);
  return next > rejected;  // a walk must advance even past a term that is not UTF-8
}

}  // namespace winnow
