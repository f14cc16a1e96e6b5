#include "am/analysis/snowball.hpp"

#include "am/analysis/text_datum.hpp"

#include <algorithm>
#include <map>

#include "columnar/error.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/word_forms.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_ts_dict.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/fd.h"
#include "tsearch/ts_public.h"
#include "utils/memutils.h"
}

namespace winnow {
namespace {

// The stemmer is called directly, so that no ALTER TEXT SEARCH DICTIONARY can change an index's
// meaning. The built-in dictionaries only tell which languages there are.
constexpr const char* kLibrary = "$libdir/dict_snowball";
constexpr std::string_view kDictionarySuffix = "_stem";

// Plain C. A List of C strings.
List* builtin_dictionary_names() {
  List* names = NIL;
  Relation catalog = table_open(TSDictionaryRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
  while (HeapTuple tuple = systable_getnext(scan)) {
    const auto* dictionary = reinterpret_cast<Form_pg_ts_dict>(GETSTRUCT(tuple));
    if (dictionary->oid < FirstNormalObjectId) {
      names = lappend(names, pstrdup(NameStr(dictionary->dictname)));
    }
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return names;
}

void check_language(const std::string& language) {
  const List* names = pg_call(builtin_dictionary_names);
  std::string hint = "Valid values are none";
  for (int i = 0; i < list_length(names); ++i) {
    std::string_view name = static_cast<const char*>(list_nth(names, i));
    if (!name.ends_with(kDictionarySuffix)) continue;
    name.remove_suffix(kDictionarySuffix.size());
    if (name == language) return;
    hint.append(", ").append(name);
  }
  for (const std::string_view name : unstemmed_languages()) hint.append(", ").append(name);
  throw Error(Error::Kind::InvalidParameter,
              "invalid value for option \"language\": " + excerpt(language), hint + ".");
}

// These stemmers write letters that the word did not have into many stems. In a database that
// cannot hold them they would be of little use.
void check_alphabet(const std::string& language) {
  constexpr std::pair<std::string_view, std::string_view> kLettersWritten[] = {
      {"estonian", "äõöü"},
      {"romanian", PG_MAJORVERSION_NUM >= 18 ? "șț" : ""},
      {"serbian", "ćčđšž"},
      {"turkish", "ıü"},
      {"yiddish", "\u05F0\u05F1\u05F2"}};
  std::string converted;
  for (const auto& [name, letters] : kLettersWritten) {
    if (name != language || from_utf8(letters, converted)) continue;
    throw Error(Error::Kind::Unsupported,
                "encoding " + std::string(GetDatabaseEncodingName()) +
                    " lacks letters of language " + excerpt(language),
                "Use a database in UTF8.");
  }
}

// One language's stemmer. PostgreSQL has no way to free one, so each is made once and kept.
struct Snowball {
  Datum state;
  PGFunction lexize;
  MemoryContext scratch;
};

// Plain C.
Snowball load_snowball(const char* language) {
  const auto function = [](const char* name) {
    return reinterpret_cast<PGFunction>(load_external_function(kLibrary, name, true, nullptr));
  };
  MemoryContext memory =
      AllocSetContextCreate(CurrentMemoryContext, "winnow stemmer", ALLOCSET_SMALL_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(memory);
  List* options = lappend(
      NIL,
      makeDefElem(pstrdup("language"), reinterpret_cast<Node*>(makeString(pstrdup(language))), -1));
  const Snowball snowball = {
      DirectFunctionCall1(function("dsnowball_init"), PointerGetDatum(options)),
      function("dsnowball_lexize"),
      AllocSetContextCreate(memory, "winnow stemmer scratch", ALLOCSET_DEFAULT_SIZES)};
  MemoryContextSwitchTo(caller);
  MemoryContextSetParent(memory, TopMemoryContext);
  return snowball;
}

class SnowballStemmer final : public Stemmer {
 public:
  explicit SnowballStemmer(Snowball snowball) : snowball_(snowball) {}

  void stem(std::string& word) override {
    if (!to_dictionary_word(word, buffer_)) return;
    const char* stem = pg_call([this] { return lexize(); });
    if (stem != nullptr) word = to_utf8(stem, buffer_);
  }

 private:
  // Plain C. Null if the stem has a letter that the server's encoding lacks, as when Portuguese
  // turns "a~" into "ã" in LATIN2. No row's text may make a search raise, and PostgreSQL can report
  // this in no other way. The error is safe to dismiss, since a conversion holds nothing but
  // memory.
  const char* lexize() {
    MemoryContextReset(snowball_.scratch);
    MemoryContext caller = MemoryContextSwitchTo(snowball_.scratch);
    const uint32 interrupt_holds = InterruptHoldoffCount;
    const uint32 cancel_holds = QueryCancelHoldoffCount;
    const char* volatile stem = nullptr;
    PG_TRY();
    {
      const Datum lexemes = DirectFunctionCall4(
          snowball_.lexize, snowball_.state, PointerGetDatum(buffer_.data()),
          Int32GetDatum(static_cast<int32>(buffer_.size())), PointerGetDatum(nullptr));
      stem = reinterpret_cast<TSLexeme*>(DatumGetPointer(lexemes))->lexeme;
    }
    PG_CATCH();
    {
      MemoryContextSwitchTo(caller);
      if (geterrcode() != ERRCODE_UNTRANSLATABLE_CHARACTER &&
          geterrcode() != ERRCODE_CHARACTER_NOT_IN_REPERTOIRE) {
        PG_RE_THROW();
      }
      FlushErrorState();
      InterruptHoldoffCount = interrupt_holds;
      QueryCancelHoldoffCount = cancel_holds;
    }
    PG_END_TRY();
    MemoryContextSwitchTo(caller);
    return stem;
  }

  Snowball snowball_;
  std::string buffer_;
};

// Plain C. The files are in UTF-8 whatever the database's encoding. A List of C strings.
List* read_stopword_lines(const char* language) {
  const char* path = get_tsearch_config_filename(language, "stop");
  FILE* file = AllocateFile(path, "r");
  if (file == nullptr && errno == ENOENT) return NIL;
  if (file == nullptr) {
    ereport(ERROR, errcode_for_file_access(),
            errmsg("could not open stop-word file \"%s\": %m", path));
  }
  List* lines = NIL;
  char line[1024];
  while (fgets(line, sizeof line, file) != nullptr) lines = lappend(lines, pstrdup(line));
  FreeFile(file);
  return lines;
}

}  // namespace

std::unique_ptr<Stemmer> make_snowball_stemmer(const std::string& language) {
  if (std::ranges::count(unstemmed_languages(), language) != 0) return nullptr;
  static std::map<std::string, Snowball> loaded;
  if (!loaded.contains(language)) {
    check_language(language);
    check_alphabet(language);
    loaded.emplace(language, pg_call([&] { return load_snowball(language.c_str()); }));
  }
  return std::make_unique<SnowballStemmer>(loaded.at(language));
}

std::vector<std::string> read_stopwords(const std::string& language) {
  const List* lines = pg_call([&] { return read_stopword_lines(language.c_str()); });
  std::vector<std::string> words;
  for (int i = 0; i < list_length(lines); ++i) {
    const std::string_view word = trim(static_cast<const char*>(list_nth(lines, i)));
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

}  // namespace winnow
