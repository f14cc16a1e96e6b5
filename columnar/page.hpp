// The one interface through which portable code reads and writes stored bytes: a page at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace winnow {

using Bytes = std::span<const uint8_t>;

// Pages are numbered from 0 within the file (a segment, say) that they belong to.
enum class PageNo : uint32_t {};

// A page holds kPageBytes. They start 8-byte aligned and are followed by kPageSlack readable bytes
// of no meaning, so that a decoder may load a whole vector at the end of a unit.
inline constexpr size_t kPageBytes = 8128;
inline constexpr size_t kPageSlack = 32;

class Page;

class PageSource {
 public:
  PageSource() = default;
  PageSource(const PageSource&) = delete;
  PageSource& operator=(const PageSource&) = delete;
  virtual ~PageSource() = default;

  // Throws IndexCorrupted for a page that the file does not have.
  virtual Page read(PageNo number) = 0;

 private:
  friend class Page;
  virtual void release(uintptr_t token) noexcept = 0;
};

// Keeps a page's bytes in place until it is destroyed. It must not outlive its source.
class Page {
 public:
  Page() = default;
  Page(const uint8_t* data, PageSource* source, uintptr_t token)
      : data_(data), source_(source), token_(token) {}
  Page(Page&& other) noexcept { swap(other); }
  Page& operator=(Page&& other) noexcept {
    Page(std::move(other)).swap(*this);
    return *this;
  }
  ~Page() {
    if (source_ != nullptr) source_->release(token_);
  }

  const uint8_t* data() const { return data_; }
  Bytes bytes() const { return {data_, kPageBytes}; }
  explicit operator bool() const { return data_ != nullptr; }

 private:
  void swap(Page& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(source_, other.source_);
    std::swap(token_, other.token_);
  }

  const uint8_t* data_ = nullptr;
  PageSource* source_ = nullptr;
  uintptr_t token_ = 0;
};

class PageSink {
 public:
  PageSink() = default;
  PageSink(const PageSink&) = delete;
  PageSink& operator=(const PageSink&) = delete;
  virtual ~PageSink() = default;

  // Numbers are given out in order. Each page is then written exactly once, in any order.
  virtual PageNo allocate() = 0;

  // At most kPageBytes. The rest of the page reads as zeros.
  virtual void write(PageNo number, Bytes bytes) = 0;
};

// A file in memory.
class MemoryFile final : public PageSource, public PageSink {
 public:
  Page read(PageNo number) override;
  PageNo allocate() override;
  void write(PageNo number, Bytes bytes) override;

  size_t page_count() const { return pages_.size(); }

 private:
  using Storage = std::array<uint8_t, kPageBytes + kPageSlack>;

  void release(uintptr_t /*token*/) noexcept override {}

  std::vector<std::unique_ptr<Storage>> pages_;
};

}  // namespace winnow
