#include "am/segment/field_top.hpp"

namespace winnow {
namespace {

template <class... Containers>
size_t capacity_bytes(const Containers&... containers) {
  return ((containers.capacity() * sizeof(typename Containers::value_type)) + ...);
}

}  // namespace

size_t FieldTop::memory_used() const {
  size_t bytes = sizeof *this;
  if (column) {
    bytes += capacity_bytes(column->zones, column->zone_groups, column->pieces, column->quantiles);
  }
  if (terms) {
    const DictionaryTop& dictionary = terms->dictionary;
    bytes += capacity_bytes(dictionary.leaves, dictionary.separators, dictionary.heads);
  }
  return bytes;
}

PostingDetail posting_detail(FieldSpec field) {
  if (!traits_of(field.kind).is_searched) return PostingDetail::Docs;
  return field.positions ? PostingDetail::Positions : PostingDetail::Frequencies;
}

}  // namespace winnow
