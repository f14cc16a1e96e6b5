// The exception that code without PostgreSQL throws. The boundary gives each kind its SQLSTATE.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace winnow {

class Error : public std::runtime_error {
 public:
  enum class Kind {
    InvalidParameter,  // 22023
    InvalidText,       // 22P02
    InvalidRegex,      // 2201B
    LimitExceeded,     // 54000
    Unsupported,       // 0A000
    IndexCorrupted,    // XX002
    Internal,          // XX000
  };

  Error(Kind kind, const std::string& message, std::string hint = {})
      : std::runtime_error(message), kind_(kind), hint_(std::move(hint)) {}

  Kind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }

 private:
  Kind kind_;
  std::string hint_;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_corrupted(const char* what) {
  throw Error(Error::Kind::IndexCorrupted, std::string("winnow index is corrupted: ") + what,
              "Please REINDEX it.");
}

// A reader checks stored bytes with this before it trusts them.
inline void check_stored(bool valid, const char* what) {
  if (!valid) [[unlikely]] {
    throw_corrupted(what);
  }
}

}  // namespace winnow
