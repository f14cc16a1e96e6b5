// The state of the aggregate winnow.facet: a count for each distinct value.
// All of this is plain C: it may raise, so C++ calls it through pg_call().
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "lib/stringinfo.h"
}

namespace winnow {

struct FacetHeader {
  Oid type;  // of a value, which for an array is an element
  Oid collation;
  int32 limit;
};

FacetHeader make_facet_header(Oid type, Oid collation, NullableDatum limit);

struct FacetState;

// The state and its values live in `memory`. Only this refuses a limit that is NULL or negative,
// since a join may yet drop a partial state.
FacetState* make_facet_state(MemoryContext memory, FacetHeader header, bool of_arrays);

void add_facet_row(FacetState* state, NullableDatum value);

// Adds `from` to `into`, which if null is first made in `memory`.
FacetState* combine_facets(MemoryContext memory, FacetState* into, const FacetState* from);

// The jsonb array of the most frequent values. The state is left as it was.
Datum finish_facet(const FacetState* state);

// A state as bytes, for this server's own processes. A value may come more than once.
class FacetSerializer {
 public:
  explicit FacetSerializer(FacetHeader header);
  void add(NullableDatum value, int64 count);
  Datum finish();

 private:
  StringInfoData bytes_;
  int16 length_;
  bool by_value_;
};

// As if each row had come so many times.
Datum serialize_facet(const FacetState* state, int64 times = 1);

// The result is only good for combine_facets() to read from.
FacetState* deserialize_facet(bytea* bytes);

}  // namespace winnow
