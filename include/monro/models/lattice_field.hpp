#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/models/lattice/grid.hpp>
#include <monro/models/lattice/heat_bath.hpp>
#include <monro/models/lattice/potts_form.hpp>
#include <monro/models/lattice/pseudo_likelihood.hpp>
#include <monro/models/lattice/region.hpp>
#include <monro/models/lattice/swendsen_wang.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace monro {

struct lattice_options {
  int colours = 0;        ///< From 2 to 16. By default, one more than the largest in the grid.
  bool field = true;      ///< Whether θ has fields before its coupling.
  bool periodic = false;  ///< Whether sides of 3 or more sites wrap round.
};

/// The Ising or Potts model on the sites of a grid, each with four neighbours, as a `SweepKernel`
/// and an `ExponentialFamily`. On two colours θ = (α, β) and p(s) ∝ exp(α Σ s_i + β Σ s_i s_j),
/// where colour 1 is s = +1. On more, θ = (a_1, ..., b) and p(x) ∝ exp(Σ a_c #{x = c} + b #{equal
/// pairs}). Copies share the data.
template <Executor E = thread_executor>
class lattice_field {
 public:
  /// A configuration, in about one byte a site. `to_grid` reads it.
  using state_type = detail::lattice::cell_array;
  using tally_type = Eigen::VectorXd;

  /// A sweep of more than about 230,000 sites runs on the executor.
  explicit lattice_field(const grid& data, lattice_options options = {}, E executor = E{})
      : form_{colours_of(data, options.colours), options.field},
        sites_(std::make_shared<const detail::lattice::region>(data, options.periodic)),
        data_(std::make_shared<const state_type>(sites_->encode(std::cref(data)))),
        observed_(statistics(*data_)),
        executor_(std::move(executor)) {
    detail::require(sites_->sites() > 0, "every site of the grid is outside the region");
    detail::require(form_.field || sites_->pairs() > 0,
                    "no two sites are neighbours, so a model with no field has nothing to fit");
    prepare(empty_tally());
  }

  [[nodiscard]] int colours() const { return form_.colours; }
  [[nodiscard]] std::int64_t sites() const { return sites_->sites(); }
  [[nodiscard]] const state_type& data() const { return *data_; }
  [[nodiscard]] grid to_grid(const state_type& x) const { return sites_->decode(checked(x)); }

  /// Whether x has this model's sites and colours, as one that was loaded may not.
  [[nodiscard]] bool is_state(const state_type& x) const {
    using namespace detail::lattice;
    return std::ranges::equal(x, data(), [this](cell own, cell seen) {
      if (!is_present(seen)) return own == seen;
      return (own & absent) == (seen & absent) && colour_of(own) < colours();
    });
  }

  /// The statistics that multiply θ in the exponent.
  [[nodiscard]] Eigen::VectorXd statistics(const state_type& x) const {
    Eigen::VectorXd sum = empty_tally();
    form_.add(count(x), sites_->sites(), sites_->pairs(), sum);
    return sum;
  }

  /// The maximum pseudo-likelihood estimate, with a ridge too slight to do more than keep it
  /// finite. It is quick and consistent, but less precise than maximum likelihood.
  [[nodiscard]] Eigen::VectorXd initial_estimate() const {
    return detail::lattice::pseudo_likelihood_estimate(*sites_, *data_, form_, 0.01);
  }

  /// States far from each other: noise, each colour alone, and the two checkerboards.
  [[nodiscard]] std::size_t dispersed_count() const { return colours() + 3; }
  [[nodiscard]] state_type dispersed(std::size_t number, generator& rng) const {
    const int which = static_cast<int>(number);
    return sites_->encode([&](std::ptrdiff_t row, std::ptrdiff_t column) -> int {
      if (!detail::lattice::is_present(data()[sites_->memory().position(row, column)])) {
        return grid::outside;
      }
      if (which == 0) return static_cast<int>(rng.below(colours()));
      return which <= colours() ? which - 1 : static_cast<int>((row + column + which) % 2);
    });
  }

  [[nodiscard]] std::vector<Eigen::MatrixXd> symmetries() const { return form_.shifts(sites(), 0); }
  [[nodiscard]] swendsen_wang cluster_kernel() const { return {sites_, form_}; }

  /// Independent sites with the data's shares of the colours, or equal shares if there is no field.
  [[nodiscard]] known_likelihood reference(const Eigen::VectorXd& /*near*/) const {
    Eigen::VectorXd theta = empty_tally();
    const auto colour = count(*data_).colour;
    for (int c = 1; c <= form_.fields(); ++c) {
      theta[c - 1] = std::log((static_cast<double>(colour[c]) + 0.5) /
                              (static_cast<double>(colour[0]) + 0.5)) /
                     form_.scale();
    }
    const auto law = form_.law(theta);
    double total = 0;
    for (int c = 0; c < colours(); ++c) total += std::exp(law.log_weight(c, 0));
    double value = 0;
    for (int c = 0; c < colours(); ++c) {
      value += static_cast<double>(colour[c]) * (law.log_weight(c, 0) - std::log(total));
    }
    return {theta, value};
  }

  void prepare(const Eigen::VectorXd& theta) {
    heat_bath_ = detail::lattice::heat_bath(form_.law(theta));
  }

  [[nodiscard]] tally_type empty_tally() const { return Eigen::VectorXd::Zero(form_.dimension()); }

  /// Updates every site once, and adds the statistics of the new state to the tally.
  void sweep(state_type& x, generator& rng, tally_type& tally) const {
    checked(x);
    detail::require(tally.size() == observed_.size(), "the tally must come from empty_tally()");
    form_.add(heat_bath_.sweep(*sites_, x, rng, executor_), sites_->sites(), sites_->pairs(),
              tally);
  }

  /// The drift is the score: the observed statistics minus their mean.
  void finish(const tally_type& tally, std::uint64_t count, Eigen::VectorXd& drift) const {
    drift = observed_ - tally / static_cast<double>(count);
  }

  [[nodiscard]] bool uses_threads() const {
    return detail::lattice::heat_bath::uses_threads(*sites_);
  }

 private:
  template <Executor>
  friend class noisy_lattice;

  [[nodiscard]] detail::lattice::counts count(const state_type& x) const {
    using namespace detail::lattice;
    counts seen;
    sites_->for_each_site(checked(x), [&](cell site, const std::array<cell, 4>& beside) {
      ++seen.colour[colour_of(site)];
      seen.equal_pairs += (freeze(site) == freeze(beside[0])) + (freeze(site) == freeze(beside[2]));
    });
    return seen;
  }

  static int colours_of(const grid& data, int stated) {
    int needed = 2;
    for (std::size_t row = 0; row < data.rows(); ++row) {
      for (std::size_t column = 0; column < data.columns(); ++column) {
        if (data(row, column) != grid::outside) needed = std::max(needed, data(row, column) + 1);
      }
    }
    const int colours = stated == 0 ? needed : stated;
    detail::require(colours >= 2 && colours <= grid::max_colours,
                    "a lattice model has from 2 to 16 colours, not ", colours);
    detail::require(colours >= needed, "the grid has the colour ", needed - 1,
                    " (counted from 0), but the model has only ", colours);
    return colours;
  }

  const state_type& checked(const state_type& x) const {
    detail::require(x.size() == data_->size(), "the state belongs to another lattice");
    return x;
  }

  detail::lattice::potts_form form_;
  std::shared_ptr<const detail::lattice::region> sites_;
  std::shared_ptr<const state_type> data_;
  Eigen::VectorXd observed_;
  E executor_;
  detail::lattice::heat_bath heat_bath_;
};

}  // namespace monro
