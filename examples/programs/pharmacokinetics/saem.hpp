#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/noise/normal.hpp>
#include <monro/random/generator.hpp>
#include <monro/statistics/observed_information.hpp>
#include <pharmacokinetics/population.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/LU>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace pharmacokinetics {

using monro::generator, monro::normal;

/// A `SweepKernel` whose θ is the mean of the sufficient statistics φ − centre, (φ − centre)² and
/// the squared residual. `prepare` is the M-step, and a sweep draws each φ_i given its subject's
/// data.
class saem {
 public:
  struct draw {
    Vector3d phi;
    double residuals;

    template <class Archive>
    void serialize(Archive& archive) {
      monro::saving::archive_value(archive, phi, residuals);
    }
  };
  using state_type = std::vector<draw>;
  using tally_type = vector7;

  saem(std::span<const subject> subjects, double samples, const population& start)
      : subjects_(subjects),
        samples_(samples),
        centre_(start.mean),
        law_(start),
        fits_(subjects.size(), {.mode = start.mean}) {
    for (int i = 0; i < 8; ++i) adapt();
  }

  [[nodiscard]] population maximise(const vector7& s) const {
    return {centre_ + s.head<3>().array(), s.segment<3>(3).array() - s.head<3>().array().square(),
            s[6]};
  }

  /// Centres the statistics on the present mean, and returns those of the present parameters.
  /// Noise under a large gain can drive a variance toward 0, where SAEM hardly moves, so each is
  /// raised to at least what the data of one subject resolve.
  vector7 recentre() {
    Array3d curvature = Array3d::Zero();
    for (const local_fit& fit : fits_) curvature += fit.curvature.diagonal().array();
    const Array3d resolved = (law_.noise * static_cast<double>(fits_.size()) / curvature).min(1);
    centre_ = law_.mean;
    return stacked(Array3d::Zero(), law_.variance.max(resolved), law_.noise);
  }

  /// One Gauss-Newton step toward the mode of each subject, where the curve is then linearised.
  void adapt() {
    for (std::size_t i = 0; i < fits_.size(); ++i) {
      const subject& s = subjects_[i];
      local_fit& fit = fits_[i];
      fit.linearise(s);
      fit.combine(law_);
      const auto cost = [&](const Vector3d& phi) {
        return law_.deviance(phi, squared_residuals(s, phi));
      };
      Vector3d move = fit.centre - fit.mode;
      for (int halvings = 0; halvings < 20 && !(cost(fit.mode + move) <= cost(fit.mode));
           ++halvings)
        move /= 2;
      fit.mode += move;
    }
  }

  void prepare(const vector7& s) {
    if (s == statistics_) return;
    statistics_ = s;
    law_ = maximise(s);
    for (local_fit& fit : fits_) fit.combine(law_);
  }

  [[nodiscard]] static tally_type empty_tally() { return vector7::Zero(); }

  /// Metropolis-Hastings with independent proposals from Student's law of 4 degrees of freedom. Its
  /// tails are heavier than the target's, so the chain is uniformly ergodic.
  void sweep(state_type& x, generator& rng, tally_type& tally) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const local_fit& fit = fits_[i];
      const auto log_weight = [&](const draw& d) {
        const double distance = (fit.root * (d.phi - fit.centre)).squaredNorm();
        return 3.5 * std::log(4 + distance) - law_.deviance(d.phi, d.residuals) / 2;
      };
      Vector3d z;
      normal{}(z, rng);
      z *= std::sqrt(-2 / std::log(rng.uniform() * rng.uniform()));
      const Vector3d phi = fit.centre + fit.spread * z;
      const draw proposal{phi, squared_residuals(subjects_[i], phi)};
      if (std::log(rng.uniform()) < log_weight(proposal) - log_weight(x[i])) x[i] = proposal;
      const Array3d offset = x[i].phi.array() - centre_;
      tally += stacked(offset, offset.square(), x[i].residuals);
    }
  }

  void finish(const tally_type& tally, std::uint64_t count, vector7& drift) const {
    drift << tally.head<6>() / static_cast<double>(fits_.size()), tally[6] / samples_;
    drift = drift / static_cast<double>(count) - statistics_;
    if (!(law_.variance.minCoeff() > 0 && law_.noise > 0)) drift.setConstant(NAN);
  }

  [[nodiscard]] bool is_state(const state_type& x) const { return x.size() == fits_.size(); }

  /// The centre gives θ its meaning. The proposals need not be saved, as any will do.
  template <class Archive>
  void serialize(Archive& archive) {
    monro::saving::archive_value(archive, centre_);
    statistics_.setConstant(NAN);
  }

  /// Every subject this many of its own standard deviations from its mode.
  [[nodiscard]] state_type start(double offset) const {
    state_type x;
    for (std::size_t i = 0; i < fits_.size(); ++i) {
      const Vector3d phi = fits_[i].mode + fits_[i].spread * Vector3d::Constant(offset);
      x.push_back({phi, squared_residuals(subjects_[i], phi)});
    }
    return x;
  }

  /// Of the logarithms of the reported parameters, from the observed information.
  [[nodiscard]] vector7 standard_errors(state_type x, generator rng, int sweeps) const {
    monro::completion_sums sums(vector7::SizeAtCompileTime, std::ssize(x));
    tally_type unused = empty_tally();
    for (int n = 0; n < sweeps; ++n) {
      sweep(x, rng, unused);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Array3d pull = (x[i].phi.array() - law_.mean) / law_.variance;
        const Array3d half_squares = pull.square() * law_.variance / 2;
        const double misfit = x[i].residuals / law_.noise;
        const vector7 score = stacked(pull, half_squares - 0.5,
                                      misfit - static_cast<double>(subjects_[i].samples.size()));
        Eigen::Matrix<double, 7, 7> information =
            stacked(law_.variance.inverse(), half_squares, 2 * misfit).asDiagonal();
        for (int j = 0; j < 3; ++j) information(j, j + 3) = information(j + 3, j) = pull[j];
        sums.add(static_cast<std::ptrdiff_t>(i), monro::coefficients(score),
                 monro::coefficients(information));
      }
    }
    return inverted(sums.information().observed()).diagonal().sqrt().vector();
  }

 private:
  // A normal approximation to the law of one subject's φ given its data.
  struct local_fit {
    Vector3d mode;
    Matrix3d curvature = Matrix3d::Zero();
    Vector3d pull = Vector3d::Zero();
    Vector3d centre = Vector3d::Zero();
    Matrix3d root = Matrix3d::Zero();  // of the precision
    Matrix3d spread = Matrix3d::Zero();

    void linearise(const subject& s) {
      const auto moved = [&](int j) { return curve(mode + 1e-5 * Vector3d::Unit(j)); };
      const curve here(mode), ka = moved(0), volume = moved(1), clearance = moved(2);
      curvature.setZero();
      pull.setZero();
      for (const auto [t, y] : s.samples) {
        const Vector3d slope =
            (Array3d(ka(t), volume(t), clearance(t)) - here(t)) * s.amount / 1e-5;
        curvature += slope * slope.transpose();
        pull += slope * (y - s.amount * here(t) + slope.dot(mode));
      }
    }

    void combine(const population& law) {
      Matrix3d precision = curvature / law.noise;
      precision.diagonal().array() += law.variance.inverse();
      root = precision.llt().matrixU();
      spread = root.inverse();
      centre =
          spread * (spread.transpose() * (pull / law.noise + (law.mean / law.variance).matrix()));
    }
  };

  std::span<const subject> subjects_;
  double samples_;
  Array3d centre_;
  vector7 statistics_ = vector7::Constant(NAN);
  population law_;
  std::vector<local_fit> fits_;
};

}  // namespace pharmacokinetics
