// The type bm25query: words, and perhaps the name of an index. Plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

namespace winnow {

struct Bm25Query {
  const char* index_name;  // empty if it names none
  const char* words;

  static Bm25Query from_datum(Datum value);
  Datum to_datum() const;
};

}  // namespace winnow
