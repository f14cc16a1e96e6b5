// A condition on a segment's docs, in terms of stored values.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "am/segment/segment.hpp"
#include "columnar/doc_set.hpp"
#include "text/query/query.hpp"

namespace winnow {

class KeySet;

// The logic has two values: a leaf is false for a NULL, and Not is the plain complement. SQL's
// third value is for whoever builds the tree.
struct Filter {
  enum class Kind : uint8_t {
    All,
    None,
    And,         // of `children`
    Or,          // of `children`
    Not,         // of its one child
    IsNull,      // any field
    InRanges,    // Integer: in one of `ranges`, which are sorted and disjoint
    HasTerm,     // Keyword, KeywordSet: has one of `terms`
    HasPrefix,   // Keyword, KeywordSet: has a term that starts with one, and only one, of `terms`
    TermRange,   // Keyword, KeywordSet: has a term in [terms[0], terms[1]), or from terms[0] on
    TermsWhere,  // Keyword, KeywordSet: has a term that `accepts`, asked once for each in a segment
    HasKey,      // Integer, Keyword: has a value in `keys`
    Matches,     // `query`, whose leaves name Text fields by FieldId; `field` is not used
  };

  Kind kind = Kind::All;
  FieldId field = 0;
  bool reads_rows = false;  // see settle_by_rows()
  std::vector<Filter> children;
  std::vector<IntegerRange> ranges;
  std::vector<std::string> terms;
  std::function<bool(std::string_view)> accepts;
  std::shared_ptr<KeySet> keys;
  std::shared_ptr<const Query> query;
};

// A Matches, which accounts for the query's memory. Throws if there is too little.
Filter matches_query(Query query);

// False if the filter has a phrase on a field without positions. Its doc sets are then too large,
// under Not too, and each row needs a recheck.
bool is_exact(const Filter& filter, const Schema& schema);
bool is_exact(const Query& query, const Schema& schema);

// Makes it exact. Where only a doc's text can tell, its sets read the row, which counts as empty
// if the search does not see it.
void settle_by_rows(Filter& filter);

// The docs that pass and are not deleted. The filter must outlive the set. Null where a look at the
// dictionaries and the columns' bounds shows that there are none, so the segment is skipped.
DocSetPtr matching_docs(const Segment& segment, const Filter& filter);

// The same, for the docs that pass all of several filters.
DocSetPtr matching_docs(const Segment& segment, std::span<const Filter* const> filters);

// How many docs matching_docs() has, if that is stored.
std::optional<uint64_t> stored_count(const Segment& segment, const Filter& filter);

// The same, by counting them if it is not.
uint64_t count_matching_docs(const Segment& segment, const Filter& filter);

// A guess at the same, from dictionaries and zone maps alone.
double estimate_matching_docs(const Segment& segment, const Filter& filter);

// That guess as a share of the docs.
double estimate_share(const Segment& segment, const Filter& filter);

}  // namespace winnow
