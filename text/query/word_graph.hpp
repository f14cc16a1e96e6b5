// The tokens of a typed text by position, and the phrases that spell any stretch of them. "Wi-Fi
// router" has two: "wi fi router" and "wifi router".
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "text/analysis/token.hpp"
#include "text/query/query.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {

// The terms for one word: several where a dictionary or `unaccent` gives it several forms.
struct Forms {
  void add(const Token& token);

  // Any one of these sets of terms is the word.
  std::vector<std::vector<std::string>> readings() const;
  bool is_stop() const { return is_stop_term(terms[0]); }

  std::vector<std::string> terms;
  std::vector<uint8_t> sets;  // Token::readings, by term
};

struct Whole {
  uint32_t width;
  uint32_t end;
  Forms forms;
};

struct Place {
  uint32_t position;
  uint32_t begin;  // in the typed text
  uint32_t end;
  Bond bond;
  bool is_character;
  Forms forms;
  std::string pair;  // of a character and the next, if there is one
  std::vector<Whole> wholes;
};

using Places = std::span<const Place>;

class WordGraph {
 public:
  // N-grams of several lengths share a position, yet are no forms of one word.
  explicit WordGraph(bool merges_forms) : merges_forms_(merges_forms) {}

  void add(std::span<const Token> tokens);

  Places places() const { return places_; }

 private:
  bool merges_forms_;
  std::vector<Place> places_;
  QueryMemory memory_;
};

// The places that one of the first place's wholes covers.
Places covered_by(const Whole& whole, Places places);

// The whole that covers exactly these places, or null.
const Whole* whole_of(Places places);

Query query_for(const Forms& forms, uint16_t field);

// Each way to spell some places, of which there is at least one. The first is by their parts. Of
// very many, it gives only those that are needed to find what dictionaries make of the same text,
// if `keeps_forms`, and otherwise to find the same text.
std::vector<Query> phrases_for(Places places, uint16_t field, uint32_t slop, bool keeps_forms);

}  // namespace winnow
