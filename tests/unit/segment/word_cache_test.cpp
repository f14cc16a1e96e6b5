// A builder that analyses texts itself writes the same bytes as one that is given their tokens.
#include <gtest/gtest.h>

#include <random>

#include "am/segment/builder.hpp"
#include "am/segment/row.hpp"
#include "text/analysis/analyzer.hpp"

namespace winnow {
namespace {

// Words come again and again, beside each other and beside what may join them.
std::string random_text(std::mt19937& random) {
  static const std::vector<std::string> kPieces = {
      "the",  "a",      "Leak", "getHTTP", "x86", "1",      "000",    "C",      "l",      "s",
      "café", "東京都", "שלום", "می",      "ไทย", "\u0301", "\u200B", "\u200C", "\u00AD", "\u00A0",
      "\xFF", "\xE2",   "-",    "_",       ".",   ",",      "'",      "\"",     "/",      "+",
      "++",   "#",      "(",    ":",       "@",   "\n",     "\t",     "\x01",   "\x7F",   "\u2019"};
  std::string text;
  for (size_t count = random() % (1U << random() % 10); count > 0; --count) {
    size_t repeats = random() % 100 == 0 ? random() % 100 : 1;
    if (random() % 5000 == 0) repeats = random() % 20000;  // past what is analysed at once
    text += random() % 2 == 0 ? " " : "";
    const std::string& piece = kPieces[random() % kPieces.size()];
    for (size_t i = 0; i < repeats; ++i) text += piece;
  }
  return text;
}

TEST(WordCache, ChangesNoByteOfASegment) {
  for (const char* options :
       {"language=english, stopwords='the,a'", "tokenizer=code", "tokenizer=whitespace",
        "language=french, unaccent=true", "language=turkish", "version=1"}) {
    SCOPED_TRACE(options);
    Analyzer analyzer(AnalyzerSpec::parse(options));
    const Schema schema{{FieldKind::Text, true}};
    SegmentBuilder from_tokens(schema);
    SegmentBuilder from_texts(schema, {&analyzer});
    std::mt19937 random(1);
    for (uint32_t block = 0; block < 3000; ++block) {
      const std::string text = random_text(random);
      RowWriter tokens;
      RowWriter whole;
      tokens.start(Tid(block ^ 1, 1));
      whole.start(Tid(block ^ 1, 1));
      if (block % 50 == 0) {
        tokens.add_null();
        whole.add_null();
      } else {
        tokens.open_terms();
        analyzer.analyze(text, [&](std::span<const Token> batch) { tokens.add_tokens(batch); });
        tokens.close_terms();
        whole.add_keyword(text);
      }
      from_tokens.add(tokens.bytes());
      from_texts.add(whole.bytes());
    }

    MemoryFile expected;
    MemoryFile actual;
    from_tokens.finish(expected);
    from_texts.finish(actual);
    ASSERT_EQ(actual.page_count(), expected.page_count());
    for (uint32_t page = 0; page < actual.page_count(); ++page) {
      ASSERT_TRUE(text_of(actual.read(PageNo{page}).bytes()) ==
                  text_of(expected.read(PageNo{page}).bytes()));
    }
  }
}

}  // namespace
}  // namespace winnow
