#include "text/query/synonym_rewrite.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "columnar/interrupts.hpp"
#include "text/query/query_size.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {
namespace {

using Kind = Expression::Kind;

// More than this many ways to say a quoted phrase, and its later words stay as they are.
constexpr size_t kMaxPhrases = 256;

struct Piece {
  std::string term;
  uint32_t begin;
  uint32_t end;
  bool continues_word;
};

// A dictionary's other forms and a joined word's whole add nothing to these.
std::vector<Piece> pieces_of(Analyzer& analyzer, std::string_view text) {
  std::vector<Piece> pieces;
  analyzer.analyze(text, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      if (token.role == Role::Signed && !pieces.empty()) {
        pieces.back().term = token.term;
        pieces.back().end = token.end;
      }
      if (token.overlaps()) continue;
      const bool overlaps = !pieces.empty() && token.begin < pieces.back().end;
      pieces.push_back(
          {std::string(token.term), token.begin, token.end, overlaps || token.bond != Bond::None});
    }
  });
  return pieces;
}

// The bytes of a text that are a synonym, and all its equals.
struct Span {
  size_t begin;
  size_t end;
  std::vector<std::string_view> equals;
};

// The synonyms by their terms, run together, so that "wifi" is "Wi-Fi".
class ColumnSynonyms {
 public:
  ColumnSynonyms(Analyzer& analyzer, std::span<const Expression> sets) : analyzer_(&analyzer) {
    for (const Expression& set : sets) {
      for (const Expression& member : set.children) {
        check_interrupts();
        std::string key;
        for (const Piece& piece : pieces_of(analyzer, member.text)) key += piece.term;
        if (!key.empty()) sets_[key].push_back(&set);
      }
    }
  }

  void find(std::string_view text, std::vector<Span>& spans, QueryMemory& memory) const {
    const std::vector<Piece> pieces = pieces_of(*analyzer_, text);
    for (size_t first = 0; first < pieces.size(); ++first) {
      check_interrupts();
      std::string key;
      for (size_t last = first; last < pieces.size() && !pieces[first].continues_word; ++last) {
        const auto found = sets_.lower_bound(key += pieces[last].term);
        if (found == sets_.end() || !found->first.starts_with(key)) break;
        if (found->first != key || (last + 1 < pieces.size() && pieces[last + 1].continues_word)) {
          continue;
        }
        Span& span = spans.emplace_back(Span{pieces[first].begin, pieces[last].end});
        for (const Expression* set : found->second) {
          memory.take(set->children.size() * sizeof(std::string_view));
          for (const Expression& member : set->children) span.equals.emplace_back(member.text);
        }
      }
    }
  }

 private:
  Analyzer* analyzer_;
  std::map<std::string, std::vector<const Expression*>> sets_;
};

class Rewriter {
 public:
  Rewriter(std::span<const Expression> sets, std::span<const SearchedColumn> columns) {
    for (const SearchedColumn& column : columns) {
      const auto first = std::ranges::find(columns, column.analyzer, &SearchedColumn::analyzer);
      if (&*first == &column) columns_.emplace_back(*column.analyzer, sets);
    }
  }

  Expression rewrite(Expression node) {
    check_recursion();
    if (node.kind == Kind::Phrase) return rewrite_phrase(std::move(node));
    if (node.kind == Kind::Equals) return node;
    const bool is_word = node.kind == Kind::Word;
    if (is_word) node = wrap({.kind = Kind::And}, std::move(node));
    std::vector<Expression> old = std::exchange(node.children, {});
    for (auto at = old.begin(); at != old.end();) {
      const auto is_no_word = [](const Expression& child) { return child.kind != Kind::Word; };
      const auto end = node.kind == Kind::And ? std::find_if(at, old.end(), is_no_word) : at;
      if (end == at) {
        node.children.push_back(rewrite(std::move(*at++)));
      } else {
        rewrite_words({std::exchange(at, end), end}, node.children);
      }
    }
    return std::move(is_word && node.children.size() == 1 ? node.children[0] : node);
  }

 private:
  // From the left, and the longest where several begin at one place.
  std::vector<Span> spans_in(std::string_view text) const {
    std::vector<Span> all;
    QueryMemory memory;
    for (const ColumnSynonyms& column : columns_) column.find(text, all, memory);
    std::ranges::stable_sort(all, [](const Span& a, const Span& b) {
      return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
    });
    std::vector<Span> spans;
    for (Span& span : all) {
      if (!spans.empty() && span.begin < spans.back().end) continue;
      std::ranges::sort(span.equals);
      span.equals.erase(std::unique(span.equals.begin(), span.equals.end()), span.equals.end());
      spans.push_back(std::move(span));
    }
    return spans;
  }

  Expression phrase(std::string text, uint32_t slop = 0) {
    memory_.take(kPartBytes + text.size());
    return {.kind = Kind::Phrase, .text = std::move(text), .count = slop};
  }

  // In a script without spaces, a synonym may be only a part of one of these.
  void rewrite_words(std::span<const Expression> words, std::vector<Expression>& out) {
    std::string text;
    std::vector<size_t> starts;
    for (const Expression& word : words) {
      starts.push_back(text.size());
      text.append(word.text).append(" ");
    }
    const auto add_words = [&](size_t begin, size_t end, std::vector<Expression>& to) {
      size_t i = std::ranges::upper_bound(starts, begin) - starts.begin() - 1;
      for (; i < words.size() && starts[i] < end; ++i) {
        const size_t from = std::max(begin, starts[i]);
        const size_t word_end = starts[i] + words[i].text.size();
        if (from >= std::min(end, word_end)) continue;
        to.push_back({.kind = Kind::Word,
                      .text = text.substr(from, std::min(end, word_end) - from),
                      .typos = words[i].typos,
                      .prefix = words[i].prefix && end >= word_end});
      }
    };
    size_t done = 0;
    for (const Span& span : spans_in(text)) {
      add_words(done, span.begin, out);
      Expression typed{.kind = Kind::And};
      add_words(span.begin, span.end, typed.children);
      if (typed.children.size() == 1) typed = Expression(std::move(typed.children[0]));
      Expression& equals = out.emplace_back(wrap({.kind = Kind::Equals}, std::move(typed)));
      for (const std::string_view equal : span.equals) {
        equals.children.push_back(phrase(std::string(equal)));
      }
      done = span.end;
    }
    add_words(done, text.size(), out);
  }

  Expression rewrite_phrase(Expression typed) {
    std::vector<std::string> texts(1);
    size_t done = 0;
    for (const Span& span : spans_in(typed.text)) {
      if (done > 0 && texts.size() * span.equals.size() > kMaxPhrases) break;
      const std::string between = typed.text.substr(done, span.begin - done);
      for (const std::string& start : std::exchange(texts, {})) {
        memory_.take(span.equals.size() * (start.size() + between.size()));
        for (const std::string_view equal : span.equals)
          texts.push_back((start + between).append(equal));
      }
      done = span.end;
    }
    if (done == 0) return typed;
    Expression equals = wrap({.kind = Kind::Equals}, typed);
    for (std::string& text : texts) {
      equals.children.push_back(phrase(text.append(typed.text, done), typed.count));
      equals.children.back().prefix = typed.prefix && done < typed.text.size();
    }
    return equals;
  }

  std::vector<ColumnSynonyms> columns_;
  QueryMemory memory_;
};

}  // namespace

Expression with_synonyms(const Expression& node, std::span<const SearchedColumn> columns) {
  return Rewriter(std::span(node.children).subspan(1), columns).rewrite(node.children[0]);
}

}  // namespace winnow
