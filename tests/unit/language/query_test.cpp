// Phrases, expansions, the search box and snippets, each against the plain way where there is one.
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <regex>
#include <set>

#include "text/analysis/utf8.hpp"
#include "text/query/compiler.hpp"
#include "text/query/expression_text.hpp"
#include "text/query/limits.hpp"
#include "text/query/phrase.hpp"
#include "text/query/search_box.hpp"
#include "text/snippet/passage.hpp"

namespace winnow {
namespace {

using Lists = std::vector<std::vector<uint32_t>>;

// Tries every choice of positions for the terms from `next` on.
bool can_finish(const Lists& lists, const std::vector<PhraseTerm>& terms, size_t next,
                uint32_t previous, int slop) {
  if (next == terms.size()) return true;
  return std::any_of(lists[next].begin(), lists[next].end(), [&](uint32_t position) {
    const int extra =
        static_cast<int>(position - previous - terms[next].offset + terms[next - 1].offset);
    return extra >= 0 && extra <= slop &&
           can_finish(lists, terms, next + 1, position, slop - extra);
  });
}

TEST(Phrase, CountsAsExhaustiveSearchDoes) {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    Lists lists(2 + random() % 3);
    std::vector<PhraseTerm> terms;
    size_t rarest = SIZE_MAX;
    for (std::vector<uint32_t>& list : lists) {
      for (size_t count = random() % 8; count > 0; --count) list.push_back(random() % 12);
      std::sort(list.begin(), list.end());
      rarest = std::min(rarest, list.size());
      terms.push_back({"", terms.empty() ? 0 : terms.back().offset + 1 + (random() % 4 == 0)});
    }
    const int slop = static_cast<int>(random() % 4);
    std::set<uint32_t> starts;
    for (const uint32_t start : lists[0]) {
      if (can_finish(lists, terms, 1, start, slop)) starts.insert(start);
    }
    const std::vector<std::span<const uint32_t>> positions(lists.begin(), lists.end());
    ASSERT_EQ(phrase_frequency(positions, terms, slop), std::min(starts.size(), rarest));
    ASSERT_EQ(has_phrase(positions, terms, slop), !starts.empty());
  }
}

// Every word of up to five letters from a small alphabet, in order.
const std::set<std::string>& dictionary() {
  static const std::set<std::string> kWords = [] {
    std::vector<std::string> words = {""};
    for (size_t i = 0; count_characters(words[i]) < 5; ++i) {
      for (const char* letter : {"a", "b", "é", "\uD7FF"}) words.push_back(words[i] + letter);
    }
    return std::set<std::string>(words.begin() + 1, words.end());
  }();
  return kWords;
}

// The terms that a walk finds, and how many it had to look at.
std::pair<std::set<std::string>, size_t> walk(const Query& leaf) {
  Expansion expansion(leaf);
  std::set<std::string> found;
  size_t looks = 0;
  std::string next;
  for (auto term = dictionary().lower_bound(expansion.first_candidate());
       term != dictionary().end(); ++looks) {
    if (expansion.match(*term)) {
      found.insert(*term++);
    } else {
      term = expansion.next_candidate(*term, next) ? dictionary().lower_bound(next)
                                                   : dictionary().end();
    }
  }
  return {found, looks};
}

uint32_t edit_distance(const std::u32string& a, const std::u32string& b) {
  uint32_t table[8][8] = {};
  for (uint32_t i = 0; i <= a.size(); ++i) {
    for (uint32_t j = 0; j <= b.size(); ++j) {
      uint32_t& cell = table[i][j];
      cell = i + j;
      if (i == 0 || j == 0) continue;
      cell = std::min(
          {table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cell = std::min(cell, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table[a.size()][b.size()];
}

TEST(Expansion, FindsTheTermsWithinAnEditDistance) {
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    std::u32string word(1 + random() % 6, 0);
    for (char32_t& c : word) c = U"abcé\uD7FF"[random() % 5];
    const Query leaf = {
        .kind = Query::Kind::Fuzzy, .distance = round % 5U, .text = encode_utf8(word)};
    Expansion expansion(leaf);
    std::set<std::string> expected;
    for (const std::string& term : dictionary()) {
      const uint32_t edits = edit_distance(word, decode_utf8(term));
      if (edits <= leaf.distance) expected.insert(term);
      ASSERT_EQ(expansion.match(term).value_or(99), edits <= leaf.distance ? edits : 99);
    }
    ASSERT_EQ(walk(leaf).first, expected) << leaf.text;
  }
}

// To a beginning of the term, or from a beginning of the word, where the leaf allows that.
uint32_t edits_by_definition(const Query& leaf, const std::u32string& term) {
  const std::u32string word = decode_utf8(leaf.text);
  uint32_t edits = edit_distance(word, term);
  for (size_t size = 0; leaf.is_prefix && size < term.size(); ++size) {
    edits = std::min(edits, edit_distance(word, term.substr(0, size)));
  }
  for (size_t size = leaf.stem_letters; size > 0 && size < word.size(); ++size) {
    edits = std::min(edits, edit_distance(word.substr(0, size), term));
  }
  return edits + (leaf.trusts_first_letter && word[0] != term[0] ? 1 : 0);
}

TEST(Expansion, FindsTheTermsNearAnUnfinishedWord) {
  std::mt19937 random(4);
  for (int round = 0; round < 200; ++round) {
    std::u32string word(4 + random() % 3, 0);
    for (char32_t& c : word) c = U"abcé\uD7FF"[random() % 5];
    const Query leaf = {.kind = Query::Kind::Fuzzy,
                        .is_prefix = random() % 4 != 0,
                        .trusts_first_letter = random() % 2 == 0,
                        .stem_letters = static_cast<uint8_t>(random() % 6),
                        .distance = round % 3U,
                        .text = encode_utf8(word)};
    Expansion expansion(leaf);
    std::set<std::string> expected;
    for (const std::string& term : dictionary()) {
      const uint32_t edits = edits_by_definition(leaf, decode_utf8(term));
      if (edits <= leaf.distance) expected.insert(term);
      ASSERT_EQ(expansion.match(term).value_or(99), edits <= leaf.distance ? edits : 99)
          << leaf.text << " " << term;
    }
    ASSERT_EQ(walk(leaf).first, expected) << leaf.text;
  }
}

TEST(Expansion, SkipsMostOfTheDictionary) {
  for (const Query& leaf : {Query{.kind = Query::Kind::Fuzzy, .distance = 1, .text = "abéba"},
                            Query{.kind = Query::Kind::Regex, .text = "(a|b)éa.*"},
                            Query{.kind = Query::Kind::Prefix, .text = "béa"}}) {
    const auto [found, looks] = walk(leaf);
    EXPECT_GT(found.size(), 20U);
    EXPECT_LT(looks, dictionary().size() / 10) << leaf.text;
  }
}

using Strings = std::set<std::string>;

// The strings of up to five characters that are one of `a` followed by one of `b`.
Strings concatenate(const Strings& a, const Strings& b) {
  Strings both;
  for (const std::string& first : a) {
    const size_t room = 5 - count_characters(first);
    for (const std::string& second : b) {
      if (count_characters(second) <= room) both.insert(first + second);
    }
  }
  return both;
}

// A pattern, with the short strings that it matches.
std::pair<std::string, Strings> random_regex(std::mt19937& random, int depth) {
  const std::pair<std::string, Strings> atoms[] = {
      {"a", {"a"}}, {"É", {"é"}}, {"[A-B]", {"a", "b"}}, {"[^aé]", {"b", "\uD7FF"}}, {"()", {""}}};
  if (depth == 0) return atoms[random() % std::size(atoms)];
  auto [pattern, strings] = random_regex(random, depth - 1);
  const size_t choice = random() % 5;
  if (choice < 3) {
    auto [other, others] = random_regex(random, depth - 1);
    if (choice > 0) return {pattern + other, concatenate(strings, others)};
    strings.merge(others);
    return {"(" + pattern + "|" + other + ")", strings};
  }
  const std::tuple<const char*, int, int> repeats[] = {
      {"*", 0, 5}, {"+", 1, 5}, {"?", 0, 1}, {"{2}", 2, 2}, {"{1,3}", 1, 3}, {"{2,}", 2, 5}};
  const auto [suffix, min, max] = repeats[random() % std::size(repeats)];
  Strings all;
  Strings power = {""};
  for (int count = 0; count <= max; ++count, power = concatenate(power, strings)) {
    if (count >= min) all.insert(power.begin(), power.end());
  }
  return {"(" + pattern + ")" + suffix, all};
}

TEST(Expansion, FindsTheTermsOfARegex) {
  std::mt19937 random(3);
  for (int round = 0; round < 150; ++round) {
    auto [pattern, expected] = random_regex(random, 3);
    expected.erase("");
    ASSERT_EQ(walk({.kind = Query::Kind::Regex, .text = pattern}).first, expected) << pattern;
  }
}

TEST(Expansion, SkipsNoShortenedTermWhoseWordMatches) {
  Analyzer analyzer({.tokenizer = TokenizerKind::Whitespace});
  std::map<std::string, std::string> words;  // by term
  for (const size_t length : {10, 63, 64, 65, 237, 238, 239, 250, 255, 300}) {
    for (const char* ending : {"", "!", "!b", "#", "#0123456789abcdef", "b", "é", "bbbbbbbbbb"}) {
      const std::string word = std::string(length, 'a') + ending;
      words[analyzer.verbatim_term(word)] = word;
    }
  }
  for (const char* pattern :
       {"a*b+", "a+", "a*!b?", "a*é", ".*#.*", "a{250}a{50}b", "a*#[0-7]+.*"}) {
    Expansion expansion({.kind = Query::Kind::Regex, .text = pattern});
    std::set<std::string> found;
    std::string next;
    AnalyzedText row;
    for (auto at = words.lower_bound(expansion.first_candidate()); at != words.end();) {
      row.assign(analyzer, at->second);
      if (expansion.match(row, 0)) {
        found.insert(at++->second);
      } else {
        at = expansion.next_candidate(at->first, next) ? words.lower_bound(next) : words.end();
      }
    }
    const std::regex reference(pattern);
    for (const auto& [term, word] : words) {
      EXPECT_EQ(found.contains(word), std::regex_match(word, reference)) << pattern << " " << word;
    }
  }
}

TEST(Expansion, DoesNotBacktrack) {
  Expansion expansion({.kind = Query::Kind::Regex, .text = "(a*)*(a|aa)+b"});
  EXPECT_FALSE(expansion.match(std::string(255, 'a')));
  EXPECT_TRUE(expansion.match(std::string(254, 'a') + "b"));
}

TEST(Expansion, RefusesBadPatterns) {
  for (const char* pattern : {"(", ")", "[a", "*", "a**", "a{2,1}", "a{999}", "\\", "(a)\\1",
                              "(?=a)", "[z-a]", "[[:x:]]", "a^b", "((a{255}){255}){255}"}) {
    EXPECT_THROW(Expansion({.kind = Query::Kind::Regex, .text = pattern}), Error) << pattern;
  }
}

TEST(SearchBox, ReadsWhatPeopleType) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "nothing()"},
      {"a b OR c", "or(and(word('a'), word('b')), word('c'))"},
      {"a AND (b OR c)", "and(word('a'), or(word('b'), word('c')))"},
      {"-\"a b\"~2 pre* typo~ x~2",
       "and(not(phrase('a b', slop => 2)), prefix('pre'), fuzzy('typo'), fuzzy('x', distance => "
       "2))"},
      {"“a b” －ｃ", "and(phrase('a b'), not(word('ｃ')))"},
      {"OR a OR OR - * ~ ) \"\" (", "word('a')"},
      {"5\" disk", "and(word('5'), word('disk'))"},
      {"C++ --force a-b", "and(word('C++'), word('--force'), word('a-b'))"},
      {"a,b 1,000", "and(word('a'), word('b'), word('1,000'))"},
      {"http://a.b/c std::map it's", "and(word('http://a.b/c'), word('std::map'), word('it''s'))"},
      {"a NOT b AND NOT (c d) NOT",
       "and(word('a'), not(word('b')), not(and(word('c'), word('d'))))"},
      {"NOT -a NOT NOT b NOT OR c", "or(and(word('a'), word('b')), word('c'))"},
      {"NOT", "word('NOT')"},
      {"\"a b*\" \"c d\"*~1 \"*\"",
       "and(phrase('a b', prefix => true), phrase('c d', slop => 1, prefix => true))"},
      {"-title:(a b)", "not(field(and(word('a'), word('b')), 'title'))"}};
  for (const auto& [box, printed] : cases) {
    EXPECT_EQ(print_expression(parse_search_box(box)), printed);
    EXPECT_EQ(read_expression(printed), parse_search_box(box));
  }
}

TEST(SearchBox, LeavesQuotedAndExcludedWordsExact) {
  const Expression box = parse_search_box("a* \"b c\" -d e f:g", {.typos = true, .prefix = true});
  EXPECT_EQ(print_expression(box),
            "and(word('a', typos => true, prefix => true), phrase('b c'), not(word('d')), "
            "word('e', typos => true), field(word('g', typos => true, prefix => true), 'f'))");
  EXPECT_EQ(read_expression(print_expression(box)), box);
}

TEST(SearchBox, NestsUpToItsLimit) {
  std::string box;
  for (size_t i = 0; i < kMaxParentheses; ++i) box += "a OR b -f:(";
  const Expression deepest = parse_search_box(box + "c");
  validate(deepest);
  EXPECT_EQ(read_expression(print_expression(deepest)), deepest);
  EXPECT_THROW(parse_search_box(box + "(c"), Error);
}

struct Column {
  const char* name;
  const char* options;
  const char* text;
};

bool row_matches(const std::vector<Column>& row, const Expression& expression) {
  std::vector<std::unique_ptr<Analyzer>> analyzers;
  std::vector<SearchedColumn> columns;
  std::vector<AnalyzedText> fields;
  for (const Column& column : row) {
    analyzers.push_back(std::make_unique<Analyzer>(AnalyzerSpec::parse(column.options)));
    columns.push_back({column.name, analyzers.back().get()});
    fields.emplace_back().assign(*analyzers.back(), column.text);
  }
  return matches(compile_query(expression, columns), fields);
}

TEST(Compiler, FindsEachWordInAnyColumnWhateverTheirAnalyzers) {
  const std::vector<Column> row = {{"title", "tokenizer=code", "parseHeader fails"},
                                   {"body", "stopwords=the", "the memory leak"}};
  for (const char* box :
       {"header leak", "the leak", "parseHeader memory", "title:fails -title:leak", "-absent",
        "BODY:\"memory leak\"", "memory:leak"}) {
    EXPECT_TRUE(row_matches(row, parse_search_box(box))) << box;
  }
  for (const char* box : {"header absent", "header -leak", "title:leak", "\"fails memory\"", "!"}) {
    EXPECT_FALSE(row_matches(row, parse_search_box(box))) << box;
  }
  EXPECT_TRUE(
      row_matches(row, read_expression("match('the parseHeader leak', require_all => true)")));
  EXPECT_FALSE(row_matches(row, read_expression("match('parseBody leak', require_all => true)")));
  EXPECT_FALSE(row_matches(row, read_expression("match('parseHeader x', min_match => 2)")));
}

TEST(Compiler, SearchesNgramsForSubstrings) {
  const std::vector<Column> row = {
      {"", "tokenizer=ngram,min_gram=2,max_gram=3", "PostgreSQL rest"}};
  EXPECT_TRUE(row_matches(row, parse_search_box("gresq")));
  EXPECT_TRUE(row_matches(row, parse_search_box("\"sql re\"")));
  EXPECT_FALSE(row_matches(row, parse_search_box("grest")));
}

std::string snippet(std::string_view text, std::string_view box, size_t max_characters) {
  Analyzer analyzer({});
  const SearchedColumn column = {"", &analyzer};
  const Query query = compile_query(parse_search_box(box), {&column, 1});
  std::vector<Highlight> highlights;
  Highlighter(query, 0, analyzer).find(text, highlights);
  return write_passages(text, highlights, {"[", "]", max_characters, true}, 1)[0];
}

TEST(Snippet, MarksWhatMatchedAndEscapesTheRest) {
  EXPECT_EQ(snippet("a <b> b a & 'c'", "\"b a\" -c", 99), "a &lt;b&gt; [b] [a] &amp; &#39;c&#39;");
  EXPECT_EQ(snippet("Colour of prefixes", "color~ pre*", 99), "[Colour] of [prefixes]");
  EXPECT_EQ(snippet("un cafe\u0301 noir", "café", 99), "un [cafe\u0301] noir");
}

TEST(Snippet, PrefersThePassageWithTheMostDifferentWords) {
  EXPECT_EQ(
      snippet("cat cat cat cat and much later a cat met a dog by the old mill", "cat dog", 21),
      "a [cat] met a [dog] by");
  EXPECT_EQ(snippet("nothing matches here", "cat", 17), "nothing matches");
}

TEST(Snippet, StaysWithinItsLimitAndSplitsNoCharacter) {
  const std::string text = "東京e\u0301e\u0301👩\u200D🚀大学🇯🇵🇫🇷 word";
  for (size_t limit = 1; limit < 25; ++limit) {
    std::string passage = snippet(text, "大学", limit);
    std::erase_if(passage, [](char c) { return c == '[' || c == ']'; });
    EXPECT_LE(count_characters(passage), limit);
    EXPECT_NE(text.find(passage), std::string::npos);
    for (const char* part : {"\u0301", "\u200D", "🚀"}) EXPECT_FALSE(passage.starts_with(part));
    for (const char* part : {"e", "👩", "\u200D", "🇯", "🇫"}) EXPECT_FALSE(passage.ends_with(part));
  }
}

}  // namespace
}  // namespace winnow
