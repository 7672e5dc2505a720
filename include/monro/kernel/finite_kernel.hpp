#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/math/stochastic_matrix.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

namespace monro {

/// A chain on the states 0, ..., n − 1. It is given a row-stochastic matrix, or a function from θ
/// to one, which is called once a block. Probabilities are resolved to 2⁻⁵².
template <std::move_constructible Source>
class finite_kernel {
 public:
  explicit finite_kernel(Source source) : source_(std::move(source)) {
    if constexpr (Matrix<Source>) tabulate(source_);
  }

  template <Parameter Theta>
  void prepare(const Theta& theta) {
    if constexpr (!Matrix<Source>) {
      static_assert(Matrix<decltype(source_(theta))>,
                    "finite_kernel needs a matrix, or a function of theta that returns one");
      tabulate(source_(theta));
    }
  }

  template <Parameter Theta, std::integral State>
  void operator()(const Theta& /*theta*/, State& x, generator& rng) const {
    detail::require(static_cast<std::size_t>(x) < states_, "state ", x,
                    " is not one of the kernel's ", states_, ", counted from 0");
    const double* row = &cumulative_[static_cast<std::size_t>(x) * states_];
    x = static_cast<State>(std::upper_bound(row, row + states_ - 1, rng.uniform()) - row);
  }

 private:
  template <Matrix M>
  void tabulate(const M& p) {
    require_stochastic(p);
    states_ = static_cast<std::size_t>(p.rows());
    cumulative_.resize(states_ * states_);
    double* row = cumulative_.data();
    for (decltype(p.rows()) i = 0; i < p.rows(); ++i, row += states_) {
      double sum = 0;
      for (decltype(i) j = 0; j < p.cols(); ++j) row[j] = sum += p(i, j);
      // Ending at exactly 1 keeps rounding from leading to a state of probability 0.
      if (sum != 1) std::for_each(row, row + states_, [sum](double& value) { value /= sum; });
    }
  }

  Source source_;
  std::size_t states_ = 0;
  std::vector<double> cumulative_;
};

template <ParameterValue M>
finite_kernel(M) -> finite_kernel<detail::plain_t<M>>;

}  // namespace monro
