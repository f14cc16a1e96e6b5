#include "columnar/bounds.hpp"

#include <algorithm>
#include <cfloat>

namespace winnow::bounds {
namespace {

// Far more than the C library's logarithms and powers are off by.
constexpr double kLibraryError = 1e-14;

// For a function that never falls, and is NULL for NULL.
Bounds rising(const Bounds& a, auto function) {
  if (a.is_unknown || !a.has_values()) return a;
  const double low = function(a.low);
  return {low, a.low == a.high ? low : function(a.high), a.has_null};
}

// For a function that is NULL if either argument is. `values` sees only intervals that have some.
Bounds strict(const Bounds& a, const Bounds& b, auto values) {
  if (a.is_unknown || b.is_unknown) return Bounds::unknown();
  Bounds result = a.has_values() && b.has_values() ? values() : Bounds{};
  result.has_null = a.has_null || b.has_null;
  return result;
}

// For a function whose extremes lie at the corners. It returns NaN for an underflow.
Bounds corners(const Bounds& a, const Bounds& b, auto function) {
  Bounds result;
  const auto take = [&](double x, double y) {
    const double value = function(x, y);
    result.is_unknown |= !std::isfinite(value);
    result.low = std::min(result.low, value);
    result.high = std::max(result.high, value);
  };
  take(a.low, b.low);
  if (a.low != a.high) take(a.high, b.low);
  if (b.low != b.high) {
    take(a.low, b.high);
    if (a.low != a.high) take(a.high, b.high);
  }
  return result;
}

double unless_underflow(double result, bool should_be_zero) {
  return result == 0 && !should_be_zero ? NAN : result;
}

Bounds truth(bool may_be_false, bool may_be_true, bool may_be_null = false) {
  if (!may_be_false && !may_be_true) return {.has_null = may_be_null};
  return {may_be_false ? 0.0 : 1.0, may_be_true ? 1.0 : 0.0, may_be_null};
}

bool may_be_false(const Bounds& a) { return a.low <= 0; }

Bounds without_null(Bounds a) {
  a.has_null = false;
  return a;
}

Bounds raise_low(Bounds a, double low) {
  a.low = std::max(a.low, low);
  return a.has_values() ? a : Bounds{.has_null = a.has_null, .is_unknown = a.is_unknown};
}

bool is_never_null(const Bounds& a) { return !a.is_unknown && !a.has_null && a.has_values(); }

}  // namespace

Bounds hull(const Bounds& a, const Bounds& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.has_null || b.has_null,
          a.is_unknown || b.is_unknown};
}

Bounds within(const Bounds& a, double limit, double tiny) {
  const auto fits = [&](double end) {
    return std::abs(end) <= limit && (std::abs(end) >= tiny || end == 0);
  };
  return !a.has_values() || (fits(a.low) && fits(a.high)) ? a : Bounds::unknown();
}

Bounds widen(const Bounds& a, double share, double places) {
  if (a.is_unknown || !a.has_values()) return a;
  const auto margin = [&](double end) {
    return std::abs(end) * share + std::min(std::abs(end), places);
  };
  return {a.low - margin(a.low), a.high + margin(a.high), a.has_null};
}

Bounds negate(const Bounds& a) { return {-a.high, -a.low, a.has_null, a.is_unknown}; }

Bounds absolute(const Bounds& a) {
  return raise_low(hull(a, negate(a)), std::max({a.low, -a.high, 0.0}));
}

Bounds logarithm(const Bounds& a) {
  if (a.low <= 0) return Bounds::unknown();
  return widen(rising(a, [](double x) { return std::log(x); }), kLibraryError);
}

Bounds exponential(const Bounds& a) {
  constexpr double kSafeExponent = 690;
  return widen(rising(within(a, kSafeExponent), [](double x) { return std::exp(x); }),
               kLibraryError);
}

Bounds square_root(const Bounds& a) {
  if (a.low < 0) return Bounds::unknown();
  return rising(a, [](double x) { return std::sqrt(x); });
}

Bounds round_down(const Bounds& a) {
  return rising(a, [](double x) { return std::floor(x); });
}

Bounds round_to_nearest(const Bounds& a) {
  if (a.is_unknown || !a.has_values()) return a;
  return {std::min(std::round(a.low), std::nearbyint(a.low)),
          std::max(std::round(a.high), std::nearbyint(a.high)), a.has_null};
}

Bounds truncate(const Bounds& a) {
  return rising(a, [](double x) { return std::trunc(x); });
}

Bounds as_float(const Bounds& a) {
  return rising(within(a, FLT_MAX, FLT_MIN),
                [](double x) -> double { return static_cast<float>(x); });
}

Bounds add(const Bounds& a, const Bounds& b) {
  return strict(a, b, [&] { return Bounds{a.low + b.low, a.high + b.high}; });
}

Bounds multiply(const Bounds& a, const Bounds& b) {
  return strict(a, b, [&] {
    return corners(a, b,
                   [](double x, double y) { return unless_underflow(x * y, x == 0 || y == 0); });
  });
}

Bounds divide(const Bounds& a, const Bounds& b) {
  return strict(a, b, [&] {
    if (b.low <= 0 && b.high >= 0) return Bounds::unknown();
    return corners(a, b, [](double x, double y) { return unless_underflow(x / y, x == 0); });
  });
}

Bounds power(const Bounds& a, const Bounds& b) {
  return strict(a, b, [&] {
    const bool is_even = b.low == b.high && std::fmod(b.low, 2) == 0;
    const Bounds base = is_even ? absolute(a) : a;
    if (base.low < 0 || (base.low == 0 && b.low <= 0)) return Bounds::unknown();
    const auto raise = [](double x, double y) { return unless_underflow(std::pow(x, y), x == 0); };
    return widen(corners(base, b, raise), kLibraryError);
  });
}

Bounds greatest(const Bounds& a, const Bounds& b) {
  Bounds result = strict(a, b, [&] {
    return Bounds{std::max(a.low, b.low), std::max(a.high, b.high)};
  });
  if (a.has_null) result = hull(result, b);
  if (b.has_null) result = hull(result, a);
  result.has_null = a.has_null && b.has_null;
  return result;
}

Bounds coalesce(const Bounds& a, const Bounds& b) {
  return a.has_null ? hull(without_null(a), b) : a;
}

Bounds less(const Bounds& a, const Bounds& b) {
  return strict(a, b, [&] { return truth(a.high >= b.low, a.low < b.high); });
}

Bounds equal(const Bounds& a, const Bounds& b) {
  return strict(a, b, [&] {
    return truth(a.low != b.high || a.high != b.low, a.low <= b.high && b.low <= a.high);
  });
}

Bounds is_null(const Bounds& a) { return a.is_unknown ? a : truth(a.has_values(), a.has_null); }

Bounds both(const Bounds& a, const Bounds& b) {
  if (a.is_unknown || b.is_unknown) return Bounds::unknown();
  return truth(may_be_false(a) || may_be_false(b), a.may_be_true() && b.may_be_true(),
               (a.has_null && (b.has_null || b.may_be_true())) || (b.has_null && a.may_be_true()));
}

Bounds opposite(const Bounds& a) { return {1 - a.high, 1 - a.low, a.has_null, a.is_unknown}; }

Bounds choose(const Bounds& test, const Bounds& if_true, const Bounds& otherwise) {
  if (test.is_unknown) return test;
  return hull(test.may_be_true() ? if_true : Bounds{},
              test.has_null || may_be_false(test) ? otherwise : Bounds{});
}

Bounds at_least(const Bounds& a, const Bounds& b) {
  return is_never_null(b) ? raise_low(a, b.low) : a;
}

Bounds above(const Bounds& a, const Bounds& b, double step) {
  if (!is_never_null(b)) return a;
  return raise_low(a, step > 0 ? std::floor(b.low) + step : std::nextafter(b.low, HUGE_VAL));
}

Bounds other_than(const Bounds& a, const Bounds& b, double step) {
  return a.low == b.low && b.low == b.high ? above(a, b, step) : a;
}

}  // namespace winnow::bounds
