#include "executor/search/ordering.hpp"

#include "am/pg/expressions.hpp"

extern "C" {
#include "nodes/nodeFuncs.h"
}

namespace winnow {

Datum KeyValue::restore(const Codec& codec, MemoryContext memory) const {
  if (is_null) return 0;
  if (codec.traits().has_integers()) return codec.from_integer(number);
  MemoryContext previous = MemoryContextSwitchTo(memory);
  const Datum datum = codec.from_bytes(bytes);
  MemoryContextSwitchTo(previous);
  return datum;
}

Ordering::Ordering(const SearchPlan& plan, const IndexColumns& columns) {
  int expressions = 0;
  for (const SortKey& planned : plan.keys) {
    Key key{planned};
    std::optional<Codec> codec;
    if (key.kind == SortKey::Kind::Field) {
      codec = columns[key.field].codec;
    } else if (key.kind == SortKey::Kind::Expression) {
      Node* expression = as_node(list_nth(plan.key_expressions, expressions++));
      codec = Codec::for_type(pg_call([&] { return exprType(expression); }), -1);
    }
    if (codec) {
      key.minus_zero = codec->minus_zero();
      key.scale_bytes = codec->scale_bytes();
      key.is_bytes = codec->traits().has_ordinals();
      if (!codec->stored_order_is_sort_order(key.collation)) key.collator = codec;
    }
    keys_.push_back(key);
  }
}

int Ordering::compare_slowly(const Key& by, const KeyValue& low, const KeyValue& high) {
  if (!by.is_bytes) return by.collator->compare(low.number, high.number);
  if (!by.collator) return low.bytes.compare(high.bytes);
  return low.bytes == high.bytes ? 0 : by.collator->compare(low.bytes, high.bytes, by.collation);
}

}  // namespace winnow
