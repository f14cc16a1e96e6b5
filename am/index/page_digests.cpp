#include "am/index/page_digests.hpp"

#include <algorithm>

#include "text/index/block_cursor.hpp"

namespace winnow {
namespace {

constexpr uint32_t kMostDigests = 1 << 15;

uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ (hash >> 31)) * 0xBF58476D1CE4E5B9 + value + 1;
  hash = (hash ^ (hash >> 29)) * 0x94D049BB133111EB;
  return hash ^ (hash >> 32);
}

uint64_t digest_posting(BlockCursor& postings, uint32_t index, DocId doc, PostingDetail detail) {
  if (detail == PostingDetail::Docs) return 0;
  uint64_t digest = mix(postings.frequency(index), postings.norm(index, doc));
  if (detail == PostingDetail::Positions) {
    for (const uint32_t position : postings.positions(index)) digest = mix(digest, position);
  }
  return digest;
}

// Calls visit(doc, its index in its block).
template <class Visit>
void for_each_posting(BlockCursor& postings, DocId doc_count, Visit visit) {
  uint64_t seen = 0;
  for (DocId from = 0; from < doc_count && postings.seek(from); from = postings.block_end()) {
    check_interrupts();
    const std::span<const DocId> docs = postings.docs();
    for (uint32_t i = 0; i < docs.size(); ++i) {
      check_stored(docs[i] < doc_count, "a posting is past the end of its segment");
      visit(docs[i], i);
    }
    seen += docs.size();
  }
  check_stored(seen == postings.doc_count(), "a term's docs are miscounted");
}

}  // namespace

PageDigests::PageDigests(uint32_t table_pages)
    : pages_per_digest_(table_pages / kMostDigests + 1),
      digests_(table_pages / pages_per_digest_ + 1) {}

void PageDigests::add(const Segment& segment, const std::function<bool(DocId)>& counts) {
  Tids tids(segment.doc_count());
  Tid previous;
  segment.directory().for_each([&](DocId doc, Tid tid) {
    check_stored(tid > previous, "a segment's TIDs are out of order");
    previous = tid;
    if (counts(doc)) tids[doc] = tid;
    add_fact(tids[doc], UINT64_MAX, 0);
  });
  for (size_t field = 0; field < segment.schema().size(); ++field) {
    if (segment.traits(static_cast<FieldId>(field)).has_integers()) {
      add_column(segment, static_cast<FieldId>(field), tids);
    } else {
      add_terms(segment, static_cast<FieldId>(field), tids);
    }
  }
}

std::optional<uint64_t> PageDigests::first_difference(const PageDigests& other) const {
  const auto at = std::mismatch(digests_.begin(), digests_.end(), other.digests_.begin()).first;
  if (at == digests_.end()) return std::nullopt;
  return static_cast<uint64_t>(at - digests_.begin()) * pages_per_digest_;
}

void PageDigests::add_column(const Segment& segment, FieldId field, const Tids& tids) {
  Column column = segment.column(field);
  for (DocId doc = 0; doc < tids.size(); ++doc) {
    if (doc % kWindowDocs == 0) check_interrupts();
    if (const auto value = column.get(doc)) add_fact(tids[doc], field, *value);
  }
}

void PageDigests::add_terms(const Segment& segment, FieldId field, const Tids& tids) {
  const TermField terms = segment.terms(field);
  std::optional<Column> ordinals;
  if (segment.traits(field).has_ordinals()) ordinals.emplace(segment.column(field));

  for (TermCursor term = terms.cursor(); term.next();) {
    const uint64_t subject = mix(field, std::hash<std::string_view>()(term.term()));
    BlockCursor postings(terms, term.entry());
    for_each_posting(postings, segment.doc_count(), [&](DocId doc, uint32_t index) {
      check_stored(!ordinals || ordinals->get(doc) == static_cast<int64_t>(term.id()),
                   "a keyword's column and postings disagree");
      add_fact(tids[doc], subject, digest_posting(postings, index, doc, terms.top().detail));
    });
  }
  if (const DocSetPtr nulls = terms.null_docs()) {
    for_each_window(*nulls, segment.doc_count(), [&](const Window& window) {
      window.for_each([&](DocId doc) { add_fact(tids[doc], field, 0); });
    });
  }
}

void PageDigests::add_fact(Tid tid, uint64_t subject, uint64_t fact) {
  if (tid == Tid()) return;
  const size_t at = std::min<size_t>(tid.block() / pages_per_digest_, digests_.size() - 1);
  digests_[at] += mix(mix(tid.value(), subject), fact);
}

}  // namespace winnow
