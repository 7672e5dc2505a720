#pragma once

#include <monro/math/require.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/differences.hpp>
#include <monro/methods/solve/matrices.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/probe_axes.hpp>
#include <monro/methods/solve/slope.hpp>
#include <monro/methods/solve/survey.hpp>

#include <Eigen/Core>

#include <cmath>
#include <utility>

namespace monro::detail::solver {

/// The whole Jacobian, held as its action on the axes of the probes. If f lies in a subspace, as
/// when a statistic is given twice, the axes span only that subspace and θ moves within it.
class dense_slope final : public slope {
 public:
  dense_slope(field& source, const solve_options& options) : source_(source), options_(options) {}

  void reset(const ArrayXd& widths) override {
    next_.reset(widths);
    flat_.resize(widths.size(), 0);
  }

  grade measure(const probing& request) override {
    if (leaves_subspace(request)) reset(widths());
    if (!request.final) pool_ = {};
    const differences found =
        options_.jacobian ? given(request.theta)
                          : probe_along(source_, request, next_.axes, repeats(request.final));
    model fresh = model_of(next_.axes, found.secant.mean());
    grade earned = judge(found, fresh, request.final);
    earned.sized = next_.adapt(found, request, floors(request, fresh));
    if (!request.final || earned.usable) adopt(std::move(fresh));
    if (!request.final && next_.responsive() && confine(request)) return {};
    return earned;
  }

  [[nodiscard]] double probes() const override {
    return repeats(true) * (4 * static_cast<double>(next_.axes.cols()) + 1);
  }
  [[nodiscard]] ArrayXd widths() const override { return row_norms(model_.axes); }

  [[nodiscard]] VectorXd response(const VectorXd& step) const override {
    return times(model_.image, times(model_.coordinates, step));
  }
  [[nodiscard]] MatrixXd newton(const MatrixXd& drifts) const override {
    return times(model_.newton, drifts);
  }

  [[nodiscard]] VectorXd follow(const VectorXd& h, const ArrayXd& damping) const override {
    const MatrixXd brake = times(model_.coordinates, damping.matrix().asDiagonal() * model_.axes);

    return times(model_.axes,
                 times(inverse(brake + model_.magnitude), times(model_.coordinates, h)));
  }
  [[nodiscard]] bool attracts() const override { return model_.attracts; }

  [[nodiscard]] MatrixXd jacobian() const override {
    return times(model_.image, model_.coordinates) / source_.unit();
  }
  [[nodiscard]] MatrixXd unidentified() const override { return flat_; }

  void serialize(any_archive& archive) override {
    archive_resized(archive, model_.axes, model_.coordinates, model_.image, model_.reduced,
                    model_.newton, model_.magnitude, flat_);
    archive(model_.attracts, next_, pool_);
  }

 private:
  struct model {
    MatrixXd axes;
    MatrixXd coordinates;  // a left inverse of the axes
    MatrixXd image;        // J · axes
    MatrixXd reduced;      // J in those coordinates
    MatrixXd newton;
    MatrixXd magnitude;
    bool attracts = true;
  };

  static int repeats(bool final) { return final ? 8 : 4; }

  static model model_of(const MatrixXd& axes, const MatrixXd& image) {
    const VectorXd units = inverse_deviations(axes.rowwise().squaredNorm());
    const MatrixXd scaled = units.asDiagonal() * axes;
    const MatrixXd left =
        axes.rows() == axes.cols()
            ? inverse(scaled)
            : times(inverse(times(scaled.transpose(), scaled)), scaled.transpose());
    const MatrixXd coordinates = left * units.asDiagonal();
    const MatrixXd reduced = times(coordinates, image);
    return {axes, coordinates, image, reduced, -times(axes, times(inverse(reduced), coordinates)),
            {}};
  }

  void adopt(model fresh) {
    model_ = std::move(fresh);
    // The shift gives a flat direction a sign, and is too small to change any other.
    MatrixXd shifted = model_.reduced;
    const ArrayXd diagonal = shifted.diagonal().array().abs();
    shifted.diagonal().array() -=
        (diagonal > 0).select(1e-10 * diagonal, 1e-10 * diagonal.maxCoeff());
    const MatrixXd sign = matrix_sign(shifted);
    model_.attracts = sign.trace() < 1 - static_cast<double>(sign.rows());
    model_.magnitude = model_.attracts ? MatrixXd(-model_.reduced) : times(model_.reduced, sign);
  }

  // The user's Jacobian in the form of differences. Its change across the probes is their bend.
  [[nodiscard]] differences given(const VectorXd& theta) {
    const auto image_at = [this](const VectorXd& at) {
      const MatrixXd j = options_.jacobian(at);
      require(j.rows() == at.size() && j.cols() == at.size(), "the Jacobian is ", j.rows(), " by ",
              j.cols(), " and theta has ", at.size(), " components");
      return times(j * source_.unit(), next_.axes);
    };
    for (int attempt = 0;; ++attempt) {
      const MatrixXd image = image_at(theta);
      require(all_finite(image), "the Jacobian is not finite where f is");
      const VectorXd offset =
          next_.axes.rowwise().sum() / std::sqrt(static_cast<double>(next_.axes.cols()));
      const MatrixXd above = image_at(theta + offset);
      const MatrixXd below = image_at(theta - offset);
      const MatrixXd bend = (2 * image - above - below) / 8;
      if (all_finite(bend) || attempt == 16)
        return {{{image}}, {{bend}}, {{MatrixXd((above - below) / 4)}}, attempt > 0};
      next_.axes /= 4;
    }
  }

  // Also moves the model to the extrapolated Jacobian, if that is accurate.
  grade judge(const differences& found, model& fresh, bool final) {
    if (!all_finite(fresh.newton)) return {};
    const auto [bend, bend_noise] = distortions(found.bend.after(fresh.newton), fresh.axes);
    const distortion noise = distortions(found.secant.after(fresh.newton), fresh.axes).second;
    grade earned{.usable = noise.worst <= 0.35 && bend.worst <= 0.4 + 2 * bend_noise.worst};
    if (!final || !earned.usable) return earned;

    const repeated best = options_.jacobian ? found.secant : found.extrapolated();
    const distortion error = distortions(best.after(fresh.newton), fresh.axes).second;
    const auto [bow, bow_noise] = distortions(found.bow.after(fresh.newton), fresh.axes);
    // Over a probe that is far too wide the bend can vanish by accident, but then the bow is large.
    const bool bowed = bow.worst > 0.5 + bow_noise.worst;
    const bool straight = bend.first_order <= 0.15 && bend.worst <= 0.4 && !bowed;
    if (bowed || (!straight && bend.worst > 2.5 * bend_noise.worst))
      next_.narrow(bowed ? 0.5 : 0.7);
    if (straight) pool_.add(times(best.mean(), fresh.coordinates), error);
    const distortion left = straight ? pool_.error() : error;
    earned.accurate = straight && left.first_order <= 0.09 && left.worst <= 0.3;
    earned.relative_error = left.first_order;

    earned.curvature = std::max(bow.worst, bow_noise.worst);
    if (earned.accurate)
      fresh = model_of(fresh.axes, times(std::exchange(pool_, {}).mean(), fresh.axes));
    return earned;
  }

  // Rounding, and for a component of f with no noise, a share of what the probes do to its terms.
  [[nodiscard]] ArrayXd floors(const probing& request, const model& fresh) const {
    const ArrayXd share =
        (row_norms(request.noise) > 0).select(ArrayXd::Zero(fresh.axes.rows()), 1);
    const MatrixXd magnitudes = times(fresh.image, fresh.coordinates).cwiseAbs();
    const VectorXd rounding = times(magnitudes, request.theta.cwiseAbs());
    const VectorXd terms = times(magnitudes, row_norms(fresh.axes).matrix());
    const ArrayXd sum =
        std::pow(source_.epsilon(), 0.75) * rounding.array() + 0.1 * share * terms.array();
    return sum.isFinite().select(sum, 0);
  }

  // Looks for directions in which f has no noise, no mean and no response, and drops them.
  bool confine(const probing& request) {
    const Index d = request.theta.size();
    const ArrayXd deviations = row_norms(request.noise);
    if (d == 1 || model_.axes.cols() < d || !(deviations > 0).all()) return false;
    MatrixXd seen(d, request.noise.cols() + d + 1);
    seen << request.noise, model_.image, request.residual;
    for (Index j = request.noise.cols(); j < seen.cols(); ++j) {
      const double size = (seen.col(j).array() / deviations).matrix().norm();
      if (size > 0) seen.col(j) /= size;
    }
    const MatrixXd squares = times(seen, seen.transpose());
    const whitening range(squares);
    if (range.flat().cols() == 0) return false;
    flat_ = range.flat();
    next_.axes = times(squares, range.axes());
    next_.axes *= (widths() / row_norms(next_.axes)).minCoeff();
    return true;
  }

  [[nodiscard]] bool leaves_subspace(const probing& request) const {
    if (flat_.cols() == 0) return false;
    const VectorXd size = request.residual.array().abs() + row_norms(request.noise);
    return (times(flat_.transpose(), request.residual).array().abs() >
            1e-5 * times(flat_.cwiseAbs().transpose(), size).array())
        .any();
  }

  field& source_;
  const solve_options& options_;
  probe_axes next_;
  model model_;
  MatrixXd flat_;
  pooled_jacobian pool_;  // those that were not yet accurate enough
};

}  // namespace monro::detail::solver
