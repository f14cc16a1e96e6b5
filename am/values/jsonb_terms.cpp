// A value has a term for each scalar and container in it: the path from the root, then the scalar
// or a bracket. A path spells out keys but not array positions, which containment ignores. So the
// terms cannot tell whether two parts of a pattern were found in the same element of an array.
//
// A scalar at the root has the term of an array's element but not the array's own, since an array
// contains the scalar and not the other way round.
#include "am/values/jsonb_terms.hpp"

#include "am/pg/versions.hpp"
#include "am/values/numeric_key.hpp"
#include "columnar/interrupts.hpp"

extern "C" {
#include "common/hashfn.h"
#include "utils/jsonb.h"
}

namespace winnow {
namespace {

// A longer path or term is replaced by its hash, or a long key above many scalars would be stored
// with each of them.
constexpr size_t kMaxSpelledBytes = 256;

constexpr char kHashed = '#';
constexpr char kTopLevelKey = '?';
constexpr char kKey = '.';
constexpr char kElement = '*';
constexpr char kObject = '{';
constexpr char kArray = '[';

void shorten(std::string& path) {
  if (path.size() <= kMaxSpelledBytes) return;
  uint64 hash = hash_bytes_extended(reinterpret_cast<const unsigned char*>(path.data()),
                                    static_cast<int>(path.size()), 0);
  path.assign(1, kHashed);
  for (size_t i = 0; i < sizeof hash; ++i, hash >>= 8) path.push_back(static_cast<char>(hash));
}

std::string_view string_of(const JsonbValue& value) {
  return {value.val.string.val, static_cast<size_t>(value.val.string.len)};
}

std::string term_of(std::string path, const JsonbValue& scalar) {
  switch (scalar.type) {
    case jbvString:
      path.append(1, '"').append(string_of(scalar));
      break;
    case jbvNumeric:
      append_numeric_key(PointerGetDatum(scalar.val.numeric), path.append(1, '0'));
      break;
    case jbvBool:
      path.push_back(scalar.val.boolean ? 't' : 'f');
      break;
    default:
      path.push_back('n');
  }
  shorten(path);
  return path;
}

// The keys and values directly inside a container.
class Children {
 public:
  explicit Children(JsonbContainer* container)
      : iterator_(pg_call([&] { return JsonbIteratorInit(container); })) {
    advance();
  }

  bool next() {
    check_interrupts();
    JsonbIteratorToken token = advance();
    if (token == WJB_KEY) {
      key_ = string_of(value_);
      token = advance();
    }
    return token == WJB_VALUE || token == WJB_ELEM;
  }

  std::string_view key() const { return key_; }
  const JsonbValue& value() const { return value_; }

 private:
  JsonbIteratorToken advance() {
    return pg_call([&] { return JsonbIteratorNext(&iterator_, &value_, true); });
  }

  JsonbIterator* iterator_;
  std::string_view key_;
  JsonbValue value_{};
};

class TermWalk {
 public:
  // A pattern needs no term for a container that has children, since theirs imply it.
  TermWalk(bool is_pattern, const std::function<void(std::string_view)>& visit)
      : is_pattern_(is_pattern), visit_(visit) {}

  void walk(JsonbContainer* container, const std::string& path, bool in_array) {
    check_recursion();
    const bool is_object = JsonContainerIsObject(container);
    const uint32 size = JsonContainerSize(container);
    if (in_array && size > 1) branches_in_array_ = true;

    const bool implied = is_pattern_ && size > 0 && (is_object || !path.empty());
    if (!JsonContainerIsScalar(container) && !implied) {
      visit_(path + (is_object ? kObject : kArray));
    }

    for (Children children(container); children.next();) {
      std::string child_path = path;
      if (is_object) {
        child_path.append(1, kKey).append(children.key()).push_back('\0');
      } else {
        child_path.push_back(kElement);
      }
      shorten(child_path);

      const JsonbValue& child = children.value();
      if (child.type == jbvBinary) {
        walk(child.val.binary.data, child_path, in_array || !is_object);
      } else {
        visit_(term_of(std::move(child_path), child));
      }
    }
  }

  bool branches_in_array() const { return branches_in_array_; }

 private:
  bool is_pattern_;
  const std::function<void(std::string_view)>& visit_;
  bool branches_in_array_ = false;
};

JsonbContainer* root_of(Datum jsonb) {
  return pg_call([&] { return &DatumGetJsonbP(jsonb)->root; });
}

}  // namespace

void for_each_jsonb_term(Datum jsonb, const std::function<void(std::string_view)>& visit) {
  JsonbContainer* const root = root_of(jsonb);
  TermWalk(false, visit).walk(root, {}, false);

  for (Children children(root); children.next();) {
    if (JsonContainerIsObject(root)) {
      visit(jsonb_key_term(children.key()));
    } else if (children.value().type == jbvString) {
      visit(jsonb_key_term(string_of(children.value())));
    }
  }
}

std::string jsonb_key_term(std::string_view key) {
  return std::string(1, kTopLevelKey).append(key);
}

ContainmentTerms jsonb_containment_terms(Datum pattern) {
  ContainmentTerms result{{}, true};
  const std::function<void(std::string_view)> collect = [&](std::string_view term) {
    result.terms.emplace_back(term);
    if (term.front() == kHashed) result.sufficient = false;
  };
  TermWalk walk(true, collect);
  walk.walk(root_of(pattern), {}, false);
  if (walk.branches_in_array()) result.sufficient = false;
  return result;
}

}  // namespace winnow
