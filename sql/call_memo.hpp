// Keeps what a function prepared from its arguments, for as long as a call site repeats them.
#pragma once

#include "am/analysis/text_datum.hpp"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace winnow {

template <class Prepared>
class CallMemo {
 public:
  // `arguments` are of variable length. `prepare` returns a std::unique_ptr<Prepared>. Several are
  // kept, because `op ANY(array)` goes through all of its elements for each row.
  template <class Prepare>
  static Prepared& get(FunctionCallInfo fcinfo, std::initializer_list<Datum> arguments,
                       Prepare prepare) {
    void*& state = fcinfo->flinfo->fn_extra;
    if (state == nullptr) state = make_in_context<CallMemo>(fcinfo->flinfo->fn_mcxt);
    auto& memo = *static_cast<CallMemo*>(state);
    if (Prepared* found = memo.find(arguments)) return *found;

    memo.make_room();
    Entry entry{.prepared = prepare()};
    for (const Datum argument : arguments)
      entry.arguments.emplace_back(DatumBytes(argument).view());
    return *memo.entries_.emplace_back(std::move(entry)).prepared;
  }

 private:
  static constexpr size_t kMaxEntries = 8;
  static constexpr size_t kMaxArgumentBytes = 64 << 10;  // of all but the newest

  struct Entry {
    std::vector<std::string> arguments;
    std::unique_ptr<Prepared> prepared;
  };

  // An entry goes at random. Any fixed choice has a cycle of calls that misses every time.
  void make_room() {
    while (entries_.size() == kMaxEntries || argument_bytes() > kMaxArgumentBytes) {
      entries_.erase(entries_.begin() + static_cast<ptrdiff_t>(random_() % entries_.size()));
    }
  }

  size_t argument_bytes() const {
    size_t bytes = 0;
    for (const Entry& entry : entries_) {
      for (const std::string& argument : entry.arguments) bytes += argument.size();
    }
    return bytes;
  }

  Prepared* find(std::initializer_list<Datum> arguments) const {
    const auto is_same = [](Datum argument, const std::string& kept) {
      return DatumBytes(argument).view() == kept;
    };
    for (const Entry& entry : entries_) {
      if (std::equal(arguments.begin(), arguments.end(), entry.arguments.begin(), is_same)) {
        return entry.prepared.get();
      }
    }
    return nullptr;
  }

  std::vector<Entry> entries_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): any sequence will do
};

}  // namespace winnow
