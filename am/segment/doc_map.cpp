#include "am/segment/doc_map.hpp"

#include <queue>

namespace winnow {
namespace {

// Marks the kept docs with 0, for now.
DocMap::Renumbering select_docs(const Segment& segment, size_t input,
                                const MergeSelection& selected, size_t& kept) {
  DocMap::Renumbering renumbering;
  segment.directory().for_each([&](DocId doc, Tid tid) {
    if (segment.deleted() != nullptr && segment.deleted()->contains(doc)) return;
    if (!selected(input, doc, tid)) return;
    if (renumbering.ids.empty()) renumbering.begin = doc;
    renumbering.ids.resize(doc - renumbering.begin, kNoDoc);
    renumbering.ids.push_back(0);
    ++kept;
  });
  renumbering.ids.shrink_to_fit();
  return renumbering;
}

}  // namespace

DocMap::DocMap(std::span<const Segment* const> inputs, const MergeSelection& selected) {
  size_t kept = 0;
  std::vector<PageDirectory> directories;
  for (size_t input = 0; input < inputs.size(); ++input) {
    renumberings.push_back(select_docs(*inputs[input], input, selected, kept));
    directories.push_back(inputs[input]->directory());
  }
  if (kept > kMaxSegmentDocs) throw Error(Error::Kind::Internal, "a merge's output is too large");
  sources.reserve(kept);

  struct Head {
    bool operator<(const Head& other) const { return tid > other.tid; }
    Tid tid;
    Source source;
  };
  std::priority_queue<Head> heads;
  const auto push_from = [&](uint32_t input, DocId doc) {
    const Renumbering& renumbering = renumberings[input];
    while (doc < renumbering.end() && renumbering[doc] == kNoDoc) ++doc;
    if (doc < renumbering.end()) heads.push({directories[input].tid(doc), {input, doc}});
  };

  for (uint32_t input = 0; input < inputs.size(); ++input)
    push_from(input, renumberings[input].begin);
  while (!heads.empty()) {
    if (sources.size() % kWindowDocs == 0) check_interrupts();
    const Head head = heads.top();
    heads.pop();
    Renumbering& renumbering = renumberings[head.source.input];
    renumbering.ids[head.source.doc - renumbering.begin] = static_cast<DocId>(sources.size());
    sources.push_back(head.source);
    push_from(head.source.input, head.source.doc + 1);
    check_stored(heads.empty() || head.tid < heads.top().tid,
                 "a row is indexed twice, or out of order");
  }
}

}  // namespace winnow
