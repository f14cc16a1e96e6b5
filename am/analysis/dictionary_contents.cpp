#include "am/analysis/dictionary_contents.hpp"

#include <sys/stat.h>

#include <unordered_map>

#include "am/analysis/dictionary_names.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/pg/scratch_memory.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "catalog/pg_ts_dict.h"
#include "commands/defrem.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "tsearch/ts_public.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/syscache.h"
#include "utils/varlena.h"
}

namespace winnow {
namespace {

// The options that name a file, in the templates of PostgreSQL and its contrib, and its extension.
constexpr std::pair<const char*, const char*> kFileOptions[] = {
    {"afffile", "affix"}, {"dictfile", "dict"},  {"dictfile", "ths"},
    {"rules", "rules"},   {"stopwords", "stop"}, {"synonyms", "syn"}};
constexpr const char* kSubdictionaryOption = "dictionary";

uint64_t reloads = 0;

// The functions up to fingerprint_of() are plain C.
uint64_t mix(uint64_t hash, const void* bytes, size_t size) {
  return hash_combine64(hash, hash_bytes_extended(static_cast<const unsigned char*>(bytes),
                                                  static_cast<int>(size), 0));
}

uint64_t mix(uint64_t hash, const char* text) { return mix(hash, text, strlen(text)); }

// By name, since ALTER moves an option to the end.
List* options_of(Oid dictionary) {
  HeapTuple tuple = SearchSysCacheCopy1(TSDICTOID, ObjectIdGetDatum(dictionary));
  if (tuple == nullptr) return NIL;
  bool is_null = false;
  const Datum text = SysCacheGetAttr(TSDICTOID, tuple, Anum_pg_ts_dict_dictinitoption, &is_null);
  List* options = is_null ? NIL : deserialize_deflist(text);
  list_sort(options, [](const ListCell* a, const ListCell* b) {
    return strcmp(lfirst_node(DefElem, a)->defname, lfirst_node(DefElem, b)->defname);
  });
  return options;
}

// A thesaurus does use search_path. Where that finds nothing it cannot be loaded, but a session
// that only renames it must still know what it stands for.
Oid find_subdictionary(const char* name) {
  List* parts = textToQualifiedNameList(cstring_to_text(name));
  const Oid visible = list_length(parts) == 1 ? get_ts_dict_oid(parts, true) : InvalidOid;
  return OidIsValid(visible) ? visible : find_dictionary(name, true);
}

// Much quicker than the next, and changes whenever that does.
uint64_t mix_file_status(uint64_t hash, const char* path) {
  struct stat status = {};
  if (stat(path, &status) != 0) return hash;
  const int64_t fields[] = {static_cast<int64_t>(status.st_ino), status.st_size,
                            status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  return mix(hash, fields, sizeof fields);
}

uint64_t mix_file_contents(uint64_t hash, const char* path) {
  FILE* file = AllocateFile(path, PG_BINARY_R);
  if (file == nullptr && errno == ENOENT) return hash;
  char chunk[BLCKSZ];
  while (file != nullptr && feof(file) == 0 && ferror(file) == 0) {
    CHECK_FOR_INTERRUPTS();
    hash = mix(hash, chunk, fread(chunk, 1, sizeof chunk, file));
  }
  if (file == nullptr || ferror(file) != 0) {
    ereport(ERROR, errcode_for_file_access(), errmsg("could not read file \"%s\": %m", path));
  }
  FreeFile(file);
  return hash;
}

uint64_t hash_dictionary(Oid dictionary, uint64_t (*mix_file)(uint64_t, const char*)) {
  check_stack_depth();
  uint64_t hash = 0;
  ListCell* cell;
  foreach (cell, options_of(dictionary)) {
    const char* name = lfirst_node(DefElem, cell)->defname;
    const char* value = defGetString(lfirst_node(DefElem, cell));
    hash = mix(hash, name);
    if (strcmp(name, kSubdictionaryOption) == 0) {
      hash = hash_combine64(hash, hash_dictionary(find_subdictionary(value), mix_file));
      continue;
    }
    hash = mix(hash, value);
    for (const auto& [option, extension] : kFileOptions) {
      if (strcmp(name, option) != 0) continue;
      hash = mix_file(hash, get_tsearch_config_filename(value, extension));
    }
  }
  return hash;
}

uint64_t fingerprint_of(Oid dictionary) {
  struct Known {
    uint64_t status;
    uint64_t contents;
  };
  static std::unordered_map<Oid, Known> known = [] {
    pg_call([] {
      CacheRegisterSyscacheCallback(
          TSDICTOID, [](Datum, int, uint32) { ++reloads; }, 0);
    });
    return std::unordered_map<Oid, Known>();
  }();

  const uint64_t status = pg_call([&] { return hash_dictionary(dictionary, mix_file_status); });
  const auto found = known.find(dictionary);
  if (found != known.end() && found->second.status == status) return found->second.contents;
  const uint64_t contents = pg_call([&] {
    CallSyscacheCallbacks(TSDICTOID, 0);
    return hash_dictionary(dictionary, mix_file_contents);
  });
  known[dictionary] = {status, contents};
  return contents;
}

}  // namespace

uint64_t fingerprint_dictionaries(const AnalyzerSpec& spec, uint64_t seed) {
  for (const std::string& name : spec.dictionaries) {
    const ScratchMemory scratch;
    const char* encoded = utf8_to_cstring(name);
    const Oid dictionary = pg_call([&] { return find_dictionary(encoded, false); });
    seed = hash_combine64(seed, fingerprint_of(dictionary));
  }
  return seed;
}

uint64_t dictionary_reloads() { return reloads; }

Oid subdictionary_of(Oid dictionary) {
  ListCell* cell;
  foreach (cell, options_of(dictionary)) {
    DefElem* option = lfirst_node(DefElem, cell);
    if (strcmp(option->defname, kSubdictionaryOption) == 0) {
      return find_subdictionary(defGetString(option));
    }
  }
  return InvalidOid;
}

}  // namespace winnow
