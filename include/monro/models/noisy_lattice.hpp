#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/math/simd.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/lane_generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro {
namespace detail::lattice {

/// The number of successes in `trials` trials, each of a probability rounded to 2⁻³².
inline std::int64_t binomial(std::int64_t trials, double probability, generator& rng) {
  using ints = simd::batch<std::int32_t>;
  const double scaled = std::clamp(std::round(probability * 0x1p32), 1.0, 0x1p32 - 1);
  const auto threshold = static_cast<std::int32_t>(scaled - 0x1p31);
  lane_generator random(rng(), 0);
  ints successes(0);
  for (; trials >= std::int64_t{ints::size}; trials -= ints::size) {
    const auto success = simd::reinterpret<std::int32_t>(random()) < ints(threshold);
    successes = xsimd::select(success, successes + 1, successes);
  }
  std::int64_t total = simd::sum(successes);
  for (; trials > 0; --trials) total += static_cast<std::int32_t>(rng()) < threshold ? 1 : 0;
  return total;
}

}  // namespace detail::lattice

/// A `lattice_field` that is hidden, as a `PartlyObserved` family. Each label of the grid is its
/// site's colour with weight e^η and each other colour with weight 1. θ is that of the field,
/// followed by the fidelity η.
template <Executor E = thread_executor>
class noisy_lattice {
 public:
  using state_type = typename lattice_field<E>::state_type;

  /// The odds that a label is right at which a fit starts: a noise rate of 5%.
  static constexpr double initial_odds = 19;
  /// Enough to tell a site's colour wherever one is clearly likelier than the others.
  static constexpr std::uint32_t restoration_sweeps = 1000;

  explicit noisy_lattice(const grid& labels, lattice_options options = {}, E executor = E{})
      : field_(labels, options, std::move(executor)) {
    prepare(with_fidelity(field_.empty_tally(), 0));
  }

  /// The model that takes the labels for the field itself.
  [[nodiscard]] const lattice_field<E>& field() const { return field_; }
  [[nodiscard]] const state_type& data() const { return field_.data(); }
  [[nodiscard]] bool is_state(const state_type& x) const { return field_.is_state(x); }

  /// The probability that a label is wrong.
  [[nodiscard]] double noise_rate(double fidelity) const {
    return 1 / (1 + std::exp(fidelity) / (field_.colours() - 1));
  }

  /// The slope of the log-likelihood in the noise rate at rate 0, given the field's parameters. If
  /// it is not positive at `field()`'s maximum, then no noise at all is a local maximum.
  [[nodiscard]] double slope_at_no_noise(const Eigen::VectorXd& field_theta) const {
    using namespace detail::lattice;
    const site_law law = field_.form_.law(field_theta);
    double slope = 0;
    field_.sites_->for_each_site(data(), [&](cell site, const std::array<cell, 4>& beside) {
      by_colour weight;
      const double total = law.weights(beside, weight);
      slope += (total / weight[colour_of(site)] - 1) / (field_.colours() - 1) - 1;
    });
    return slope;
  }

  /// The pseudo-likelihood estimate from the labels, and `initial_odds`.
  [[nodiscard]] Eigen::VectorXd initial_estimate() const {
    return with_fidelity(field_.initial_estimate(),
                         std::log(initial_odds * (field_.colours() - 1)));
  }

  /// With no field and no coupling the labels are uniform, whatever the noise.
  [[nodiscard]] known_likelihood reference(const Eigen::VectorXd& near) const {
    return {with_fidelity(field_.empty_tally(), near.size() > 0 ? near[near.size() - 1] : 0),
            -static_cast<double>(field_.sites()) * std::log(field_.colours())};
  }

  [[nodiscard]] Eigen::VectorXd statistics(const state_type& x) const {
    const Eigen::VectorXd of_field = field_.statistics(x);
    double right = 0;
    field_.sites_->for_each_place([&](std::ptrdiff_t row, std::ptrdiff_t column) {
      const std::size_t at = field_.sites_->memory().position(row, column);
      right += detail::lattice::is_present(x[at]) && x[at] == data()[at] ? 1 : 0;
    });
    return with_fidelity(of_field, right);
  }

  [[nodiscard]] std::size_t dispersed_count() const { return field_.dispersed_count(); }
  [[nodiscard]] state_type dispersed(std::size_t number, generator& rng) const {
    return field_.dispersed(number, rng);
  }
  [[nodiscard]] std::vector<Eigen::MatrixXd> symmetries() const {
    return field_.form_.shifts(field_.sites(), 1);
  }
  [[nodiscard]] bool uses_threads() const { return field_.uses_threads(); }

  /// Swendsen-Wang on the field.
  [[nodiscard]] auto cluster_kernel() const {
    struct kernel {
      swendsen_wang of_field;

      [[nodiscard]] std::uint64_t cost() const { return of_field.cost(); }
      void prepare(const Eigen::VectorXd& theta) { of_field.prepare(theta.head(theta.size() - 1)); }
      void quick_move(state_type& x, generator& rng) const { of_field.quick_move(x, rng); }
      void operator()(const Eigen::VectorXd& theta, state_type& x, generator& rng) {
        of_field(theta, x, rng);
      }
    };
    return kernel{field_.cluster_kernel()};
  }

  void prepare(const Eigen::VectorXd& theta) {
    const int d = field_.form_.dimension();
    detail::require(theta.size() == d + 1 && theta.allFinite(), "this hidden field needs ", d + 1,
                    " finite parameters, and was given ", theta.size());
    field_.prepare(theta.head(d));
    given_labels_ = detail::lattice::heat_bath(field_.form_.law(theta.head(d), theta[d]), &data());
    rate_ = noise_rate(theta[d]);
  }

  /// Moves the field and draws fresh labels, of which only the number that are right matters.
  void sweep(state_type& x, generator& rng, Eigen::VectorXd& sum) const {
    auto seen = field_.heat_bath_.sweep(*field_.sites_, checked(x, sum), rng, field_.executor_);
    seen.right_labels = field_.sites() - detail::lattice::binomial(field_.sites(), rate_, rng);
    add(seen, sum);
  }

  void clamped_sweep(state_type& x, generator& rng, Eigen::VectorXd& sum) const {
    add(given_labels_.sweep(*field_.sites_, checked(x, sum), rng, field_.executor_), sum);
  }

  /// The colour that each site has most often in `sweeps` clamped sweeps at θ, after a quarter as
  /// many to settle: the restoration with the fewest expected errors.
  [[nodiscard]] grid restore(const Eigen::VectorXd& theta,
                             std::uint32_t sweeps = restoration_sweeps,
                             std::uint64_t seed = 0) const {
    detail::require(sweeps > 0, "a restoration needs at least one sweep");
    noisy_lattice model = *this;
    model.prepare(theta);
    generator rng(seed);
    state_type x = data();
    Eigen::VectorXd unused = theta;
    const auto colours = static_cast<std::size_t>(field_.colours());
    std::vector<std::uint32_t> times(x.size() * colours);
    for (std::int64_t sweep = -std::int64_t{sweeps / 4}; sweep < sweeps; ++sweep) {
      model.clamped_sweep(x, rng, unused);
      for (std::size_t at = 0; at < x.size() && sweep >= 0; ++at) {
        ++times[at * colours + detail::lattice::colour_of(x[at])];
      }
    }
    for (std::size_t at = 0; at < x.size(); ++at) {
      const std::uint32_t* own = &times[at * colours];
      const auto commonest = static_cast<int>(std::max_element(own, own + colours) - own);
      if (detail::lattice::is_present(x[at])) x[at] = detail::lattice::cell_of(commonest);
    }
    return field_.to_grid(x);
  }

 private:
  static Eigen::VectorXd with_fidelity(const Eigen::VectorXd& of_field, double last) {
    Eigen::VectorXd all = Eigen::VectorXd::Constant(of_field.size() + 1, last);
    all.head(of_field.size()) = of_field;
    return all;
  }

  state_type& checked(state_type& x, const Eigen::VectorXd& sum) const {
    field_.checked(x);
    detail::require(sum.size() == field_.form_.dimension() + 1, "the sum must have theta's size");
    return x;
  }

  void add(const detail::lattice::counts& seen, Eigen::VectorXd& sum) const {
    field_.form_.add(seen, field_.sites(), field_.sites_->pairs(), sum);
    sum[sum.size() - 1] += static_cast<double>(seen.right_labels);
  }

  lattice_field<E> field_;
  detail::lattice::heat_bath given_labels_;
  double rate_ = 0;
};

}  // namespace monro
