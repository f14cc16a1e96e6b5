// Runs the subplan of a key set. All of a statement's scans that use it share one run.
#pragma once

#include <optional>

#include "am/values/key_list.hpp"
#include "executor/filter/filter_template.hpp"

extern "C" {
#include "nodes/execnodes.h"
#include "utils/array.h"
}

namespace winnow {

// A quicker way to all of a subplan's keys, which returns false where it does not apply.
void set_key_column_reader(bool (*read)(PlanState* subplan, KeyList& keys));

class SubplanKeys {
 public:
  // For a leaf of the form AnyKey, whose value is `subplan`. If parameters have changed since the
  // last call, the keys are read anew.
  static SubplanKeys& of(EState* executor, const SubPlan* subplan, const TemplateLeaf& leaf,
                         const Codec& column);

  SubplanKeys(EState* executor, const SubPlan* subplan, const TemplateLeaf& leaf,
              const Codec& column);

  // Reads on until `most` rows have been read in all. True once there are no more.
  bool read(uint64_t most = UINT64_MAX);

  // After that, the leaf's condition. It is valid until the keys are read anew.
  Condition condition(const TemplateLeaf& leaf) const;

  // How many rows the scans have returned while they did without an optional set.
  uint64_t rows_without = 0;

 private:
  void restart();
  void start();
  void finish();
  bool read_rows(uint64_t most);
  void add(NullableDatum key);
  KeyFile open_file();
  static void close_files(Datum self);

  EState* executor_;
  PlanState* rows_;
  Oid row_type_;
  TemplateLeaf leaf_;
  Codec column_;
  MemoryContext memory_;  // for one detoasted key, or for the array

  // Values of a type that suits no key set make an array.
  std::optional<KeyList> list_;
  ArrayBuildState* elements_ = nullptr;
  Datum array_ = 0;

  enum class Progress : uint8_t { NotStarted, Reading, Complete };
  Progress progress_ = Progress::NotStarted;
  uint64_t rows_read_ = 0;
  std::vector<std::weak_ptr<KeySet>> sets_with_files_;
  bool closes_files_ = false;
};

}  // namespace winnow
