#include "text/index/term_field.hpp"

#include <algorithm>

#include "text/index/block_cursor.hpp"

namespace winnow {
namespace {

class PostingDocs final : public DocSet {
 public:
  PostingDocs(TermField field, const TermEntry& entry, PostingDetail detail)
      : cursor_(field, entry, detail) {}

  void restrict(Window& window) override { cursor_.restrict(window); }
  bool contains(DocId doc) override { return cursor_.contains(doc); }
  void mark_members(std::span<const DocId> docs, bool* flags) override {
    cursor_.mark_members(docs, flags);
  }
  bool is_sparse() const override { return !cursor_.has_bitmap(); }
  DocId list(DocId begin, DocId end, DocList& out) override {
    return cursor_.list(begin, end, DocList::kCapacity, out);
  }
  DocId next_candidate(DocId from) override { return cursor_.next_candidate(from); }
  uint64_t cost() const override { return cursor_.doc_count(); }

 private:
  BlockCursor cursor_;
};

}  // namespace

void TermFieldTop::write(ByteWriter& out) const {
  dictionary.write(out);
  out.put_varint(nulls.doc_count);
  out.put_string(text_of(nulls.locator()));
  if (detail == PostingDetail::Docs) return;
  norms.write(out);
  out.put_varint(docs_with_tokens);
  out.put_varint(tokens);
}

TermFieldTop TermFieldTop::read(ByteReader& in, PostingDetail detail, DocId doc_count) {
  TermFieldTop top{detail, doc_count, DictionaryTop::read(in)};
  top.nulls.doc_count = in.get_varint32();
  const std::string_view locator = in.get_string();
  check_stored(locator.size() <= TermEntry::kMaxLocatorBytes && top.nulls.doc_count <= doc_count,
               "a field's NULLs are malformed");
  top.nulls.locator_size = static_cast<uint8_t>(locator.size());
  std::copy(locator.begin(), locator.end(), top.nulls.locator_bytes.begin());
  if (detail == PostingDetail::Docs) return top;

  top.norms = PagedArray::read(in);
  top.docs_with_tokens = in.get_varint();
  top.tokens = in.get_varint();
  check_stored(top.docs_with_tokens <= std::min<uint64_t>(doc_count, top.tokens),
               "a field's statistics are impossible");
  return top;
}

std::optional<TermEntry> TermField::find(std::string_view term) const {
  TermCursor terms = cursor();
  if (!terms.seek(term) || terms.term() != term) return std::nullopt;
  return terms.entry();
}

uint32_t TermField::doc_count_of(std::string_view term) const {
  const std::optional<TermEntry> entry = find(term);
  return entry ? entry->doc_count : 0;
}

DocSetPtr TermField::docs(const TermEntry& entry) const {
  return std::make_unique<PostingDocs>(*this, entry, top_->detail);
}

DocSetPtr TermField::null_docs() const {
  if (top_->nulls.doc_count == 0) return nullptr;
  return std::make_unique<PostingDocs>(*this, top_->nulls, PostingDetail::Docs);
}

}  // namespace winnow
