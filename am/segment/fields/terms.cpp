#include "am/segment/fields/terms.hpp"

#include <algorithm>
#include <deque>

#include "text/index/block_cursor.hpp"

namespace winnow {
namespace {

// One input's terms, and the kept postings of the current one under their new numbers.
class TermStream {
 public:
  TermStream(TermField field, const DocMap::Renumbering& renumbering)
      : field_(field), renumbering_(renumbering), terms_(field.cursor()) {}

  bool next_term() { return terms_.next(); }
  std::string_view term() const { return terms_.term(); }

  void open_postings() {
    cursor_.emplace(field_, terms_.entry());
    open_block(renumbering_.begin);
    skip_dropped();
  }

  // kNoDoc at the end.
  DocId doc() const { return doc_; }

  void move_posting_to(PostingWriter& writer) {
    const PostingDetail detail = field_.top().detail;
    writer.add(doc_, detail != PostingDetail::Docs ? cursor_->frequency(index_) : 1,
               detail == PostingDetail::Positions ? cursor_->positions(index_).data() : nullptr);
    ++index_;
    skip_dropped();
  }

 private:
  // The new numbers lie scattered in memory, so a block's are fetched together.
  void open_block(DocId from) {
    index_ = size_ = 0;
    if (from >= renumbering_.end() || !cursor_->seek(from)) return;
    const std::span<const DocId> docs = cursor_->docs();
    std::transform(docs.begin(), docs.end(), new_docs_.begin(),
                   [this](DocId doc) { return renumbering_[doc]; });
    size_ = static_cast<uint32_t>(docs.size());
  }

  void skip_dropped() {
    for (; size_ > 0; open_block(cursor_->block_end())) {
      for (; index_ < size_; ++index_) {
        doc_ = new_docs_[index_];
        if (doc_ != kNoDoc) return;
      }
      check_interrupts();
    }
    doc_ = kNoDoc;
  }

  TermField field_;
  const DocMap::Renumbering& renumbering_;
  TermCursor terms_;
  std::optional<BlockCursor> cursor_;
  std::array<DocId, kBlockDocs> new_docs_;  // of the cursor's block
  uint32_t size_ = 0;
  uint32_t index_ = 0;
  DocId doc_ = kNoDoc;
};

// Where `term_ids` is not empty, it learns the term of each doc.
void merge_postings(std::span<TermStream* const> streams, TermFieldWriter& writer,
                    std::span<uint32_t> term_ids) {
  for (TermStream* stream : streams) stream->open_postings();
  while (true) {
    // Inputs interleave in long runs, if at all.
    TermStream* first = streams[0];
    DocId run_end = kNoDoc;
    for (TermStream* stream : streams.subspan(1)) {
      run_end = std::min(run_end, std::max(stream->doc(), first->doc()));
      if (stream->doc() < first->doc()) first = stream;
    }
    if (first->doc() == kNoDoc) return;
    do {
      if (!term_ids.empty()) term_ids[first->doc()] = static_cast<uint32_t>(writer.next_term_id());
      first->move_posting_to(writer.postings());
    } while (first->doc() < run_end);
  }
}

void merge_dictionaries(const FieldMerge& from, TermFieldWriter& writer,
                        std::span<uint32_t> term_ids) {
  const auto& [inputs, map, field] = from;
  std::deque<TermStream> streams;
  std::vector<TermStream*> heap;
  std::vector<TermStream*> on_term;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (map.renumberings[i].ids.empty()) continue;
    on_term.push_back(&streams.emplace_back(inputs[i]->terms(field), map.renumberings[i]));
  }

  const auto is_later = [](const TermStream* a, const TermStream* b) {
    return a->term() > b->term();
  };
  for (std::optional<std::string> term;;) {
    for (TermStream* stream : on_term) {
      if (!stream->next_term()) continue;
      check_stored(!term || stream->term() > *term, "a dictionary's terms are out of order");
      heap.push_back(stream);
      std::push_heap(heap.begin(), heap.end(), is_later);
    }
    if (heap.empty()) return;

    term = heap.front()->term();
    for (on_term.clear(); !heap.empty() && heap.front()->term() == *term; heap.pop_back()) {
      std::pop_heap(heap.begin(), heap.end(), is_later);
      on_term.push_back(heap.back());
    }
    merge_postings(on_term, writer, term_ids);
    writer.finish_term(*term);
  }
}

}  // namespace

void TermsBuilder::add(RowReader& row) {
  const bool has_value = row.open_value();
  RowReader terms = row;  // a copy stays in registers
  uint32_t entry = UINT32_MAX;
  for (RowReader::Term term; has_value && terms.next_term(term); entry += term.step) {
    terms_.add_token(term.text, step_to(entry + term.step, entry),
                     terms.remaining() >= TermTable::kPaddingBytes);
  }
  row = terms;
  terms_.finish_row(!has_value, row.uncounted());
}

std::unique_ptr<FieldTop> read_terms(ByteReader& in, FieldSpec spec, DocId doc_count) {
  auto top = std::make_unique<FieldTop>();
  top->terms = TermFieldTop::read(in, posting_detail(spec), doc_count);
  return top;
}

std::unique_ptr<FieldBuilder> build_terms(FieldSpec spec) {
  return std::make_unique<TermsBuilder>(posting_detail(spec));
}

TermFieldTop merge_terms(const FieldMerge& from, SegmentStreams& streams, Bytes norms,
                         std::span<uint32_t> term_ids) {
  TermFieldWriter writer(streams, posting_detail(from.spec()), from.doc_count(), norms);
  merge_dictionaries(from, writer, term_ids);
  for_each_source(
      from.inputs, from.map,
      [&](const Segment& input) { return input.terms(from.field).null_docs(); },
      [&](DocId doc, const DocSetPtr& nulls, DocId source) {
        if (nulls && nulls->contains(source)) writer.add_null(doc);
      });
  return writer.finish();
}

}  // namespace winnow
