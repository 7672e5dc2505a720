#pragma once

#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/matrices.hpp>
#include <monro/methods/solve/slope.hpp>
#include <monro/methods/solve/survey.hpp>
#include <monro/noise/normal.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <utility>

namespace monro::detail::solver {

/// A diagonal in place of the Jacobian, in time and memory linear in d. It serves as a
/// preconditioner only: the error bars of this form come from the iterates.
class diagonal_slope final : public slope {
 public:
  explicit diagonal_slope(field& source) : source_(source) {}

  void reset(const ArrayXd& widths) override {
    next_ = widths;
    powers_ = last_factors_ = ArrayXd::Ones(widths.size());
    ceilings_ = ArrayXd::Constant(widths.size(), math::infinity);
  }

  grade measure(const probing& request) override {
    const ArrayXd deviations = row_norms(request.noise);
    const auto [full, half, bow, chance] = read(request, deviations);
    const Eigen::ArrayX<bool> saturated = 2 * half - full > 0.3 * full + 9 * chance;
    ceilings_ = saturated.select(full / 2, 1.2 * ceilings_);
    const ArrayXd target = (0.16 * deviations.square() + 0.01 * request.residual.array().square())
                               .sqrt()
                               .min(ceilings_);
    const ArrayXd factors =
        saturated.select(0.25, (full > 0).select(target / full, request.growth));

    const bool sized = (factors > 0.3 && factors < 2).cast<double>().mean() >= 0.9;
    if (sized || !request.final) {
      widths_ = next_;
      stiffness_ = full.max(target / 2).max(1e-150) / widths_;
      measure_spectrum(request);
    }
    resize((target > 0).select(factors, 1), request.growth);
    return {.sized = sized,
            .usable = sized,
            .accurate = sized,
            .curvature = std::sqrt((bow / full.max(target / 2).max(1e-150)).square().mean())};
  }

  [[nodiscard]] double probes() const override { return 6.0 * groups + 2 * krylov_steps + 2; }
  [[nodiscard]] ArrayXd widths() const override { return widths_; }
  [[nodiscard]] double slowest_rate() const override { return slowest_; }

  [[nodiscard]] VectorXd response(const VectorXd& step) const override {
    return -stiffness_ * step.array();
  }
  [[nodiscard]] MatrixXd newton(const MatrixXd& drifts) const override {
    return drifts.array().colwise() / stiffness_;
  }
  [[nodiscard]] VectorXd follow(const VectorXd& h, const ArrayXd& damping) const override {
    return h.array() / (stiffness_ + damping);
  }

  void serialize(any_archive& archive) override {
    archive_resized(archive, next_, powers_, last_factors_, ceilings_, widths_, stiffness_);
    archive(rng_, slowest_);
  }

 private:
  static constexpr int groups = 8;
  static constexpr Index krylov_steps = 12;

  // |J_ii| times the width of component i, and the like.
  struct reading {
    ArrayXd full;
    ArrayXd half;    // at half the width
    ArrayXd bow;     // the quadratic term
    ArrayXd chance;  // the noise of `full`
  };

  // Each probe moves a random group of components with random signs.
  reading read(const probing& request, const ArrayXd& deviations) {
    const Index d = next_.size();
    Eigen::ArrayXi group(d);
    ArrayXd offsets(d);
    for (Index i = 0; i < d; ++i) {
      group[i] = static_cast<int>(rng_.below(groups));
      offsets[i] = rng_.below(2) == 0 ? -next_[i] : next_[i];
    }
    const auto at = [&](double length) {
      parts own{VectorXd::Zero(d), VectorXd::Zero(d)};
      for (int g = 0; g < groups; ++g) {
        const parts found = probe_both(source_, request, (group == g).select(length * offsets, 0));
        for (Index i = 0; i < d; ++i) {
          if (group[i] != g) continue;
          // A probe that leaves the domain reads as far too wide.
          const bool finite = std::abs(found.odd[i]) < 1e100;
          own.odd[i] = finite ? std::abs(found.odd[i]) : length * 1e100;
          own.even[i] = finite ? found.even[i] : 0;
        }
      }
      return own;
    };
    const parts full = at(1);
    const parts half = at(0.5);
    move_on(source_, request);
    // A repeat shows what share of the noise of independent runs the common random numbers leave.
    const ArrayXd independent =
        deviations * std::sqrt(request.mixing_time / static_cast<double>(2 * request.k));
    const ArrayXd gaps = (at(0.5).odd - half.odd).array() / independent.max(1e-150);
    return {full.odd, half.odd, 4.0 / 3 * (full.even - half.even),
            independent * std::min(1.0, std::sqrt(gaps.square().mean()))};
  }

  // A width that turns back is changed more gently, since its response may be far from linear.
  void resize(const ArrayXd& factors, double growth) {
    powers_ = ((factors > 1) == (last_factors_ > 1))
                  .select((1.25 * powers_).min(1), (powers_ / 2).max(0.125));
    last_factors_ = factors;
    for (Index i = 0; i < next_.size(); ++i) {
      next_[i] *= std::pow(std::clamp(factors[i], 1.0 / 64, growth), powers_[i]);
    }
  }

  // The extreme singular values of J over its diagonal, by Arnoldi's method. The largest limits the
  // step, and the smallest says how many steps θ takes to relax.
  void measure_spectrum(const probing& request) {
    const Index d = widths_.size();
    const double length = std::sqrt(static_cast<double>(d));
    MatrixXd basis(d, krylov_steps + 1);
    MatrixXd reduced = MatrixXd::Zero(krylov_steps + 1, krylov_steps);
    VectorXd v(d);
    normal(0.5, 1)(v, rng_);
    Index steps = 0;
    for (double rest = 1; steps < std::min(krylov_steps, d) && rest > 1e-6; ++steps) {
      basis.col(steps) = v.normalized();
      // The largest entry of a probe stays within a few widths.
      const double reach = std::min(length, 3 / basis.col(steps).cwiseAbs().maxCoeff());
      v = probe_both(source_, request, reach * basis.col(steps).array() * widths_).odd.array() /
          (reach * stiffness_ * widths_);
      if (!std::isfinite(v.squaredNorm())) break;
      // Gram-Schmidt needs a second pass when, as here, the operator is close to the identity.
      for (Index pass = 0; pass < 2 * (steps + 1); ++pass) {
        const Index j = pass % (steps + 1);
        const double along = basis.col(j).dot(v);
        reduced(j, steps) += along;
        v -= along * basis.col(j);
      }
      rest = reduced(steps + 1, steps) = v.norm();
    }
    move_on(source_, request);
    slowest_ = 1;
    if (steps == 0) return;
    const MatrixXd used = reduced.leftCols(steps);
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(times(used.transpose(), used));
    const double largest = std::sqrt(std::max(solver.eigenvalues()[steps - 1], 1.0));
    stiffness_ *= largest;
    slowest_ = std::sqrt(std::max(solver.eigenvalues()[0], 0.0)) / largest;
  }

  field& source_;
  generator rng_;
  ArrayXd next_;  // the widths of the next probes
  ArrayXd powers_;
  ArrayXd last_factors_;
  ArrayXd ceilings_;  // responses that have been seen to saturate
  ArrayXd widths_;
  ArrayXd stiffness_;
  double slowest_ = 1;
};

}  // namespace monro::detail::solver
