// A small solver with no gain or k to choose, from the public parts that `solve` is made of. It
// fits a logistic regression whose covariates differ in size by 10⁴, from a stream of draws.
#include <monro/driver.hpp>
#include <monro/hooks/trust_region.hpp>
#include <monro/length/measured_kappa.hpp>
#include <monro/math/array.hpp>
#include <monro/solver/learned_preconditioner.hpp>
#include <monro/solver/solver.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

namespace {

using namespace monro;
using Eigen::VectorXd, math::array;

struct answer {
  monro::status status;
  std::string reason;
  series_summary iterates;
  std::uint64_t steps = 0, moves = 0;
};

// Each stage corrects the preconditioner and doubles k, until the mean of its iterates is precise.
// Unlike `solve` it removes no bias and checks nothing, so it says `completed`, not `converged`.
template <Chain<VectorXd> C>
struct small_method {
  using parameter_type = VectorXd;
  static constexpr double gain = 0.5;              // halves the error once P is −J⁻¹
  static constexpr std::uint64_t steps = 200;      // some 130 relaxations at that gain
  static constexpr double least_relaxations = 40;  // a random walk shows about 6
  static constexpr double usual_step = 10, longest_step = 50;  // in tolerances

  C chain;
  array tolerance;
  learned_preconditioner learned{tolerance, /*dense=*/true};
  trust_region region{longest_step * tolerance};
  measured_kappa<VectorXd> kappa = {};
  adaptive_length<measured_kappa<VectorXd>> length{kappa};
  batch_series iterates{tolerance.size()};
  series_summary last = {};

  small_method(C its_chain, array its_tolerance)
      : chain(std::move(its_chain)), tolerance(std::move(its_tolerance)) {}

  auto stage(const allowance& /*left*/) {
    return monro::stage(chain, constant_gain{gain}, length, learned, region, *this);
  }
  std::optional<status> stop(const step<VectorXd>& taken) {
    iterates.add(taken.theta);
    return iterates.count() == steps ? std::optional(status::completed) : std::nullopt;
  }
  std::optional<status> next(result<VectorXd>& run, allowance& /*left*/) {
    if (run.status == status::diverged) return status::diverged;
    last = iterates.summary();
    if ((last.relaxations > least_relaxations && 2 * last.error < tolerance).all())
      return status::completed;
    learned.adapt(learned.response(gain), usual_step * tolerance);
    learned.watch();
    iterates.clear();
    kappa.precision *= 2;
    length = adaptive_length(kappa);
    return std::nullopt;
  }
  [[nodiscard]] answer report(const result<VectorXd>& run, status end,
                              const allowance& left) const {
    return {end, end == status::out_of_budget ? left.shortage(run) : to_string(end).data(), last};
  }
};

}  // namespace

int main() {
  const Eigen::Vector2d units(100, 0.01), truth(0.01, -50);
  const auto draw = [&](const VectorXd& /*theta*/, Eigen::Vector3d& row, generator& rng) {
    for (int i = 0; i < 2; ++i) row[i] = units[i] * standard_normal(rng);
    row[2] = rng.uniform() * (1 + std::exp(-truth.dot(row.head<2>()))) < 1 ? 1 : 0;
  };
  const auto score = [](const VectorXd& theta, const Eigen::Vector3d& row) -> VectorXd {
    return row.head<2>() * (row[2] - 1 / (1 + std::exp(-theta.dot(row.head<2>()))));
  };
  auto chain = markov_chain(score, draw, Eigen::Vector3d(0, 0, 0));
  solver<small_method<decltype(chain)>> small(VectorXd::Zero(2), limits{.max_moves = 100'000'000},
                                              chain, 0.01 / array(units));
  const answer found = small.run();
  std::printf("%s after %s moves\n", found.reason.c_str(), std::to_string(found.moves).c_str());
  for (int i = 0; i < found.iterates.mean.size(); ++i)
    std::printf("%.5g +- %.2g (truth %g)\n", found.iterates.mean[i], found.iterates.error[i],
                truth[i]);
  return found.status == status::completed ? 0 : 1;
}
