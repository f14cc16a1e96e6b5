// Interval arithmetic with SQL's NULL and its errors: what an expression may yield, given what its
// inputs may be.
//
// Rounding to nearest never reverses an order, so the ends of a sum, a product or a quotient of
// doubles are computed as the values are, and need no margin.
#pragma once

#include <cmath>

namespace winnow {

// A truth value is 0 or 1.
struct Bounds {
  static Bounds of(double value) { return {value, value}; }
  static Bounds null() { return {.has_null = true}; }
  static Bounds unknown() { return {.is_unknown = true}; }

  bool has_values() const { return low <= high; }
  bool may_be_true() const { return is_unknown || high >= 1; }
  bool is_surely_true() const { return !is_unknown && !has_null && low == 1; }

  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  bool has_null = false;
  bool is_unknown = false;  // an error, a NaN or an infinity cannot be ruled out
};

namespace bounds {

Bounds hull(const Bounds& a, const Bounds& b);

// Unknown unless all is within the limit. An end that is not 0 must also be at least `tiny`.
Bounds within(const Bounds& a, double limit, double tiny = 0);

// Adds a share of each end's magnitude, and up to `places` more but no more than that magnitude.
Bounds widen(const Bounds& a, double share, double places = 0);

Bounds negate(const Bounds& a);
Bounds absolute(const Bounds& a);
Bounds logarithm(const Bounds& a);
Bounds exponential(const Bounds& a);
Bounds square_root(const Bounds& a);
Bounds round_down(const Bounds& a);
Bounds round_to_nearest(const Bounds& a);  // by either rule for halves
Bounds truncate(const Bounds& a);
Bounds as_float(const Bounds& a);

Bounds add(const Bounds& a, const Bounds& b);
Bounds multiply(const Bounds& a, const Bounds& b);
Bounds divide(const Bounds& a, const Bounds& b);
Bounds power(const Bounds& a, const Bounds& b);
Bounds greatest(const Bounds& a, const Bounds& b);  // which passes over a NULL
Bounds coalesce(const Bounds& a, const Bounds& b);

Bounds less(const Bounds& a, const Bounds& b);
Bounds equal(const Bounds& a, const Bounds& b);
Bounds is_null(const Bounds& a);
Bounds both(const Bounds& a, const Bounds& b);
Bounds opposite(const Bounds& a);

// An arm that is not taken cannot fail.
Bounds choose(const Bounds& test, const Bounds& if_true, const Bounds& otherwise);

// What is left of `a` where a comparison with `b` has held, or was NULL. `step` is 1 for integers,
// and 0 where values may lie anywhere.
Bounds at_least(const Bounds& a, const Bounds& b);
Bounds above(const Bounds& a, const Bounds& b, double step);
Bounds other_than(const Bounds& a, const Bounds& b, double step);

}  // namespace bounds
}  // namespace winnow
