#pragma once

#include <monro/core/result.hpp>
#include <monro/length/adaptive_length.hpp>
#include <monro/length/exponential_kappa.hpp>
#include <monro/length/measured_kappa.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>
#include <utility>

namespace monro::detail {

/// k for the fits that train on Gibbs sweeps, and the sweeps that their training has left. κ is
/// the larger of what the checks have measured and of a function that grows exponentially with the
/// largest coupling, as the relaxation time can. Fields do not slow a Gibbs sampler.
template <class Theta>
class gibbs_length {
 public:
  /// The couplings are the last components of θ.
  gibbs_length(const Theta& start, std::ptrdiff_t couplings, std::uint64_t max_sweeps)
      : max_sweeps_(max_sweeps), length_(kappa_from(start, couplings)) {}

  /// The length for a stage in which the checks ask for `measured` sweeps a step.
  adaptive_length<measured_kappa<Theta>>& at_least(std::uint64_t measured) {
    measured_kappa<Theta> kappa = length_.kappa();
    kappa.mixing = static_cast<double>(measured);
    return length_ = adaptive_length(std::move(kappa), length_.rule());
  }

  [[nodiscard]] std::uint64_t sweeps_left(std::uint64_t made) const {
    return max_sweeps_ - std::min(made, max_sweeps_);
  }

  /// Why the training of a run that is out of budget cannot go on.
  [[nodiscard]] std::string shortage(const result<Theta>& run, std::uint64_t measured,
                                     bool out_of_time) const {
    if (max_sweeps_ == 0) return "no training was asked for";
    if (sweeps_left(run.moves) < measured) return "the training reached max_sweeps";
    if (out_of_time) return "the time ran out";
    if (run.refused_length <= measured) return "the moves ran out";
    return "the couplings grew so large that a step needs more sweeps than are left";
  }

  template <class Archive>
  void serialize(Archive& archive) {
    length_.serialize(archive);
  }

 private:
  // The samplers resolve a probability to 2⁻²⁴. A coupling of this size takes a unit from certainly
  // off to certainly on, so no data can ask for a larger one.
  static constexpr double saturated_coupling = 2 * 24 * std::numbers::ln2;
  // Two coupled units relax in about e^(|J|/2) sweeps, and κ must grow as the square of that.
  static constexpr double growth_rate = 1;

  static measured_kappa<Theta> kappa_from(const Theta& start, std::ptrdiff_t couplings) {
    const auto largest = [couplings](const Theta& theta) -> double {
      return couplings > 0 ? theta.tail(couplings).cwiseAbs().maxCoeff() : 0;
    };
    const exponential_growth growth{.rate = growth_rate,
                                    .radius = largest(start) + saturated_coupling};
    return {.floor = exponential_kappa(growth, largest)};
  }

  std::uint64_t max_sweeps_;
  adaptive_length<measured_kappa<Theta>> length_;
};

}  // namespace monro::detail
