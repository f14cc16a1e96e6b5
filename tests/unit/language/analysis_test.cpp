// Tokenizers, folding and analyzer options.
#include <gtest/gtest.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "columnar/error.hpp"
#include "text/analysis/analyzer.hpp"
#include "text/analysis/tokenizer.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

using Words = std::vector<std::string>;

// Without the beginnings that are stored for half-typed words.
Words terms(Analyzer& analyzer, std::string_view text) {
  Words found;
  analyzer.analyze(text, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      if (token.role != Role::Form || !token.term.ends_with(kStopMark)) {
        found.emplace_back(token.term);
      }
    }
  });
  return found;
}

Words terms(std::string_view options, std::string_view text) {
  Analyzer analyzer(AnalyzerSpec::parse(options));
  return terms(analyzer, text);
}

// The bytes of the text that each word came from.
Words sources(std::string_view text) {
  static Tokenizer tokenizer({.version = 1});
  Words found;
  tokenizer.split(text, false, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      found.emplace_back(text.substr(token.begin, token.end - token.begin));
    }
  });
  return found;
}

bool is_word(std::string_view segment) {
  const std::u32string characters = decode_utf8(segment);
  return std::any_of(characters.begin(), characters.end(), [](UChar32 c) {
    return (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK)) != 0;
  });
}

// ICU alone, on the whole text at once.
Words words_by_icu(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  static const std::unique_ptr<icu::BreakIterator> kIterator(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  icu::UnicodeString source = icu::UnicodeString::fromUTF8(std::string(text));
  for (const char16_t separator : {u'@', u':', u'\uFF1A'}) source.findAndReplace(separator, u' ');
  kIterator->setText(source);
  Words found;
  for (int32_t begin = 0, end = 0; (end = kIterator->next()) >= 0; begin = end) {
    std::string segment;
    source.tempSubStringBetween(begin, end).toUTF8String(segment);
    if (is_word(segment)) found.push_back(segment);
  }
  return found;
}

std::string normalized(const icu::Normalizer2* (*form)(UErrorCode&), const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string out;
  return form(status)->normalize(icu::UnicodeString::fromUTF8(text), status).toUTF8String(out);
}

// Empty without WINNOW_DATA.
Words data_lines(const std::string& name) {
  const char* folder = std::getenv("WINNOW_DATA");
  Words lines;
  if (folder == nullptr) return lines;
  std::ifstream file(std::string(folder) + "/unicode/" + name);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

TEST(Tokenizer, SplitsRandomAsciiAsIcuDoes) {
  std::mt19937 random(1);
  const std::string_view common = "aZ19_.,;':@ -\"";
  for (int round = 0; round < 30000; ++round) {
    std::string text(round % 10 == 0 ? random() % 200 : random() % 12, ' ');
    for (char& c : text) {
      c = random() % 8 == 0 ? static_cast<char>(random() % 128) : common[random() % common.size()];
    }
    ASSERT_EQ(sources(text), words_by_icu(text)) << text;
  }
}

TEST(Tokenizer, SplitsMixedScriptsAsIcuDoes) {
  std::mt19937 random(2);
  const Words pieces = {"a",    "word", "1",      ".",      "'",   "’",   " ", " ",
                        ",",    ":",    "：",     "@",      "_",   "é",   "ж", "א",
                        "東京", "カ",   "\u200D", "\u00A0", "ไทย", "🙂"};
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (size_t count = random() % 16; count > 0; --count) text += pieces[random() % pieces.size()];
    ASSERT_EQ(sources(text), words_by_icu(text)) << text;
  }
}

TEST(Tokenizer, PassesUnicodesWordBreakTests) {
  const Words lines = data_lines("WordBreakTest.txt");
  if (lines.empty()) GTEST_SKIP() << "WINNOW_DATA is not set";
  size_t tested = 0;
  for (const std::string& line : lines) {
    std::istringstream fields(line.substr(0, line.find('#')));
    std::string text;
    std::string segment;
    Words expected;
    for (std::string field; fields >> field;) {
      if (field == "÷") {
        if (is_word(segment)) expected.push_back(segment);
        text += std::exchange(segment, {});
      } else if (field != "×") {
        append_character(segment, std::stoul(field, nullptr, 16));
      }
    }
    if (text.empty() || text.find(':') != std::string::npos) continue;  // a colon always splits
    // The file's example of a pictograph is no longer one in the newest Unicode.
    if (text.find("\u200D\u2701") != std::string::npos &&
        u_hasBinaryProperty(0x2701, UCHAR_EXTENDED_PICTOGRAPHIC) == 0) {
      continue;
    }
    EXPECT_EQ(sources(text), expected) << line;
    ++tested;
  }
  EXPECT_GT(tested, 1400U);
}

TEST(Analyzer, GivesProseInManyLanguagesTheSameTermsComposedOrNot) {
  Words lines = data_lines("multilingual.tsv");
  lines.insert(lines.end(), {"Un café très tôt", "Tiếng Việt", "한국어 검색", "がっこうへ行く"});
  Analyzer analyzer({});
  for (const std::string& line : lines) {
    const std::string composed = normalized(icu::Normalizer2::getNFCInstance, line);
    const std::string decomposed = normalized(icu::Normalizer2::getNFDInstance, line);
    ASSERT_EQ(sources(composed), words_by_icu(composed));
    ASSERT_EQ(terms(analyzer, composed), terms(analyzer, decomposed));
    Words recomposed = sources(decomposed);
    for (std::string& word : recomposed) word = normalized(icu::Normalizer2::getNFCInstance, word);
    ASSERT_EQ(recomposed, sources(composed));
  }
}

TEST(Analyzer, FoldsCaseWidthAndApostrophes) {
  EXPECT_EQ(terms("", "Straße ＡＢＣ１ ﬁn ΟΔΟΣ don’t ｶﾞｽ"),
            (Words{"strasse", "abc", "abc1", "1", "fin", "οδοσ", "don", "dont", "t", "ガ", "ガス",
                   "ス"}));
  EXPECT_EQ(terms("language=turkish", "IŞIK İzmir"), (Words{"ışık", "izmir"}));
  EXPECT_EQ(terms("language=french", "L’homme aujourd'hui"),
            (Words{"homme", "aujourd", "aujourdhui", "hui"}));
}

TEST(Analyzer, RemovesAccentsButNotPartsOfLetters) {
  EXPECT_EQ(terms("unaccent=true", "Crème Łódź Œuvre ёлка мой ガ हिंदी"),
            (Words{"creme", "lodz", "oeuvre", "елка", "мой", "ガ", "हिंदी"}));
}

TEST(Analyzer, HasWhitespaceCodeAndNgramTokenizers) {
  EXPECT_EQ(terms("tokenizer=whitespace", " C++\u3000a@b.c\n"), (Words{"c++", "a@b.c"}));
  EXPECT_EQ(terms("tokenizer=code, version=1",
                  "getHTTPServer utf8Decode __snake_case src/a.cpp élanVital"),
            (Words{"get", "http", "server", "utf8", "decode", "snake", "case", "src", "a", "cpp",
                   "élan", "vital"}));
  EXPECT_EQ(terms("tokenizer=ngram, min_gram=2, max_gram=3", "Añob x"),
            (Words{"añ", "año", "ño", "ñob", "ob", "x"}));
}

// Each term with its position, and the last position that it covers.
std::string layout(std::string_view options, std::string_view text) {
  std::string printed;
  Analyzer(AnalyzerSpec::parse(options)).analyze(text, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      printed.append(printed.empty() ? "" : " ").append(token.term).append("@");
      printed += std::to_string(token.position);
      if (token.width > 1) printed += "-" + std::to_string(last_position(token.position_entry()));
    }
  });
  std::ranges::replace(printed, kStopMark, '^');
  return printed;
}

TEST(Analyzer, MarksAStopWordWhereTheFirstVersionLeftAGap) {
  EXPECT_EQ(layout("stopwords='OF, the'", "state of The art"), "state@0 ^of@1 ^the@2 art@3");
  EXPECT_EQ(layout("stopwords='OF, the', version=1", "state of The art"), "state@0 art@3");
}

TEST(Analyzer, GivesAJoinedWordAsPartsAndWholes) {
  const std::pair<const char*, const char*> cases[] = {
      {"Wi-Fi x", "wi@0 wifi@0-1 fi@1 x@2"},
      {"AB-1234/X", "ab@0 ab1234@0-1 1234@1 x@2"},
      {"1.5GB", "1.5@0 1.5gb@0-1 gb@1"},
      {"__a__b.c_", "a@0 ab@0-1 abc@0-2 b@1 c@2"},
      {"1.2.3", "1@0 1.2.3@0-2 1.2@0-1 2@1 3@2"},
      {"1,000 3-4", "1@0 1000@0-1 000@1 3@2 3-4@2-3 4@3"},
      {"C/C++ C# a+b x#", "c@0 c@1 c++@1 c@2 c#@2 a@3 b@4 x@5 x#@5"},
      {"3fa85f64 a,b", "3fa85f64@0 a@1 b@2"},
      {"東京a", "東@0 東京@0 京@1 a@2"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(layout("", text), expected);
  EXPECT_EQ(layout("tokenizer=code", "getHTTP_x"), "get@0 gethttp@0-1 gethttpx@0-2 http@1 x@2");
}

// A word that is not ASCII sends all of its stretch to the scanner.
TEST(Analyzer, ReadsAsciiAlikeOnItsFastPath) {
  std::mt19937 random(4);
  const std::string_view common = "zzzZ19_.,;'`:@   -+#/&\"";
  Analyzer analyzer({});
  for (int round = 0; round < 20000; ++round) {
    std::string text(round % 10 == 0 ? random() % 200 : random() % 12, ' ');
    for (char& c : text) c = common[random() % common.size()];
    std::string wide;
    for (const char c : text) append_character(wide, c == 'z' ? U'ｚ' : c == ' ' ? U'\u202F' : c);
    ASSERT_EQ(terms(analyzer, text), terms(analyzer, wide)) << text;
  }
}

TEST(Analyzer, LosesNoGramOrPairOfAVeryLongWord) {
  const std::string word(100000, 'a');
  EXPECT_EQ(terms("tokenizer=ngram", word).size(), word.size() - 2);
  std::string run;
  for (int i = 0; i < 20000; ++i) run += "京";
  EXPECT_EQ(terms("", run).size(), 2 * 20000 - 1);
}

TEST(Analyzer, KeepsVeryLongWordsDistinct) {
  const std::string word(1 << 20, 'a');
  const Words found = terms("", word + "b " + word + "c " + word + "B");
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(found[0].size(), kMaxTermBytes);
  EXPECT_NE(found[0], found[1]);
  EXPECT_EQ(found[0], found[2]);
  EXPECT_EQ(terms("", std::string(kMaxTermBytes, 'a')), Words{std::string(kMaxTermBytes, 'a')});
}

TEST(Analyzer, TreatsIllFormedBytesAsSeparators) {
  EXPECT_EQ(terms("", "a\xFFz \xE2\x82"), (Words{"a", "z"}));
  EXPECT_EQ(terms("tokenizer=whitespace", "a\xFFz \xE2\x82"), (Words{"a", "z"}));
}

TEST(Analyzer, RemembersStemsWithoutConfusingWords) {
  struct Reverser : Stemmer {
    void stem(std::string& word) override { std::reverse(word.begin(), word.end()); }
  };
  Analyzer analyzer({.tokenizer = TokenizerKind::Whitespace},
                    {.stemmer = std::make_unique<Reverser>()});
  std::mt19937 random(3);
  std::string text;
  Words expected;
  for (int i = 0; i < 100000; ++i) {
    const std::string word = std::string(random() % 36, 'w') + std::to_string(random() % 2000);
    text += word + " ";
    expected.emplace_back(word.rbegin(), word.rend());
  }
  EXPECT_TRUE(terms(analyzer, text) == expected);
}

TEST(AnalyzerSpec, PrintsInOneFormThatReadsBack) {
  for (const char* options :
       {"", "language=English", "tokenizer=ngram max_gram=5", "stopwords=b,a,b, k1=0.9, b=0",
        "language=german,stopwords=none", "stopwords='none,'", "stopwords='it''s, \"x\"'",
        "dictionaries=\"s.a, b\", unaccent, positions=off"}) {
    const AnalyzerSpec spec = AnalyzerSpec::parse(options);
    EXPECT_EQ(AnalyzerSpec::parse(spec.to_string()), spec) << options;
  }
  EXPECT_EQ(AnalyzerSpec::parse("b=0.75 stopwords=b,a language='English'").to_string(),
            "language=english,stopwords=\"a,b\"");
}

TEST(AnalyzerSpec, IgnoresRankingOptionsWhenComparingAnalysis) {
  EXPECT_TRUE(AnalyzerSpec::parse("k1=2, positions=false, stopwords=none").analyzes_like({}));
  EXPECT_FALSE(AnalyzerSpec::parse("unaccent=true").analyzes_like({}));
}

TEST(AnalyzerSpec, RefusesBadOptions) {
  for (const char* options :
       {"colour=red", "tokenizer=x", "k1=-1", "k1=nan", "b=2", "min_gram=2", "unaccent=maybe", "=",
        "tokenizer=ngram,min_gram=4,max_gram=3", "tokenizer=ngram,max_gram=33", "language='x"}) {
    EXPECT_THROW(AnalyzerSpec::parse(options), Error) << options;
  }
}

}  // namespace
}  // namespace winnow
