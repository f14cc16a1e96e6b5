#include "executor/search/segment_hits.hpp"

#include <bit>
#include <cmath>
#include <functional>

namespace winnow {

SegmentHits::FieldReader::FieldReader(const Segment& segment, FieldId field)
    : field(field), column(segment.column(field)) {
  if (segment.traits(field).has_ordinals()) {
    terms.emplace(segment.terms(field).cursor());
  }
}

void SegmentHits::FieldReader::read(DocId doc, KeyValue& value) {
  const std::optional<int64_t> stored = column.get(doc);
  value.is_null = !stored;
  if (!stored) return;
  value.number = *stored;
  if (!terms) return;
  if (*stored != ordinal || ordinal < 0) {
    check_stored(*stored >= 0 && *stored <= UINT32_MAX && terms->seek(static_cast<TermId>(*stored)),
                 "a column names a keyword that its dictionary lacks");
    ordinal = *stored;
  }
  value.bytes = terms->term();
}

SegmentHits::SegmentHits(HitCollector& all, uint32_t segment)
    : search_(all.search()),
      segment_(segment),
      all_(all),
      prunes_(search_.ordering[0].kind == SortKey::Kind::Score && search_.ordering[0].descending),
      all_present_(search_.matches.are_cached(segment)),
      sorts_by_keyword_(search_.ordering[0].kind == SortKey::Kind::Field &&
                        search_.ordering[0].is_bytes),
      directory_(search_.matches.segments[segment].directory()),
      least_score_(search_.least_score),
      last_tid_(directory_.first_block(), 0) {
  candidate_.keys.resize(search_.ordering.size());
  if (search_.quals != nullptr) {
    const Segment& docs = search_.matches.segments[segment];
    quals_.emplace(*search_.quals, docs);
    quals_->move_to(0, docs.doc_count());
    least_score_ = std::max(least_score_, quals_->least_score(std::mem_fn(&Bounds::may_be_true)));
  }
  set_threshold(least_score_);
  if (prunes_) raise_threshold();
}

bool SegmentHits::jump_to(DocId first) {
  if (!prunes_ || !all_.is_bounded()) return false;
  const Hit* rival = all_.to_beat();
  const bool follows_rival = rival != nullptr && rival->segment == segment_ && rival->doc < first;
  last_tid_ = follows_rival ? rival->tid : Tid(directory_.first_block(), 0);
  set_threshold(least_score_);
  raise_threshold();
  return true;
}

void SegmentHits::raise_threshold() {
  const Hit* rival = all_.to_beat();
  if (rival == nullptr) return;
  // The docs still to come have higher TIDs than the last.
  const bool tie_loses = search_.ordering.size() == 1 && rival->tid <= last_tid_;
  const float needed = tie_loses ? std::nextafter(rival->score, INFINITY) : rival->score;
  set_threshold(std::max(threshold(), needed));
}

SegmentHits::FieldReader& SegmentHits::reader(FieldId field) {
  for (FieldReader& open : readers_) {
    if (open.field == field) return open;
  }
  return readers_.emplace_back(search_.matches.segments[segment_], field);
}

// Reads no more keys than it takes to turn the doc down.
void SegmentHits::offer(DocId doc, float score) {
  check_interrupts();  // a doc may cost a visit to the table
  const Ordering& ordering = search_.ordering;
  if (sorts_by_keyword_ && has_beaten_keyword(doc)) return;
  candidate_.segment = segment_;
  candidate_.doc = doc;
  candidate_.score = score;
  if (quals_ && !may_pass_quals()) return;

  // Each is null once the doc is known to be on the right side of it.
  const Hit* rival = all_.to_beat();
  const Hit* returned = all_.after();
  size_t expressions = 0;
  for (size_t key = 0; key < ordering.size(); ++key) {
    if (!read_key(key, expressions)) return;
    if (rival != nullptr) {
      const int order = ordering.compare(key, candidate_.keys[key], rival->keys[key]);
      if (order > 0) {
        if (key == 0 && sorts_by_keyword_) note_beaten_keyword();
        return;
      }
      if (order < 0) rival = nullptr;
    }
    if (returned != nullptr) {
      const int order = ordering.compare(key, candidate_.keys[key], returned->keys[key]);
      if (order < 0) return;
      if (order > 0) returned = nullptr;
    }
  }

  candidate_.tid = last_tid_ = tid(doc);
  if (rival != nullptr && candidate_.tid >= rival->tid) return;
  if (returned != nullptr && candidate_.tid <= returned->tid) return;
  const bool known_present = all_present_ || (expressions > 0 && search_.decides_rows);
  if (!known_present && all_.is_bounded() && !search_.rows.seems_present(candidate_.tid)) {
    search_.dead.note_miss(segment_);
    return;
  }
  all_.add(candidate_);
}

// These return false if the row turns out not to be in the result.
bool SegmentHits::read_key(size_t key, size_t& expressions) {
  KeyValue& value = candidate_.keys[key];
  switch (search_.ordering[key].kind) {
    case SortKey::Kind::Score:
      if (!read_score()) return false;
      value.number = std::bit_cast<int32_t>(candidate_.score);  // in order, as none is negative
      return true;
    case SortKey::Kind::Field:
      reader(search_.ordering[key].field).read(candidate_.doc, value);
      break;
    case SortKey::Kind::Expression:
      if (!read_expression(search_.expressions[expressions++], key)) return false;
      break;
  }
  search_.ordering[key].fold(value);
  return true;
}

bool SegmentHits::read_score() {
  if (candidate_.score != kNotScored) return true;
  if (search_.score->comes_from_index()) {
    candidate_.score = search_.score->of_doc(segment_, candidate_.doc);
    return true;
  }
  if (!search_.rows.fetch(tid(candidate_.doc))) return false;
  candidate_.score = search_.score->of_scan_tuple();
  return true;
}

// The quals are still tested on each row. This keeps the rows of earlier pages out of the batch:
//
//     WHERE (winnow.score(id), id) < ($1, $2)
bool SegmentHits::may_pass_quals() {
  if (!read_score()) return false;
  quals_->move_to(candidate_.doc);
  const Bounds& result = quals_->result(candidate_.score, candidate_.score);
  candidate_.passes_quals = result.is_surely_true();
  return result.may_be_true();
}

bool SegmentHits::read_expression(KeyExpression& expression, size_t key) {
  // A row that the query does not see must not make the expression raise.
  const DocId doc = candidate_.doc;
  if (search_.decides_rows &&
      (search_.rows.rechecks() ? !search_.rows.fetch(tid(doc))
                               : !all_present_ && !search_.visible->is_visible(segment_, doc))) {
    return false;
  }
  for (KeyExpression::Input& input : expression.inputs()) {
    if (input.codec) {
      reader(static_cast<FieldId>(input.field)).read(doc, input.value);
    } else if (!read_score()) {
      return false;
    }
  }
  KeyValue& value = candidate_.keys[key];
  expression.evaluate(candidate_.score, value);
  if (key == 0) candidate_.first_key = value.is_null ? std::nullopt : std::optional(value.number);
  return true;
}

bool SegmentHits::has_beaten_keyword(DocId doc) {
  const std::optional<int64_t> ordinal = reader(search_.ordering[0].field).column.get(doc);
  if (!ordinal || *ordinal < 0) return false;
  const auto index = static_cast<size_t>(*ordinal);
  return *ordinal < unbeaten_.low || *ordinal > unbeaten_.high ||
         (index < beaten_.size() && beaten_[index]);
}

void SegmentHits::note_beaten_keyword() {
  const Ordering::Key& key = search_.ordering[0];
  const KeyValue& value = candidate_.keys[0];
  if (value.is_null) return;
  if (key.collator) {
    beaten_.resize(search_.matches.segments[segment_].terms(key.field).term_count());
    beaten_.at(value.number) = true;
  } else if (key.descending) {
    unbeaten_.low = value.number + 1;
  } else {
    unbeaten_.high = value.number - 1;
  }
}

}  // namespace winnow
