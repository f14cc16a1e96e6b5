// Checks the whole DocSet contract against a plain list of members.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "columnar/doc_set.hpp"

namespace winnow {

inline void expect_members(const DocSetPtr& set, const std::vector<bool>& expected,
                           std::mt19937_64& random) {
  const auto doc_count = static_cast<DocId>(expected.size());
  std::vector<bool> found(doc_count);
  if (set != nullptr) {
    for_each_window(*set, doc_count, [&](const Window& window) {
      window.for_each([&](DocId doc) { found.at(doc) = true; });
    });
  }
  ASSERT_TRUE(found == expected);
  if (set == nullptr) return;
  ASSERT_EQ(set->count(doc_count), std::count(expected.begin(), expected.end(), true));

  for (int round = 0; round < 20; ++round) {
    const auto from = static_cast<DocId>(random() % doc_count);
    ASSERT_EQ(set->contains(from), expected[from]) << from;

    const DocId next = set->next_candidate(from);
    ASSERT_GE(next, from);
    for (DocId doc = from; doc < std::min(next, doc_count); ++doc) ASSERT_FALSE(expected[doc]);

    Window window;
    window.clear(window_start(from));
    const uint32_t docs = std::min(doc_count - window.start, kWindowDocs);
    for (int i = 0; i < round * round; ++i) window.set(window.start + random() % docs);
    Window wanted = window;
    window.for_each([&](DocId doc) {
      if (!expected[doc]) wanted.reset(doc);
    });
    set->restrict(window);
    ASSERT_EQ(window.words, wanted.words);

    DocList list;
    std::vector<DocId> members;
    for (DocId doc = from; doc < doc_count && list.size < DocList::kCapacity;
         doc += 1 + random() % (1 + round * round)) {
      list.ids[list.size++] = doc;
      if (expected[doc]) members.push_back(doc);
    }
    list.intersect(*set);
    ASSERT_TRUE(std::ranges::equal(list.docs(), members));

    if (!set->is_sparse()) continue;
    const DocId end = from + 1 + random() % (doc_count - from);
    const DocId reached = set->list(from, end, list);
    ASSERT_TRUE(from < reached && reached <= end);
    members.clear();
    for (DocId doc = from; doc < reached; ++doc) {
      if (expected[doc]) members.push_back(doc);
    }
    ASSERT_TRUE(std::ranges::equal(list.docs(), members));
  }
}

}  // namespace winnow
