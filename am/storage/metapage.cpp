#include "am/storage/metapage.hpp"

extern "C" {
#include "utils/rel.h"
}

namespace winnow {
namespace {

Bytes stored_bytes(const Metapage& meta) {
  return {reinterpret_cast<const uint8_t*>(&meta), sizeof meta};
}

uint32_t checksum_of(const Metapage& meta) {
  return crc32c(stored_bytes(meta).first(offsetof(Metapage, checksum)));
}

void check(Relation index, const Metapage& meta) {
  if (meta.magic != kIndexMagic) raise_wrong_owner(index, kMetapageBlock);
  if (meta.format_version < kFirstFormatVersion || meta.format_version > kFormatVersion) {
    WINNOW_RAISE(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                 errmsg("index \"%s\" has format version %u, but this pg_winnow reads up to %u",
                        RelationGetRelationName(index), meta.format_version, kFormatVersion),
                 errhint("Install the pg_winnow that built the index, or REINDEX it."));
  }
  const PendingListAddress& pending = meta.pending;
  if (meta.checksum != checksum_of(meta) ||
      meta.segment_list.extent_count > meta.segment_list.extents.size() ||
      pending.block_count > pending.blocks.size() || pending.head > pending.tail ||
      pending.tail - pending.head + pending.head % kPageBytes > pending.block_count * kPageBytes) {
    raise_corrupted(index, "The metapage is damaged.");
  }
}

}  // namespace

void create_index_storage(Relation index, ForkNumber fork) {
  Metapage meta{.magic = kIndexMagic,
                .format_version = kFirstFormatVersion,
                .analysis = current_analysis_versions(),
                .next_owner = Owner::FirstFile};
  if (!pg_strong_random(&meta.build_id, sizeof meta.build_id)) {
    WINNOW_RAISE(errmsg("could not generate a random build id"));
  }
  meta.checksum = checksum_of(meta);
  write_block(index, kMetapageBlock, Owner::Metapage, stored_bytes(meta), fork);
  create_space_map(index, fork);
}

LockedMetapage::LockedMetapage(Relation index, LockedBlock::Mode mode)
    : index_(index), block_(index, kMetapageBlock, mode) {
  if (block_.image().owner() != Owner::Metapage) raise_wrong_owner(index, kMetapageBlock);
  memcpy(&copy_, block_.image().payload(), sizeof copy_);
  check(index, copy_);
}

Bytes LockedMetapage::trailer() const {
  const BlockImage image = block_.image();
  return {image.payload() + sizeof copy_,
          std::max(image.payload_size(), sizeof copy_) - sizeof copy_};
}

void LockedMetapage::store() {
  BlockChange change(index_);
  store(change);
  change.commit();
}

void LockedMetapage::store(BlockChange& change) {
  copy_.checksum = checksum_of(copy_);
  BlockImage image = change.edit(block_);
  memcpy(image.payload(), &copy_, sizeof copy_);
  if (!new_trailer_) return;
  std::ranges::copy(*new_trailer_, image.payload() + sizeof copy_);
  image.set_payload_size(sizeof copy_ + new_trailer_->size());
}

Metapage read_metapage(Relation index) { return *LockedMetapage(index, LockedBlock::Mode::Read); }

Owner new_owner(Relation index) {
  LockedMetapage meta(index, LockedBlock::Mode::Change);
  const Owner owner = meta->next_owner;
  meta->next_owner = static_cast<Owner>(static_cast<uint64_t>(owner) + 1);
  meta.store();
  return owner;
}

}  // namespace winnow
