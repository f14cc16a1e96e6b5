#include "am/values/conversion.hpp"

#include <algorithm>

#include "am/values/bisect.hpp"
#include "am/values/comparison.hpp"
#include "am/values/filter_algebra.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "utils/date.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
}

namespace winnow {
namespace {

constexpr int kSessionZone = ConversionFunction::kSessionZone;

constexpr ConversionFunction kFunctions[] = {
    {F_DATE_TIMESTAMP, 1, 0},
    {F_DATE_TIMESTAMPTZ, 1, 0, F_TIMESTAMP_TIMESTAMPTZ},
    {F_TIMESTAMP_DATE, 1, 0},
    {F_TIMESTAMP_TIMESTAMPTZ, 1, 0, F_TIMESTAMP_TIMESTAMPTZ},
    {F_TIMESTAMPTZ_DATE, 1, 0},
    {F_TIMESTAMPTZ_TIMESTAMP, 1, 0, F_TIMESTAMPTZ_TIMESTAMP},
    {F_TIMEZONE_TEXT_TIMESTAMP, 2, 1, F_TIMEZONE_TEXT_TIMESTAMP, 0},
    {F_TIMEZONE_TEXT_TIMESTAMPTZ, 2, 1, F_TIMEZONE_TEXT_TIMESTAMPTZ, 0},
    {F_TIMEZONE_INTERVAL_TIMESTAMP, 2, 1},
    {F_TIMEZONE_INTERVAL_TIMESTAMPTZ, 2, 1},
    {F_DATE_TRUNC_TEXT_TIMESTAMP, 2, 1},
    {F_DATE_TRUNC_TEXT_TIMESTAMPTZ, 2, 1, F_TIMESTAMP_TIMESTAMPTZ},
    {F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, 3, 1, F_TIMEZONE_TEXT_TIMESTAMPTZ, 2},
    {F_EXTRACT_TEXT_DATE, 2, 1, InvalidOid, kSessionZone, true},
    {F_EXTRACT_TEXT_TIMESTAMP, 2, 1, InvalidOid, kSessionZone, true},
    {F_EXTRACT_TEXT_TIMESTAMPTZ, 2, 1, F_TIMESTAMP_TIMESTAMPTZ, kSessionZone, true},
    {F_DATE_PART_TEXT_TIMESTAMP, 2, 1, InvalidOid, kSessionZone, true},
    {F_DATE_PART_TEXT_TIMESTAMPTZ, 2, 1, F_TIMESTAMP_TIMESTAMPTZ, kSessionZone, true},
    {F_ENUM_OUT, 1, 0},
};

// The stored values of a type of time.
struct TimeLine {
  IntegerRange all;  // from one infinity to the other
  IntegerRange finite;
  int64_t day;
};

constexpr TimeLine kDates{
    {DATEVAL_NOBEGIN, DATEVAL_NOEND},
    {DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE, DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1},
    1};
constexpr TimeLine kTimestamps{
    {DT_NOBEGIN, DT_NOEND}, {MIN_TIMESTAMP, END_TIMESTAMP - 1}, USECS_PER_DAY};

// Plain C.
Datum call(FmgrInfo* function, std::span<const NullableDatum> arguments) {
  LOCAL_FCINFO(info, 3);
  InitFunctionCallInfoData(*info, function, static_cast<short>(arguments.size()), InvalidOid,
                           nullptr, nullptr);
  for (size_t i = 0; i < arguments.size(); ++i) info->args[i] = arguments[i];
  return FunctionCallInvoke(info);
}

// Nothing if a time is out of range. These functions hold nothing that an abort would release.
std::optional<Datum> call_in_range(FmgrInfo* function, std::span<const NullableDatum> arguments) {
  MemoryContext memory = CurrentMemoryContext;
  volatile Datum result = 0;
  volatile bool is_in_range = true;
  PG_TRY();
  { result = call(function, arguments); }
  PG_CATCH();
  {
    if (geterrcode() != ERRCODE_DATETIME_VALUE_OUT_OF_RANGE) PG_RE_THROW();
    MemoryContextSwitchTo(memory);
    FlushErrorState();
    is_in_range = false;
  }
  PG_END_TRY();
  return is_in_range ? std::optional(static_cast<Datum>(result)) : std::nullopt;
}

// A year is kept as a float, which has the infinities too.
Codec codec_of_result(const Conversion& conversion) {
  const ConversionFunction& function = *conversion.function;
  const Oid type = function.oid == F_ENUM_OUT ? TEXTOID
                   : function.extracts_field
                       ? FLOAT8OID
                       : pg_call([&] { return get_func_rettype(function.oid); });
  return Codec::for_type(type, -1).value();
}

// A conversion of times, as a function from stored values to stored values.
class TimeMapping {
 public:
  TimeMapping(FieldId field, const Codec& input, const Conversion& conversion)
      : field_(field),
        input_(input),
        output_(codec_of_result(conversion)),
        times_(input.type() == ValueType::Date ? kDates : kTimestamps),
        function_(*conversion.function),
        arguments_(conversion.arguments) {
    pg_call([&] {
      fmgr_info(function_.oid, &convert_);
      if (OidIsValid(function_.shift)) fmgr_info(function_.shift, &shift_);
      gives_numeric_ = get_func_rettype(function_.oid) == NUMERICOID;
      call(&convert_, arguments_with(0));  // so that a bad argument is not taken for a bad time
    });
  }

  Filter inputs_of(std::span<const IntegerRange> results) {
    std::vector<Filter> each;
    for (const IntegerRange range : results) {
      check_interrupts();
      each.push_back(reaching(range.low));
      if (range.high == INT64_MAX) continue;
      each.back() = both(std::move(each.back()), other_values(field_, reaching(range.high + 1)));
    }
    return any_of(std::move(each));
  }

 private:
  // The inputs whose result is at least `least`. Where the clock is set back or forward, results
  // may cross it more than once. So the days around one crossing are cut wherever the zone's offset
  // changes, and each stretch is searched by itself.
  Filter reaching(int64_t least) {
    const auto first_in = [&](Wide low, Wide high) {
      return pg_call([&] {
        return bisect(low, high, [&](int64_t time) { return result_of(time) >= least; });
      });
    };
    std::vector<IntegerRange> ranges;
    const auto add = [&](Wide low, Wide high) {
      if (low <= high) ranges.push_back({static_cast<int64_t>(low), static_cast<int64_t>(high)});
    };

    // Nearly every answer is within 2,000 years of 2000, where no function fails.
    const int64_t usual = times_.day * 2000 * 365;
    Wide first = first_in(-usual, usual);
    if (first == -usual) first = first_in(times_.all.low, -usual);
    if (first > usual) first = first_in(usual, times_.all.high);

    const std::vector<int64_t> changes = offset_changes_near(first);
    if (!changes.empty()) {
      Wide stretch = near(first).low;
      for (const int64_t change : changes) {
        add(first_in(stretch, change - 1), change - 1);
        stretch = change;
      }
      first = first_in(stretch, near(first).high);
    }
    add(first, times_.all.high);
    return in_ranges(field_, std::move(ranges));
  }

  // No clock has moved by more than a day.
  IntegerRange near(Wide time) const {
    const auto clamped = [&](Wide other) {
      return static_cast<int64_t>(std::clamp<Wide>(other, times_.finite.low, times_.finite.high));
    };
    return {clamped(time - 2 * times_.day), clamped(time + 2 * times_.day)};
  }

  // Like PostgreSQL, this takes changes to be days apart.
  std::vector<int64_t> offset_changes_near(Wide time) {
    std::vector<int64_t> changes;
    if (!OidIsValid(function_.shift) || time < times_.finite.low || time > times_.finite.high) {
      return changes;
    }
    const auto offset_at = [&](int64_t other) { return pg_call([&] { return offset_of(other); }); };
    const IntegerRange days = near(time);
    for (int64_t probe = days.low; probe < days.high;) {
      const int64_t offset = offset_at(probe);
      const auto has_changed = [&](int64_t later) { return offset_at(later) != offset; };
      int64_t next = probe + std::min(times_.day, days.high - probe);
      if (has_changed(next)) {
        next = changes.emplace_back(static_cast<int64_t>(bisect(probe, next, has_changed)));
      }
      probe = next;
    }
    return changes;
  }

  // The rest is plain C. A time too close to the end of its range to be converted counts as
  // infinite.
  int64_t result_of(int64_t time) {
    std::optional<Datum> result;
    if (times_.finite.low <= time && time <= times_.finite.high) {
      result = call_in_range(&convert_, arguments_with(time));
    }
    if (!result) {
      result = call(&convert_, arguments_with(time < 0 ? times_.all.low : times_.all.high));
    }
    return output_.to_integer(gives_numeric_ ? DirectFunctionCall1(numeric_float8, *result)
                                             : *result);
  }

  int64_t offset_of(int64_t time) {
    const bool names_zone = function_.zone != kSessionZone;
    const NullableDatum arguments[] = {arguments_[names_zone ? function_.zone : 0],
                                       {TimestampGetDatum(time), false}};
    const auto moved = call_in_range(&shift_, std::span(arguments).subspan(names_zone ? 0 : 1));
    return moved ? DatumGetTimestamp(*moved) - time : INT64_MAX;
  }

  std::span<const NullableDatum> arguments_with(int64_t time) {
    arguments_[function_.input] = {input_.from_integer(time), false};
    return std::span(arguments_).first(function_.arity);
  }

  FieldId field_;
  Codec input_;
  Codec output_;
  const TimeLine& times_;
  const ConversionFunction& function_;
  std::array<NullableDatum, 3> arguments_;
  FmgrInfo convert_{};
  FmgrInfo shift_{};
  bool gives_numeric_ = false;
};

bool accepts_term(const Filter& leaf, std::string_view term) {
  const std::vector<std::string>& terms = leaf.terms;
  switch (leaf.kind) {
    case Filter::Kind::HasTerm:
      return std::binary_search(terms.begin(), terms.end(), term);
    case Filter::Kind::TermRange:
      return terms[0] <= term && (terms.size() == 1 || term < terms[1]);
    default:
      return leaf.accepts(term);
  }
}

Filter labels_of(FieldId field, const Codec& labels, const Filter& texts) {
  const List* all = pg_call([&] { return current_enum_labels(labels.base_type()); });
  std::vector<IntegerRange> ranges;
  for (int i = 0; i < list_length(all); ++i) {
    const Oid label = list_nth_oid(all, i);
    const char* text = pg_call(
        [&] { return DatumGetCString(DirectFunctionCall1(enum_out, ObjectIdGetDatum(label))); });
    if (accepts_term(texts, text)) ranges.push_back({label, label});
  }
  return in_ranges(field, std::move(ranges));
}

template <class Replace>
Filter with_leaves_replaced(Filter filter, Replace replace) {
  using enum Filter::Kind;
  for (Filter& child : filter.children) child = with_leaves_replaced(std::move(child), replace);
  switch (filter.kind) {
    case All:
    case None:
      return filter;
    case And:
      return all_of(std::move(filter.children));
    case Or:
      return any_of(std::move(filter.children));
    case Not:
      return complement(std::move(filter.children.front()));
    default:
      return replace(filter);
  }
}

// The filter of a conversion's inputs, from that of its results.
Filter before(FieldId field, const Codec& input, const Conversion& conversion, Filter filter) {
  const bool is_null_everywhere =
      std::any_of(conversion.arguments.begin(), conversion.arguments.end(),
                  [](NullableDatum argument) { return argument.isnull; });
  return with_leaves_replaced(std::move(filter), [&](const Filter& leaf) {
    if (leaf.kind == Filter::Kind::IsNull) return is_null_everywhere ? every_row() : is_null(field);
    if (is_null_everywhere) return no_row();
    if (input.type() == ValueType::Enum) return labels_of(field, input, leaf);
    return TimeMapping(field, input, conversion).inputs_of(leaf.ranges);
  });
}

}  // namespace

const ConversionFunction* ConversionFunction::find(Oid function) {
  const auto* found = std::find_if(std::begin(kFunctions), std::end(kFunctions),
                                   [&](const auto& known) { return known.oid == function; });
  return found != std::end(kFunctions) ? found : nullptr;
}

Filter translate_converted(const IndexColumn& column, std::span<const Conversion> conversions,
                           Condition condition, Wanted wanted) {
  static constexpr FieldId kOnlyField = 0;
  const IndexColumns converted{.columns = {{kOnlyField, codec_of_result(conversions.front())}}};
  condition.fields = {&kOnlyField, 1};
  Filter filter = ConditionTranslator(converted).translate(condition, wanted);
  for (size_t i = 0; i < conversions.size(); ++i) {
    const bool is_innermost = i + 1 == conversions.size();
    filter = before(column.field, is_innermost ? column.codec : codec_of_result(conversions[i + 1]),
                    conversions[i], std::move(filter));
  }
  return filter;
}

}  // namespace winnow
