// Which input docs a merge keeps, and the numbers that they get.
#pragma once

#include <span>
#include <vector>

#include "am/segment/merger.hpp"

namespace winnow {

struct DocMap {
  struct Source {
    uint32_t input;
    DocId doc;
  };

  // The new numbers of an input's docs in [begin, begin + ids.size()). It keeps none outside.
  struct Renumbering {
    DocId end() const { return begin + static_cast<DocId>(ids.size()); }
    DocId operator[](DocId doc) const {
      return doc - begin < ids.size() ? ids[doc - begin] : kNoDoc;
    }

    DocId begin = 0;
    std::vector<DocId> ids;  // kNoDoc for a dropped doc
  };

  DocMap(std::span<const Segment* const> inputs, const MergeSelection& selected);

  std::vector<Source> sources;  // by new number, which is TID order
  std::vector<Renumbering> renumberings;
};

// Opens a reader on each input, and calls visit(new doc, reader, old doc) in the new order.
template <class Open, class Visit>
void for_each_source(std::span<const Segment* const> inputs, const DocMap& map, Open open,
                     Visit visit) {
  std::vector<decltype(open(*inputs[0]))> readers;
  for (const Segment* input : inputs) readers.push_back(open(*input));
  for (DocId doc = 0; doc < map.sources.size(); ++doc) {
    if (doc % kWindowDocs == 0) check_interrupts();
    visit(doc, readers[map.sources[doc].input], map.sources[doc].doc);
  }
}

}  // namespace winnow
