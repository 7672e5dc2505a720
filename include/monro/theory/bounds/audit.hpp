#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/require.hpp>
#include <monro/noise/normal.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace monro {

/// A stated constant that the user's functions were seen to break.
struct violated_constant {
  std::string_view name;  ///< The name of its field.
  double stated;
  double observed;  ///< The worst value seen; infinite if a function was not finite.
};

inline std::string to_string(const violated_constant& broken) {
  return detail::message(broken.name, " is stated as ", broken.stated, " but was seen to be ",
                         broken.observed);
}

struct check_options {
  std::size_t samples = 500;                    ///< Pairs of points.
  std::optional<double> radius = std::nullopt;  ///< How far from the start they may lie.
  std::uint64_t seed = 0;
};

/// What the checks of stated constants share.
namespace detail {

using point = std::vector<double>;

template <Coefficients T>
point as_point(const T& x) {
  const auto values = coefficients(x);
  return {values.begin(), values.end()};
}

/// a + factor · b.
inline point displaced(point a, double factor, const point& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

inline point difference(const point& a, const point& b) { return displaced(a, -1, b); }

inline double dot(const point& a, const point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline double distance(const point& a, const point& b) {
  const point gap = difference(a, b);
  return all_finite(gap) ? euclidean_norm{}(gap) : math::infinity;
}

/// A unit vector, half of the time along an axis, where a fault of one component shows best.
template <class Generator>
point random_direction(std::size_t d, Generator& rng) {
  point v(d);
  if (rng.below(2) == 0) {
    v[rng.below(d)] = rng.below(2) == 0 ? 1 : -1;
    return v;
  }
  normal{}(v, rng);
  return displaced(point(d), 1 / euclidean_norm{}(v), v);
}

/// Keeps the worst violation of each constant.
class audit {
 public:
  audit(const check_options& options, double default_radius, double epsilon)
      : radius_(options.radius.value_or(default_radius)), epsilon_(epsilon) {
    require(options.samples > 0, "a check needs at least one sample");
    require_positive("the check's radius", radius_);
  }

  /// Two points that Real holds exactly. The first lies near the centre and the second near the
  /// first, each on a random scale of distance.
  template <std::floating_point Real>
  std::array<point, 2> pair_near(const point& centre, generator& rng) const {
    const auto near = [&](const point& x) {
      const double length = radius_ / 2 * std::pow(1e-3, rng.uniform() * rng.uniform());
      point moved = displaced(x, length, random_direction(x.size(), rng));
      for (double& value : moved) value = static_cast<Real>(value);
      return moved;
    };
    const point first = near(centre);
    return {first, near(first)};
  }

  /// What rounding may add to a difference of two such values.
  [[nodiscard]] double rounding(const point& value) const {
    return 64 * epsilon_ * euclidean_norm{}(value);
  }

  /// `slack` is what sampling or rounding may have added to the observation.
  void at_most(std::string_view name, std::optional<double> stated, double observed, double slack) {
    if (stated) record(name, *stated, observed, slack, 1);
  }
  void at_least(std::string_view name, double stated, double observed, double slack) {
    record(name, stated, observed, slack, -1);
  }

  [[nodiscard]] const std::vector<violated_constant>& violations() const { return found_; }

 private:
  void record(std::string_view name, double stated, double observed, double slack, double sign) {
    if (!math::is_finite(observed)) {
      observed = sign * math::infinity;
    } else if (sign * (observed - stated) <= slack + std::sqrt(epsilon_) * std::abs(stated)) {
      return;
    }
    const auto known = std::ranges::find(found_, name, &violated_constant::name);
    if (known == found_.end()) {
      found_.push_back({name, stated, observed});
    } else if (sign * observed > sign * known->observed) {
      known->observed = observed;
    }
  }

  double radius_;
  double epsilon_;
  std::vector<violated_constant> found_;
};

}  // namespace detail
}  // namespace monro
