#include "columnar/doc_set_algebra.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace winnow {
namespace {

using DocSets = std::vector<DocSetPtr>;

// Above the cost of any postings, so that an intersection first narrows the window with those.
constexpr uint64_t kEveryDocCost = kNoDoc;

void sort_by_cost(DocSets& sets) {
  std::sort(sets.begin(), sets.end(),
            [](const DocSetPtr& a, const DocSetPtr& b) { return a->cost() < b->cost(); });
}

uint64_t total_cost(const DocSets& sets) {
  uint64_t total = 0;
  for (const DocSetPtr& set : sets) total += set->cost();
  return total;
}

class AllDocs final : public DocSet {
 public:
  void restrict(Window& /*window*/) override {}
  bool contains(DocId /*doc*/) override { return true; }
  uint64_t cost() const override { return kEveryDocCost; }
};

bool is_all_docs(const DocSetPtr& set) { return dynamic_cast<AllDocs*>(set.get()) != nullptr; }

class Intersection final : public DocSet {
 public:
  explicit Intersection(DocSets sets) : sets_(std::move(sets)) {
    sort_by_cost(sets_);
    cost_ = sets_.front()->cost();
  }

  void restrict(Window& window) override {
    sets_.front()->restrict(window);
    for (size_t i = 1; i < sets_.size() && !window.empty(); ++i) sets_[i]->restrict(window);
  }

  bool contains(DocId doc) override {
    return std::all_of(sets_.begin(), sets_.end(),
                       [doc](const DocSetPtr& set) { return set->contains(doc); });
  }

  bool is_sparse() const override { return sets_.front()->is_sparse(); }

  // The others may rule out long stretches, as a range of times does.
  DocId list(DocId begin, DocId end, DocList& out) override {
    out.size = 0;
    if ((begin = next_candidate(begin)) >= end) return end;
    end = sets_.front()->list(begin, end, out);
    for (size_t i = 1; i < sets_.size(); ++i) out.intersect(*sets_[i]);
    return end;
  }

  // Leapfrogs until a round stays in one window: within that, restrict() is the cheaper way.
  DocId next_candidate(DocId from) override {
    for (;;) {
      from = sets_.front()->next_candidate(from);
      const DocId start = window_start(from);
      for (size_t i = 1; i < sets_.size() && from < kNoDoc && window_start(from) == start; ++i) {
        from = sets_[i]->next_candidate(from);
      }
      if (from >= kNoDoc) return kNoDoc;
      if (window_start(from) == start) return from;
      check_interrupts();
    }
  }

  uint64_t cost() const override { return cost_; }

 private:
  DocSets sets_;
  uint64_t cost_;
};

class Union final : public DocSet {
 public:
  explicit Union(DocSets sets) : sets_(std::move(sets)), cost_(total_cost(sets_)) {
    sort_by_cost(sets_);
  }

  // Each set is asked only about the docs that no earlier one has.
  void restrict(Window& window) override {
    Window missing = window;
    for (const DocSetPtr& set : sets_) {
      Window found = missing;
      set->restrict(found);
      missing.subtract(found);
    }
    window.subtract(missing);
  }

  bool contains(DocId doc) override {
    return std::any_of(sets_.begin(), sets_.end(),
                       [doc](const DocSetPtr& set) { return set->contains(doc); });
  }

  void mark_members(std::span<const DocId> docs, bool* flags) override {
    for (const DocSetPtr& set : sets_) set->mark_members(docs, flags);
  }

  // The largest sets come first, and one that has a doc in this window is as good as the nearest.
  DocId next_candidate(DocId from) override {
    DocId next = kNoDoc;
    for (size_t i = sets_.size(); i-- > 0;) {
      next = std::min(next, sets_[i]->next_candidate(from));
      if (i > 0 && window_start(next) == window_start(from)) return from;
    }
    return next;
  }

  uint64_t cost() const override { return cost_; }

 private:
  DocSets sets_;
  uint64_t cost_;
};

class AtLeast final : public DocSet {
 public:
  AtLeast(uint32_t needed, DocSets sets)
      : needed_(needed),
        sets_(std::move(sets)),
        cost_(total_cost(sets_)),
        digits_(std::bit_width(needed)) {}

  // Each doc has a binary counter, a window for each digit, that overflows at the needed-th set.
  void restrict(Window& window) override {
    const uint64_t initial = (uint64_t{1} << digits_.size()) - needed_;
    for (size_t d = 0; d < digits_.size(); ++d) {
      digits_[d].words.fill(((initial >> d) & 1) != 0 ? UINT64_MAX : 0);
    }
    Window missing = window;
    for (const DocSetPtr& set : sets_) {
      Window carry = missing;
      set->restrict(carry);
      for (Window& digit : digits_) {
        for (uint32_t w = 0; w < kWindowWords; ++w) {
          digit.words[w] ^= carry.words[w];
          carry.words[w] &= ~digit.words[w];
        }
      }
      missing.subtract(carry);
    }
    window.subtract(missing);
  }

  bool contains(DocId doc) override {
    uint32_t found = 0;
    for (const DocSetPtr& set : sets_) {
      if (set->contains(doc) && ++found == needed_) return true;
    }
    return false;
  }

  DocId next_candidate(DocId from) override {
    candidates_.clear();
    for (const DocSetPtr& set : sets_) candidates_.push_back(set->next_candidate(from));
    const auto nth = candidates_.begin() + needed_ - 1;
    std::nth_element(candidates_.begin(), nth, candidates_.end());
    return *nth;
  }

  uint64_t cost() const override { return cost_; }

 private:
  uint32_t needed_;
  DocSets sets_;
  uint64_t cost_;
  std::vector<Window> digits_;
  std::vector<DocId> candidates_;
};

class Complement final : public DocSet {
 public:
  explicit Complement(DocSetPtr set) : set_(std::move(set)), cost_(kEveryDocCost + set_->cost()) {}

  void restrict(Window& window) override {
    Window members = window;
    set_->restrict(members);
    window.subtract(members);
  }
  bool contains(DocId doc) override { return !set_->contains(doc); }

  void mark_members(std::span<const DocId> docs, bool* flags) override {
    const auto is_excluded = std::make_unique<bool[]>(docs.size());
    set_->mark_members(docs, is_excluded.get());
    for (size_t i = 0; i < docs.size(); ++i) flags[i] |= !is_excluded[i];
  }

  uint64_t cost() const override { return cost_; }

 private:
  DocSetPtr set_;
  uint64_t cost_;
};

}  // namespace

DocSetPtr all_docs() { return std::make_unique<AllDocs>(); }

DocSetPtr intersection_of(DocSets sets) {
  if (std::find(sets.begin(), sets.end(), nullptr) != sets.end()) return nullptr;
  std::erase_if(sets, is_all_docs);
  if (sets.empty()) return all_docs();
  if (sets.size() == 1) return std::move(sets.front());
  return std::make_unique<Intersection>(std::move(sets));
}

DocSetPtr union_of(DocSets sets) {
  std::erase(sets, nullptr);
  if (sets.empty()) return nullptr;
  if (sets.size() == 1) return std::move(sets.front());
  if (std::any_of(sets.begin(), sets.end(), is_all_docs)) return all_docs();
  return std::make_unique<Union>(std::move(sets));
}

DocSetPtr at_least(uint32_t needed, DocSets sets) {
  std::erase(sets, nullptr);
  if (needed == 0) return all_docs();
  if (needed > sets.size()) return nullptr;
  if (needed == 1) return union_of(std::move(sets));
  if (needed == sets.size()) return intersection_of(std::move(sets));
  return std::make_unique<AtLeast>(needed, std::move(sets));
}

DocSetPtr complement_of(DocSetPtr set) {
  if (set == nullptr) return all_docs();
  if (is_all_docs(set)) return nullptr;
  return std::make_unique<Complement>(std::move(set));
}

}  // namespace winnow
