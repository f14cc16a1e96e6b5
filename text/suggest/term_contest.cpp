#include "text/suggest/term_contest.hpp"

#include <algorithm>
#include <vector>

#include "text/search/common_completions.hpp"
#include "text/search/expansion_walk.hpp"
#include "text/suggest/spellings.hpp"

namespace winnow {

double Candidate::merit() const {
  constexpr uint32_t kDoublingsPerEdit = 4;
  return static_cast<double>(rows) / (1U << kDoublingsPerEdit * edits);
}

bool Candidate::operator<(const Candidate& other) const {
  return merit() != other.merit() ? merit() > other.merit() : term < other.term;
}

void TermContest::enter(const Query& reading) {
  if (reading.kind == Query::Kind::Term) {
    enter_term(reading.text, reading.tier == Query::kTypo ? 1 : 0, reading.tier == Query::kExact);
  } else if (reading.kind == Query::Kind::Fuzzy || !enter_common_completions(reading)) {
    enter_expansion(reading);
  }
}

double TermContest::raise_the_bar() {
  return bar_ = winners_.empty() ? 0 : winners_.begin()->merit();
}

// True if no other can win.
bool TermContest::enter_common_completions(const Query& prefix) {
  CommonCompletions common;
  for (size_t i = 0; i < source_.segment_count(); ++i) {
    common.add(source_.dictionary(i), prefix);
  }
  std::vector<std::pair<uint64_t, std::string_view>> terms;
  for (const auto& [term, docs] : common.terms()) terms.emplace_back(docs, term);
  std::ranges::sort(terms, std::greater());
  for (const auto& [docs, term] : terms) {
    if (may_win(docs, 0)) enter_term(term, 0, false);
  }
  return !may_win(common.most_other_docs(), 0);
}

// A winner has at least an even share of its rows in some segment.
void TermContest::enter_expansion(const Query& leaf) {
  const uint32_t least_edits = leaf.kind == Query::Kind::Fuzzy ? 1 : 0;
  const size_t segments = source_.segment_count();
  Expansion expansion(leaf);
  for (size_t i = 0; i < segments; ++i) {
    for_each_expansion(source_.dictionary(i), expansion,
                       [&](const TermCursor& term, uint32_t edits) {
                         edits = std::max(edits, least_edits);
                         if (may_win(uint64_t{term.doc_count()} * segments, edits) &&
                             may_win(source_.count(i, term.entry()) * segments, edits)) {
                           enter_term(term.term(), edits, false);
                         }
                         return true;
                       });
  }
}

bool TermContest::may_win(uint64_t rows, uint32_t edits) const {
  const double merit = Candidate{.rows = rows, .edits = edits}.merit();
  return merit > bar_ && (winners_.size() < limit_ || merit >= winners_.rbegin()->merit());
}

void TermContest::enter_term(std::string_view term, uint32_t edits, bool is_exact) {
  if (const auto known = edits_.find(term); known != edits_.end() && known->second <= edits) return;
  Candidate candidate{std::string(term), 0, edits};
  for (size_t i = 0; i < source_.segment_count(); ++i) {
    if (const auto entry = source_.dictionary(i).find(term)) {
      candidate.rows += source_.count(i, *entry);
    }
  }
  if (!may_win(candidate.rows, edits)) return;
  // The stem "run" completes "runn" only if someone wrote "running".
  if (edits == 0 && !is_exact && !term.starts_with(typed_)) {
    std::optional<Spelling> spelling = find_spelling(source_, analyzer_, candidate.term, typed_, 0);
    if (!spelling || !spelling->fits) return;
    candidate.spelling = std::move(spelling->text);
  }
  enter(std::move(candidate));
}

void TermContest::enter(Candidate candidate) {
  if (!may_win(candidate.rows, candidate.edits)) return;
  const auto [known, is_new] = edits_.emplace(candidate.term, candidate.edits);
  if (!is_new) {
    if (known->second <= candidate.edits) return;
    known->second = candidate.edits;
    std::erase_if(winners_, [&](const Candidate& old) { return old.term == candidate.term; });
  }
  winners_.insert(std::move(candidate));
  if (winners_.size() <= limit_) return;
  edits_.erase(winners_.rbegin()->term);
  winners_.erase(std::prev(winners_.end()));
}

}  // namespace winnow
