// A relation that is locked only while it is read, so that the partitions which a query does not
// scan cost it no lock.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/relation.h"
}

namespace winnow {

// Null if there is no such relation.
class BriefRelation {
 public:
  explicit BriefRelation(Oid oid)
      : relation_(pg_call([&] { return try_relation_open(oid, AccessShareLock); })) {}
  BriefRelation(const BriefRelation&) = delete;
  BriefRelation& operator=(const BriefRelation&) = delete;
  ~BriefRelation() {
    if (relation_ != nullptr && may_release_resources()) relation_close(relation_, AccessShareLock);
  }

  Relation get() const { return relation_; }
  Relation operator->() const { return relation_; }
  explicit operator bool() const { return relation_ != nullptr; }

 private:
  Relation relation_;
};

}  // namespace winnow
