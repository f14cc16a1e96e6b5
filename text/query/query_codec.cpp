#include "text/query/query_codec.hpp"

#include <bit>

#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

using Kind = Query::Kind;

bool has_children(Kind kind) { return kind == Kind::BestOf || kind == Kind::Boolean; }

size_t read_count(ByteReader& in) {
  const uint64_t count = in.get_varint();
  check_stored(count <= in.remaining(), "a query is cut short");
  return count;
}

}  // namespace

void write_query(const Query& query, ByteWriter& out) {
  out.put_byte(static_cast<uint8_t>(query.kind));
  out.put_byte(query.tier);
  out.put(std::bit_cast<uint32_t>(query.boost));
  if (has_children(query.kind)) {
    check_recursion();
    out.put_byte(static_cast<uint8_t>(query.relation));
    out.put_varint(query.min_should);
    for (const std::vector<Query>* children : {&query.must, &query.should, &query.must_not}) {
      out.put_varint(children->size());
      for (const Query& child : *children) write_query(child, out);
    }
    return;
  }
  out.put_varint(query.field);
  out.put_varint(query.distance);
  out.put_byte(static_cast<uint8_t>(query.is_prefix));
  out.put_byte(static_cast<uint8_t>(query.trusts_first_letter));
  out.put_byte(query.stem_letters);
  out.put_string(query.text);
  out.put_varint(query.phrase.size());
  for (const PhraseTerm& term : query.phrase) {
    out.put_string(term.term);
    out.put_varint(term.offset);
    out.put_varint(term.word_length);
  }
}

Query read_query(ByteReader& in, size_t fields) {
  Query query{.kind = static_cast<Kind>(in.get_byte())};
  query.tier = in.get_byte();
  query.boost = in.get<float>();
  if (has_children(query.kind)) {
    check_recursion();
    query.relation = static_cast<Query::Relation>(in.get_byte());
    query.min_should = in.get_varint32();
    for (std::vector<Query>* children : {&query.must, &query.should, &query.must_not}) {
      children->resize(read_count(in));
      for (Query& child : *children) child = read_query(in, fields);
    }
    return query;
  }
  query.field = static_cast<uint16_t>(in.get_varint());
  check_stored(query.field < fields, "a query names a column that it does not have");
  query.distance = in.get_varint32();
  query.is_prefix = in.get_byte() != 0;
  query.trusts_first_letter = in.get_byte() != 0;
  query.stem_letters = in.get_byte();
  query.text = in.get_string();
  query.phrase.resize(read_count(in));
  for (PhraseTerm& term : query.phrase) {
    term.term = in.get_string();
    term.offset = in.get_varint32();
    term.word_length = in.get_varint32();
  }
  return query;
}

}  // namespace winnow
