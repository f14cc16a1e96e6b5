#include "am/analysis/text_datum.hpp"

#include <algorithm>
#include <cstring>

#include "am/pg/versions.hpp"
#include "columnar/interrupts.hpp"
#include "text/analysis/utf8.hpp"

extern "C" {
#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "mb/pg_wchar.h"
}

namespace winnow {
namespace {

struct Conversion {
  int from;
  int to;
  Oid procedure;
  std::string_view replacement;  // for a character that `to` lacks
};

bool needs_conversion() {
  return GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII;
}

// Only built-in conversions are used, so that search_path cannot change what a text means.
Conversion find_conversion(int from, int to, std::string_view replacement) {
  const Oid procedure =
      pg_call([&] { return FindDefaultConversion(PG_CATALOG_NAMESPACE, from, to); });
  if (!OidIsValid(procedure)) {
    WINNOW_RAISE(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                 errmsg("pg_winnow cannot analyse text in encoding %s", GetDatabaseEncodingName()),
                 errhint("Use a database in UTF8, or in an encoding that converts to it."));
  }
  return {from, to, procedure, replacement};
}

const Conversion& conversion_to_utf8() {
  static const Conversion kConversion = find_conversion(GetDatabaseEncoding(), PG_UTF8, "\uFFFD");
  return kConversion;
}

const Conversion& conversion_from_utf8() {
  static const Conversion kConversion = find_conversion(PG_UTF8, GetDatabaseEncoding(), "?");
  return kConversion;
}

// False if a character had to be replaced.
bool convert(const Conversion& conversion, std::string_view text, std::string& out) {
  constexpr int kChunkBytes = 2048;
  char chunk[kChunkBytes * MAX_CONVERSION_GROWTH + 1];
  bool is_exact = true;
  out.clear();
  while (!text.empty()) {
    check_interrupts();
    size_t consumed = pg_call([&] {
      return pg_do_encoding_conversion_buf(
          conversion.procedure, conversion.from, conversion.to,
          reinterpret_cast<unsigned char*>(const_cast<char*>(text.data())),
          static_cast<int>(std::min<size_t>(text.size(), kChunkBytes)),
          reinterpret_cast<unsigned char*>(chunk), sizeof chunk, true);
    });
    if (consumed > 0) {
      out += chunk;
    } else {
      out += conversion.replacement;
      consumed = std::min<size_t>(pg_encoding_mblen(conversion.from, text.data()), text.size());
      is_exact = false;
    }
    text.remove_prefix(consumed);
  }
  return is_exact;
}

}  // namespace

void check_database_encoding() {
  if (needs_conversion()) conversion_to_utf8();
}

std::string_view to_utf8(std::string_view text, std::string& buffer) {
  if (!needs_conversion() || is_ascii(text)) return text;
  convert(conversion_to_utf8(), text, buffer);
  return buffer;
}

bool from_utf8(std::string_view utf8, std::string& out) {
  if (needs_conversion() && !is_ascii(utf8)) return convert(conversion_from_utf8(), utf8, out);
  out = utf8;
  return true;
}

// In SQL_ASCII they would apply the locale's idea of case to single bytes.
bool to_dictionary_word(std::string_view utf8, std::string& out) {
  return from_utf8(utf8, out) && (GetDatabaseEncoding() != PG_SQL_ASCII || is_ascii(utf8));
}

Datum utf8_to_datum(std::string_view utf8) {
  std::string text;
  from_utf8(utf8, text);
  return bytes_to_datum(text);
}

DatumBytes::DatumBytes(Datum value) {
  auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
  if (VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored)) {
    stored = pg_call([&] { return pg_detoast_datum_packed(stored); });
    detoasted_ = stored;
  }
  view_ = {VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

DatumBytes::~DatumBytes() {
  if (detoasted_ != nullptr && may_release_resources()) pfree(detoasted_);
}

Datum bytes_to_datum(std::string_view bytes) {
  void* value = pg_call([&] { return palloc(VARHDRSZ + bytes.size()); });
  SET_VARSIZE(value, VARHDRSZ + bytes.size());
  bytes.copy(VARDATA(value), bytes.size());
  return PointerGetDatum(value);
}

char* utf8_to_cstring(std::string_view utf8) {
  std::string text;
  from_utf8(utf8, text);
  return pg_call([&] { return pstrdup(text.c_str()); });
}

}  // namespace winnow
