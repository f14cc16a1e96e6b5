// Terms on their way into a dictionary, and seeks in one.
#include "text/index/dictionary.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "am/segment/row.hpp"
#include "text/index/term_table.hpp"

namespace winnow {
namespace {

// Terms that often agree in their first eight bytes, or differ only in trailing zeros.
std::string random_term(std::mt19937& random) {
  constexpr std::string_view kBytes("\0a\xFF", 3);
  std::string term(random() % 4 == 0 ? random() % 40 : 0, 'a');
  for (size_t size = random() % 14; size > 0; --size) term += kBytes[random() % kBytes.size()];
  return term;
}

TEST(Dictionary, SeeksAndAdvancesAsASortedMapDoes) {
  std::mt19937 random(1);
  std::map<std::string, uint32_t> terms;
  while (terms.size() < 20000) terms[random_term(random)] = 1U << random() % 20;
  MemoryFile file;
  UnitWriter out(file);
  DictionaryWriter writer(out);
  for (const auto& [term, doc_count] : terms) writer.add(term, {doc_count});
  const DictionaryTop top = writer.finish();
  out.flush();

  TermCursor cursor(top, file);
  bool is_on_term = false;
  for (int round = 0; round < 50000; ++round) {
    std::string target = random_term(random);
    if (is_on_term) target.insert(0, cursor.term().substr(0, random() % 20));
    is_on_term =
        is_on_term && target > cursor.term() ? cursor.advance(target) : cursor.seek(target);
    const auto expected = terms.lower_bound(target);
    ASSERT_EQ(is_on_term, expected != terms.end());
    ASSERT_TRUE(!is_on_term ||
                (cursor.term() == expected->first && cursor.doc_count() == expected->second));
  }
}

TEST(TermTable, NumbersEachTermOnceAndSortsThem) {
  std::mt19937 random(2);
  TermTable table;
  std::map<std::string, uint32_t> numbers;
  for (int round = 0; round < 50000; ++round) {
    const std::string term = random_term(random);
    const std::string padded = term + std::string(TermTable::kPaddingBytes, 'x');
    const std::string_view view(padded.data(), term.size());
    const uint32_t expected = numbers.emplace(term, numbers.size()).first->second;
    ASSERT_EQ(table.intern(view, table.prepare(view, random() % 2 == 0)), expected);
  }
  std::vector<uint32_t> sorted;
  sorted.reserve(numbers.size());
  for (const auto& [term, number] : numbers) sorted.push_back(number);
  EXPECT_TRUE(table.sort() == sorted);
}

TEST(Row, ReadsBackTokensOfAnySizeAndStep) {
  std::mt19937 random(3);
  const std::string letters = std::string(100, 'a') + std::string(100, 'b');
  std::vector<Token> tokens;
  for (uint32_t position = 0; tokens.size() < 5000; position += random() % (1U << random() % 10)) {
    tokens.push_back(
        {std::string_view(letters).substr(random() % 100, 1 + random() % 70), position});
  }
  RowWriter writer;
  writer.start(Tid(1, 1));
  writer.open_terms();
  writer.add_tokens(tokens);
  writer.close_terms();

  RowReader reader(writer.bytes());
  ASSERT_TRUE(reader.open_value());
  RowReader::Term term;
  uint32_t position = UINT32_MAX;
  for (const Token& token : tokens) {
    ASSERT_TRUE(reader.next_term(term));
    position += term.step;
    ASSERT_TRUE(term.text == token.term && position == token.position);
  }
  EXPECT_FALSE(reader.next_term(term));
  EXPECT_TRUE(reader.at_end());
}

}  // namespace
}  // namespace winnow
