// Keeps a set within a limit on memory, by moving it to a file whenever it is full.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "columnar/byte_stream.hpp"
#include "columnar/interrupts.hpp"

namespace winnow {

// One file, as its two interfaces.
struct KeyFile {
  std::shared_ptr<PageSink> sink;
  std::shared_ptr<PageSource> source;
};

// The union of several sets, which may overlap. A Set lists its numbers and vectors in fields().
template <class Set>
class KeyBatches {
 public:
  KeyBatches(Set empty, std::function<KeyFile()> open_file)
      : empty_(std::move(empty)), current_(empty_), open_file_(std::move(open_file)) {}

  // The only batch, unless some are in the file.
  Set& current() { return current_; }
  const Set& current() const { return current_; }
  bool are_in_file() const { return !first_pages_.empty(); }

  // Writes the current batch and starts another.
  void spill() {
    if (!file_.sink) file_ = open_file_();
    Writer writer{*file_.sink};
    current_.fields(writer);
    first_pages_.push_back(*writer.first);
    current_ = Set(empty_);
  }

  // Reads those in the file, one at a time.
  template <class Visit>
  void for_each_in_file(Visit visit) const {
    Set batch = empty_;
    for (const PageNo first : first_pages_) {
      Reader reader{*file_.source, static_cast<uint32_t>(first)};
      batch.fields(reader);
      visit(std::as_const(batch));
    }
  }

  void close_file() { file_ = {}; }

 private:
  // Each number and each vector starts a page.
  struct Writer {
    void operator()(const auto&... fields) { (put(fields), ...); }
    void put(const auto& number) { write(&number, sizeof number); }
    template <class T>
    void put(const std::vector<T>& elements) {
      put(elements.size());
      write(elements.data(), elements.size() * sizeof(T));
    }
    void write(const void* data, size_t size) {
      for (size_t done = 0; done < size; done += kPageBytes) {
        check_interrupts();
        const PageNo page = file.allocate();
        if (!first) first = page;
        file.write(page,
                   {static_cast<const uint8_t*>(data) + done, std::min(kPageBytes, size - done)});
      }
    }

    PageSink& file;
    std::optional<PageNo> first;
  };

  struct Reader {
    void operator()(auto&... fields) { (get(fields), ...); }
    void get(auto& number) { read(&number, sizeof number); }
    template <class T>
    void get(std::vector<T>& elements) {
      size_t size = 0;
      get(size);
      elements.resize(size);
      read(elements.data(), size * sizeof(T));
    }
    void read(void* data, size_t size) {
      for (size_t done = 0; done < size; done += kPageBytes) {
        check_interrupts();
        const Page page = file.read(static_cast<PageNo>(next++));
        std::memcpy(static_cast<uint8_t*>(data) + done, page.data(),
                    std::min(kPageBytes, size - done));
      }
    }

    PageSource& file;
    uint32_t next;
  };

  Set empty_;
  Set current_;
  std::function<KeyFile()> open_file_;
  KeyFile file_;
  std::vector<PageNo> first_pages_;
};

}  // namespace winnow
