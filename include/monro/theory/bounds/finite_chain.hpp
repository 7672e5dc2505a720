#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/stochastic_matrix.hpp>
#include <monro/theory/bounds/audit.hpp>
#include <monro/theory/bounds/chain_average_bound.hpp>
#include <monro/theory/bounds/markov_bound.hpp>
#include <monro/theory/dobrushin.hpp>
#include <monro/theory/finite_family.hpp>
#include <monro/theory/poisson.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

namespace monro {
namespace detail {

/// `smoothed` is Pρ.
template <class P, class M>
constexpr poisson_constants measure_poisson(const P& p, const M& rho, const M& smoothed) {
  poisson_constants found{.jump = 0, .remainder = oscillation(smoothed), .size = 0};
  auto row = zeros<dense_column<cols_of<M>>>(rho.cols());
  for (index_t x = 0; x < rho.rows(); ++x) {
    for (index_t c = 0; c < rho.cols(); ++c) row[c] = smoothed(x, c);
    found.size = std::max(found.size, euclidean_norm{}(row));
    double low = math::infinity;
    double high = -math::infinity;
    for (index_t y = 0; y < rho.rows(); ++y) {
      if (p(x, y) == 0) continue;
      for (index_t c = 0; c < rho.cols(); ++c) row[c] = rho(y, c) - smoothed(x, c);
      low = std::min(low, row[0]);
      high = std::max(high, row[0]);
      found.jump = std::max(found.jump, rho.cols() == 1 ? (high - low) / 2 : euclidean_norm{}(row));
    }
  }
  return found;
}

/// Pρ.
template <class P, class M>
constexpr M smoothed_solution(const P& p, const M& rho) {
  return product(stored_as<dense<rows_of<M>>>(p), rho);
}

}  // namespace detail

/// The constants of a finite chain with one closed class, from the Poisson solver. Row x of `f` is
/// f(x). With `static_matrix` arguments it is a constant expression.
template <Matrix P, Matrix F>
constexpr poisson_constants poisson_constants_of(const P& p, const F& f) {
  const auto rho = solve_poisson(p, f).rho;
  return detail::measure_poisson(p, rho, detail::smoothed_solution(p, rho));
}

/// The stated constants that a finite model violates at one of the given values of θ, or between
/// two successive ones. It is exact at those θ, and says nothing of others.
template <class Transitions, class F, Point Theta>
std::vector<violated_constant> check_constants(const markov_constants& stated,
                                               const finite_family<Transitions, F>& model,
                                               const Theta& root,
                                               const std::vector<Theta>& thetas) {
  using namespace detail;
  stated.validate();
  require(!thetas.empty(), "a check needs at least one value of theta");
  const auto given = [](double value) {
    return math::is_finite(value) ? std::optional(value) : std::nullopt;
  };
  audit found({}, 1, std::numeric_limits<double>::epsilon());
  Eigen::MatrixXd before;
  for (std::size_t i = 0; i < thetas.size(); ++i) {
    require(dimension(thetas[i]) == dimension(root), "theta ", i, " has ", dimension(thetas[i]),
            " components and the root has ", dimension(root));
    const auto moves = model.transitions(thetas[i]);
    const auto solution = model.poisson(thetas[i]);
    const auto smoothed = smoothed_solution(moves, solution.rho);
    const poisson_constants seen = measure_poisson(moves, solution.rho, smoothed);
    double largest = 0;
    for (int x = 0; x < moves.rows(); ++x) {
      largest = std::max(largest, euclidean_norm{}(model.value(thetas[i], x)));
    }
    const double slack = found.rounding({largest, seen.jump, seen.size});
    found.at_most("poisson.jump", stated.poisson.jump, seen.jump, slack);
    found.at_most("poisson.remainder", stated.poisson.remainder, seen.remainder, slack);
    found.at_most("poisson.size", given(stated.poisson.size), seen.size, slack);
    found.at_most("field_bound", stated.field_bound, largest, slack);

    const point offset = difference(as_point(thetas[i]), as_point(root));
    if (const double length = euclidean_norm{}(offset); length > 0) {
      const point h = as_point(solution.mean);
      found.at_least("attraction", stated.attraction, -dot(h, offset) / length / length,
                     slack / length);
      found.at_most("growth", stated.growth, euclidean_norm{}(h) / length, slack / length);
    }
    const auto now = stored_as<Eigen::MatrixXd>(smoothed);
    const double gap = i > 0 ? distance(as_point(thetas[i]), as_point(thetas[i - 1])) : 0;
    if (gap > 0) {
      found.at_most("poisson_lipschitz", given(stated.poisson_lipschitz),
                    (now - before).rowwise().norm().maxCoeff() / gap, slack / gap);
    }
    before = now;
  }
  return found.violations();
}

}  // namespace monro
