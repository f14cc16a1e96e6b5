// An analysed Query as bytes, so that it can travel in a plan.
#pragma once

#include <cstddef>

#include "columnar/byte_stream.hpp"
#include "text/query/query.hpp"

namespace winnow {

// Raise this whenever the bytes change, or an expression would compile to another query.
inline constexpr uint32_t kQueryVersion = 4;

void write_query(const Query& query, ByteWriter& out);

// Throws unless every leaf's field is below `fields`.
Query read_query(ByteReader& in, size_t fields);

}  // namespace winnow
