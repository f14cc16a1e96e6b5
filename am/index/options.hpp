// The options that CREATE INDEX takes in its WITH clause.
#pragma once

#include <optional>

#include "am/pg/boundary.hpp"
#include "am/segment/schema.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// The most segments that an index aims at unless it is told otherwise. Every segment costs a query
// its own dictionary look-ups, while a merge needs room for a copy of what it merges.
inline constexpr uint32_t kDefaultSegmentTarget = 4;

std::optional<uint32_t> target_segment_count(Relation index);

// ALTER INDEX cannot check the name, and a writer or VACUUM must not fail for it.
enum class BadColumn : uint8_t { Raise, UseCtid };

// Nothing for ctid.
std::optional<FieldId> partition_field(Relation index, BadColumn on_bad_column);

// amoptions. PostgreSQL calls this directly.
bytea* parse_index_options(Datum options, bool validate);

void register_index_options();

}  // namespace winnow
