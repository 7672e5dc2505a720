#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/differences.hpp>
#include <monro/methods/solve/matrices.hpp>
#include <monro/methods/solve/slope.hpp>
#include <monro/methods/solve/survey.hpp>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <utility>

namespace monro::detail::solver {

/// Chooses the offsets of the probes, one to a column. Measured against the noise of f, their
/// responses should be orthogonal, of one size, clear of chance and still linear. The axes then
/// have the shape of J⁻¹SJ⁻ᵀ, whatever the units and the condition of J.
class probe_axes {
  using flags = Eigen::ArrayX<bool>;

 public:
  MatrixXd axes;

  void reset(const ArrayXd& widths) {
    axes = widths.matrix().asDiagonal();
    ceiling_ = math::infinity;
  }

  /// Asks for narrower probes next time.
  void narrow(double factor) {
    ceiling_ = std::min(ceiling_, factor * target_);
    narrowed_ = true;
  }

  /// Whether every axis gave a response that is clear of chance, in the last `adapt`.
  [[nodiscard]] bool responsive() const { return responsive_; }

  /// Improves the axes from what they found, and returns whether they were about right. `floors` is
  /// the least change worth resolving in each component of f.
  bool adapt(const differences& found, const probing& request, const ArrayXd& floors) {
    const reading seen(found, request, floors);
    responsive_ = seen.clear.all();
    choose_target(seen, request, found.clipped);
    if (responsive_ && !seen.too_wide.any()) return turn(seen, request.growth);

    // A bend as large as the response means that h has saturated, or exploded, well within reach.
    const flags saturated = seen.too_wide && seen.bend > 0.8 * seen.size;
    ArrayXd factors =
        stretch(seen.clear.select(seen.size.square() - seen.noise.square(), 0), request.growth);
    factors = seen.too_wide.select(factors.min(0.5), factors);
    factors = saturated.select(factors.min(0.125), factors);
    for (Index j = 0; j < axes.cols() && request.reach.size() > 0; ++j) {
      if (seen.clear[j] || seen.noise[j] > seen.independent / 8) continue;
      const double room = 1 / (axes.col(j).array().abs() / request.reach).maxCoeff();
      factors[j] = std::min(factors[j], std::max(room, 1.0));
    }
    axes *= factors.matrix().asDiagonal();
    // A flat direction, once mixed into every axis, would drag the sound ones down with it.
    if (request.travelling && saturated.any() && axes.rows() == axes.cols()) reset(row_norms(axes));
    return false;
  }

  void serialize(any_archive& archive) {
    archive_resized(archive, axes);
    archive(ceiling_, target_, responsive_, narrowed_);
  }

 private:
  // The response to each axis, in deviations of f over one mixing time.
  struct reading {
    MatrixXd response;
    ArrayXd size, noise, bend, bend_noise;
    double draws;        // mixing times in all the repeats of a probe
    double independent;  // the noise there would be with no common random numbers
    double allowed_bend;
    flags clear, bent, too_wide;

    reading(const differences& found, const probing& request, const ArrayXd& floors)
        : draws(static_cast<double>(found.secant.values.size()) * static_cast<double>(request.k) /
                request.mixing_time),
          independent(std::sqrt(static_cast<double>(floors.size()) / (2 * draws))),
          allowed_bend(request.final ? 0.12 : 0.3) {
      MatrixXd covariance = times(request.noise, request.noise.transpose());
      covariance.diagonal().array() += 1e-5 * covariance.diagonal().array() + floors.square() +
                                       (0.3 * request.residual.array()).square();
      const MatrixXd metric = whitening(covariance).axes().transpose();
      const repeated secants = found.secant.after(metric);
      const repeated bends = found.bend.after(metric);
      response = secants.mean();
      size = column_roots(response.cwiseAbs2());
      noise = column_roots(secants.variance());
      bend = column_roots(bends.mean().cwiseAbs2());
      bend_noise = column_roots(bends.variance());
      // Common random numbers resolve the faintest tail of a field, which is no guide from afar.
      clear = size > 2 * noise && size > (request.travelling ? 1e-2 : 1e-8);
      bent = clear && size > 3 * noise && bend > 2.5 * bend_noise && bend > allowed_bend * size;
      // Probes that are far noisier than the chain at θ have gone where it behaves otherwise.
      too_wide = bent || (noise > 3 * independent && noise > size / 4);
    }
  };

  static ArrayXd column_roots(const MatrixXd& squares) {
    return squares.colwise().sum().transpose().array().sqrt();
  }

  // The least response falls with the sixth root of the moves, as the best central difference does.
  void choose_target(const reading& seen, const probing& request, bool clipped) {
    const double least = 0.6 * std::pow(seen.draws, -1.0 / 6);
    const double room = (seen.allowed_bend * seen.size / (seen.bend + seen.bend_noise).max(1e-300))
                            .sqrt()
                            .minCoeff();
    if (!std::exchange(narrowed_, false))
      ceiling_ *= std::clamp(room, 1.1, request.final ? 1.5 : 4.0);
    ceiling_ = std::min(ceiling_, seen.bent.select(seen.size / 2, math::infinity).minCoeff());
    if (clipped && responsive_) ceiling_ = std::min(ceiling_, seen.size.minCoeff());
    if (request.travelling) ceiling_ = std::max(ceiling_, least / 8);
    // Noise that grows with the probe counts only up to what independent runs would have.
    const double chance = std::min(std::sqrt(seen.noise.square().mean()), seen.independent);
    const double margin =
        request.final ? std::max(12.0, 45 / std::sqrt(static_cast<double>(axes.rows()))) : 6;
    target_ = std::min(ceiling_, std::max(least, margin * chance));
  }

  // Stretches each singular direction of the response toward the target.
  bool turn(const reading& seen, double growth) {
    MatrixXd products = times(seen.response.transpose(), seen.response);
    products.diagonal().array() -= seen.noise.square();
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(products);
    const ArrayXd factors = stretch(solver.eigenvalues(), growth);
    const MatrixXd& v = solver.eigenvectors();
    axes = times(axes, times(v * factors.matrix().asDiagonal(), v.transpose()));
    return (factors > 0.4 && factors < 1.99).all();
  }

  [[nodiscard]] ArrayXd stretch(const ArrayXd& squared_responses, double growth) const {
    return (target_ / squared_responses.max(1e-300).sqrt()).max(1.0 / 64).min(growth);
  }

  double ceiling_ = math::infinity;  // the largest response that has not been seen to bend
  double target_ = 1;
  bool responsive_ = false;
  bool narrowed_ = false;
};

}  // namespace monro::detail::solver
