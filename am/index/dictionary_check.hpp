// Keeps an index from answering with words that its dictionaries no longer give.
//
// The metapage has a fingerprint of the dictionaries that analysed the rows. While they differ from
// it, searches of their columns are refused. Writes go on, but then the rows are of both kinds, and
// not even the old dictionaries will do until the index is rebuilt.
#pragma once

#include "am/pg/boundary.hpp"
#include "am/segment/filter.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// Notes that today's dictionaries analyse rows for the index.
void record_dictionaries(Relation index);

// The same for each row of a statement, between analysing and storing it.
class DictionaryRecorder {
 public:
  void record(Relation index);

 private:
  uint64_t reloads_ = UINT64_MAX;
};

// These raise if the dictionaries have changed: the second only if the filter searches a column
// that has any.
void check_dictionaries(Relation index);
void check_dictionaries(Relation index, const Filter& filter);

}  // namespace winnow
