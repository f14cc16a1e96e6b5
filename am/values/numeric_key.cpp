// A key is a class byte and, for a finite number other than zero, big-endian 16-bit words: the
// weight of the first base-10000 digit, then the digits. A negative number's words are complemented
// and closed by the highest word, so that -1.5 sorts before -1.
//
// PostgreSQL keeps a numeric's layout private, so both directions go through its wire format.
#include "am/values/numeric_key.hpp"

#include <algorithm>

#include "am/values/datum.hpp"
#include "columnar/error.hpp"

extern "C" {
#include "lib/stringinfo.h"
#include "utils/fmgrprotos.h"
}

namespace winnow {
namespace {

enum class NumberClass : char { MinusInfinity = 1, Negative, Zero, Positive, Infinity, NotANumber };

// The wire format: these four words, then the digits, without leading or trailing zeros.
constexpr size_t kWeightWord = 1;
constexpr size_t kSignWord = 2;
constexpr size_t kHeaderWords = 4;

constexpr uint16_t kSignPositive = 0x0000;
constexpr uint16_t kSignNegative = 0x4000;
constexpr uint16_t kSignNotANumber = 0xC000;
constexpr uint16_t kSignInfinity = 0xD000;
constexpr uint16_t kSignMinusInfinity = 0xF000;

constexpr uint16_t kWeightBias = 0x8000;
constexpr uint16_t kAllOnes = 0xFFFF;

uint16_t word_at(std::string_view bytes, size_t index) {
  return static_cast<uint16_t>(static_cast<uint8_t>(bytes[2 * index]) << 8 |
                               static_cast<uint8_t>(bytes[2 * index + 1]));
}

void append_word(std::string& out, unsigned word) {
  out.push_back(static_cast<char>(word >> 8));
  out.push_back(static_cast<char>(word));
}

NumberClass class_of(std::string_view wire) {
  switch (word_at(wire, kSignWord)) {
    case kSignNotANumber:
      return NumberClass::NotANumber;
    case kSignInfinity:
      return NumberClass::Infinity;
    case kSignMinusInfinity:
      return NumberClass::MinusInfinity;
    case kSignNegative:
      return NumberClass::Negative;
    default:
      return wire.size() == 2 * kHeaderWords ? NumberClass::Zero : NumberClass::Positive;
  }
}

std::string digitless_wire(uint16_t sign) {
  std::string wire;
  for (const uint16_t word : {uint16_t{0}, uint16_t{0}, sign, uint16_t{0}}) append_word(wire, word);
  return wire;
}

std::string finite_wire(std::string_view words, bool negative) {
  const size_t overhead = negative ? 2 : 1;
  check_stored(words.size() / 2 > overhead, "a numeric has no digits");
  const auto digit_count = static_cast<int>(words.size() / 2 - overhead);
  const uint16_t flip = negative ? kAllOnes : 0;
  const auto digit = [&](int i) { return (word_at(words, 1 + i) ^ flip) - 1; };

  const auto weight = static_cast<int16_t>(word_at(words, 0) ^ flip ^ kWeightBias);
  int scale = 4 * (digit_count - 1 - weight);
  for (int last = digit(digit_count - 1); last != 0 && last % 10 == 0; last /= 10) --scale;

  std::string wire;
  append_word(wire, digit_count);
  append_word(wire, static_cast<uint16_t>(weight));
  append_word(wire, negative ? kSignNegative : kSignPositive);
  append_word(wire, std::max(scale, 0));
  for (int i = 0; i < digit_count; ++i) append_word(wire, digit(i));
  return wire;
}

std::string wire_of(std::string_view key) {
  check_stored(!key.empty(), "a numeric is empty");
  switch (static_cast<NumberClass>(key[0])) {
    case NumberClass::MinusInfinity:
      return digitless_wire(kSignMinusInfinity);
    case NumberClass::Negative:
      return finite_wire(key.substr(1), true);
    case NumberClass::Zero:
      return digitless_wire(kSignPositive);
    case NumberClass::Positive:
      return finite_wire(key.substr(1), false);
    case NumberClass::Infinity:
      return digitless_wire(kSignInfinity);
    case NumberClass::NotANumber:
      return digitless_wire(kSignNotANumber);
  }
  throw_corrupted("a numeric has an unknown sign");
}

void append_key(std::string_view wire, std::string& out) {
  const NumberClass number_class = class_of(wire);
  out.push_back(static_cast<char>(number_class));
  if (number_class != NumberClass::Negative && number_class != NumberClass::Positive) return;

  const uint16_t flip = number_class == NumberClass::Negative ? kAllOnes : 0;
  append_word(out, word_at(wire, kWeightWord) ^ kWeightBias ^ flip);
  // Digits count from 1, so that none is complemented into the closing word.
  for (size_t i = kHeaderWords; i < wire.size() / 2; ++i) {
    append_word(out, (word_at(wire, i) + 1U) ^ flip);
  }
  if (number_class == NumberClass::Negative) append_word(out, kAllOnes);
}

}  // namespace

void append_numeric_key(Datum numeric, std::string& out) {
  const Datum wire = pg_call([&] { return DirectFunctionCall1(numeric_send, numeric); });
  append_key(text_bytes(wire), out);
  // It takes a kilobyte, and one jsonb value may have millions of numbers.
  pg_call([&] { pfree(DatumGetPointer(wire)); });
}

Datum numeric_from_key(std::string_view key, int32 typmod) {
  std::string wire = wire_of(key);
  const auto length = static_cast<int>(wire.size());
  StringInfoData message{.data = wire.data(), .len = length, .maxlen = length + 1, .cursor = 0};
  return pg_call([&] {
    return DirectFunctionCall3(numeric_recv, PointerGetDatum(&message),
                               ObjectIdGetDatum(InvalidOid), Int32GetDatum(typmod));
  });
}

}  // namespace winnow
