// Sets of words and phrases that mean the same, before any analyzer has seen them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/query/expression.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {

class SynonymList {
 public:
  void add(std::vector<std::string> equals);

  // The query, along with the sets that some analyzer might find among its words. Which of them
  // apply is settled when the query meets its columns.
  Expression attach_to(Expression query) const;

 private:
  std::vector<std::vector<std::string>> sets_;
  QueryMemory memory_;
};

}  // namespace winnow
