#include "columnar/page.hpp"

#include <algorithm>

#include "columnar/error.hpp"

namespace winnow {

Page MemoryFile::read(PageNo number) {
  const auto index = static_cast<size_t>(number);
  check_stored(index < pages_.size(), "a page number is past the end of its segment");
  return {pages_[index]->data(), nullptr, 0};
}

PageNo MemoryFile::allocate() {
  pages_.push_back(std::make_unique<Storage>());
  return static_cast<PageNo>(pages_.size() - 1);
}

void MemoryFile::write(PageNo number, Bytes bytes) {
  std::copy(bytes.begin(), bytes.end(), pages_.at(static_cast<size_t>(number))->begin());
}

}  // namespace winnow
