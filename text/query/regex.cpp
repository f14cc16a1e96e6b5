// The automaton of a regular expression: Thompson's construction, with all branches run in step.
#include <algorithm>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/analysis/analyzer.hpp"
#include "text/query/automaton.hpp"
#include "text/query/limits.hpp"
#include "text/query/regex_parser.hpp"

namespace winnow {
namespace {

size_t tree_bytes(const Regex& regex) {
  size_t bytes = sizeof regex + regex.ranges.capacity() * sizeof(CharacterRange);
  for (const Regex& child : regex.children) bytes += tree_bytes(child);
  return bytes;
}

class RegexAutomaton final : public Automaton {
 public:
  explicit RegexAutomaton(std::string_view pattern) : regex_(parse_regex(pattern)) {
    nodes_.emplace_back();  // kAccept
    const uint32_t start = compile(regex_, kAccept);
    visited_.resize(nodes_.size());
    states_.emplace_back();
    ++visit_;
    add_reachable(start, states_[0]);
  }

  bool step(size_t depth, char32_t character) override {
    if (states_.size() == slot(depth + 1)) states_.emplace_back();
    State& next = states_[slot(depth + 1)];
    next.waiting.clear();
    next.accepts = false;
    ++visit_;
    for (const uint32_t index : states_[slot(depth)].waiting) {
      const Node& node = nodes_[index];
      if (first_member(node, character) == character) add_reachable(node.next, next);
    }
    return next.accepts || !next.waiting.empty();
  }

  std::optional<uint32_t> accepts(size_t depth) const override {
    return states_[slot(depth)].accepts ? std::optional<uint32_t>(0) : std::nullopt;
  }

  std::optional<char32_t> next_step(size_t depth, char32_t first) const override {
    char32_t best = kNoCharacter;
    for (const uint32_t index : states_[slot(depth)].waiting) {
      best = std::min(best, first_member(nodes_[index], first));
    }
    return best == kNoCharacter ? std::nullopt : std::optional(best);
  }

  // Each character of a term has a state, in which every node may wait.
  size_t max_bytes() const override {
    return tree_bytes(regex_) + nodes_.size() * kMaxTermBytes * sizeof(uint32_t);
  }

 private:
  static constexpr uint32_t kAccept = 0;

  // Reads a character and goes to `next`; or, without ranges, goes to both `next` and `other`.
  struct Node {
    const std::vector<CharacterRange>* ranges = nullptr;
    uint32_t next = 0;
    uint32_t other = 0;
  };

  struct State {
    std::vector<uint32_t> waiting;  // the nodes that read a character
    bool accepts = false;
  };

  // Past the longest term, two states take turns, so a token of any length can be read.
  static size_t slot(size_t depth) {
    return depth <= kMaxTermBytes ? depth : kMaxTermBytes + 1 + (depth - kMaxTermBytes - 1) % 2;
  }

  static char32_t first_member(const Node& node, char32_t first) {
    const auto range =
        std::partition_point(node.ranges->begin(), node.ranges->end(),
                             [first](const CharacterRange& each) { return each.last < first; });
    return range == node.ranges->end() ? kNoCharacter : std::max(range->first, first);
  }

  uint32_t add_node(Node node) {
    nodes_.push_back(node);
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  // Returns the node at which `regex` starts, given the one that follows it.
  uint32_t compile(const Regex& regex, uint32_t next) {
    check_recursion();
    if (++size_ > kMaxRegexSize) {
      throw_past_limit("regular expression is too complex", kMaxRegexSize,
                       "parts once its repetitions are written out");
    }
    switch (regex.kind) {
      case Regex::Kind::Character:
        return add_node({.ranges = &regex.ranges, .next = next});
      case Regex::Kind::Sequence:
        for (auto child = regex.children.rbegin(); child != regex.children.rend(); ++child) {
          next = compile(*child, next);
        }
        return next;
      case Regex::Kind::Choice: {
        uint32_t start = compile(regex.children[0], next);
        for (size_t i = 1; i < regex.children.size(); ++i) {
          start = add_node({.next = compile(regex.children[i], next), .other = start});
        }
        return start;
      }
      case Regex::Kind::Repeat:
        break;
    }
    return compile_repeat(regex, next);
  }

  uint32_t compile_repeat(const Regex& repeat, uint32_t next) {
    const Regex& body = repeat.children[0];
    uint32_t start = next;
    if (repeat.max == Regex::kUnbounded) {
      start = add_node({.other = next});
      const uint32_t loop = compile(body, start);
      nodes_[start].next = loop;
    } else {
      for (uint32_t i = repeat.min; i < repeat.max; ++i) {
        start = add_node({.next = compile(body, start), .other = next});
      }
    }
    for (uint32_t i = 0; i < repeat.min; ++i) start = compile(body, start);
    return start;
  }

  void add_reachable(uint32_t start, State& state) {
    pending_.assign(1, start);
    while (!pending_.empty()) {
      const uint32_t index = pending_.back();
      pending_.pop_back();
      if (visited_[index] == visit_) continue;
      visited_[index] = visit_;
      const Node& node = nodes_[index];
      if (index == kAccept) {
        state.accepts = true;
      } else if (node.ranges != nullptr) {
        state.waiting.push_back(index);
      } else {
        pending_.push_back(node.next);
        pending_.push_back(node.other);
      }
    }
  }

  Regex regex_;
  size_t size_ = 0;
  std::vector<Node> nodes_;
  std::vector<State> states_;      // by slot()
  std::vector<uint64_t> visited_;  // by node: the last visit_ that reached it
  uint64_t visit_ = 0;
  std::vector<uint32_t> pending_;
};

}  // namespace

std::unique_ptr<Automaton> make_regex_automaton(std::string_view pattern) {
  return std::make_unique<RegexAutomaton>(pattern);
}

}  // namespace winnow
