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

inline constexpr const char* kPartitionOption = "partition_by";
inline constexpr const char* kPrecedenceOption = "precedence";
inline constexpr int kLastPrecedence = 1'000'000;

std::optional<uint32_t> target_segment_count(Relation index);

// A name goes unchecked while event triggers are off, and a writer or VACUUM must not fail for it.
enum class BadColumn : uint8_t { Raise, UseCtid };

// Nothing for ctid.
std::optional<FieldId> partition_field(Relation index, BadColumn on_bad_column);

// The field that partition_by would mean by this name.
std::optional<FieldId> partition_field_named(Relation index, const char* name);

// amoptions. PostgreSQL calls this directly.
bytea* parse_index_options(Datum options, bool validate);

void register_index_options();

}  // namespace winnow
