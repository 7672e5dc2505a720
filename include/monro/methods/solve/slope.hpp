#pragma once

#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/field.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstdint>

namespace monro::detail::solver {

/// Where and how hard to measure the Jacobian.
struct probing {
  const VectorXd& theta;
  const VectorXd& residual;  ///< The mean of f there.
  const MatrixXd& noise;     ///< N, where N Nᵀ is the covariance of f over one mixing time.
  double mixing_time;        ///< In moves.
  std::uint64_t k;           ///< The moves of one probe.
  double growth;             ///< The most by which the next probes may be wider than these.
  bool final;                ///< Whether error bars will rest on it.
  bool travelling = false;   ///< Whether the residual is clear of its noise.
  ArrayXd reach = {};        ///< If given, how wide a probe that finds f constant may grow.

  [[nodiscard]] std::uint64_t warm_up() const {
    return std::max(std::min(moves_of(3 * mixing_time), k / 2), k / 4);
  }
};

/// What a measurement is good for.
struct grade {
  bool sized = false;         ///< The probes had about the right width.
  bool usable = false;        ///< It is good enough for Newton's method,
  bool accurate = false;      ///< and for error bars,
  double relative_error = 0;  ///< which it makes uncertain by this share.
  double curvature = 0;       ///< Over a whole width, the quadratic term of h over the linear one.

  void serialize(any_archive& archive) {
    archive(sized, usable, accurate, relative_error, curvature);
  }
};

/// A local linear model of the mean field h: its Jacobian J, or a diagonal in place of it.
class slope {
 public:
  virtual ~slope() = default;

  /// Forgets everything, and takes the widths of the first probes.
  virtual void reset(const ArrayXd& widths) = 0;
  /// A final measurement that is not usable leaves the model as it was.
  virtual grade measure(const probing& request) = 0;
  /// How many probes a final measurement makes.
  [[nodiscard]] virtual double probes() const = 0;
  /// How far the model was tested in each component of θ.
  [[nodiscard]] virtual ArrayXd widths() const = 0;

  /// The share of its distance from the root that a step of `newton` removes, in the slowest
  /// direction.
  [[nodiscard]] virtual double slowest_rate() const { return 1; }

  /// J s.
  [[nodiscard]] virtual VectorXd response(const VectorXd& step) const = 0;
  /// −J⁻¹ times each column.
  [[nodiscard]] virtual MatrixXd newton(const MatrixXd& drifts) const = 0;
  /// (Λ + |J|)⁻¹ h for a diagonal Λ, where |J| has the eigenvalues of J with their real parts made
  /// positive. It goes where θ' = h(θ) goes: toward an attracting root, and away from any other.
  [[nodiscard]] virtual VectorXd follow(const VectorXd& h, const ArrayXd& damping) const = 0;
  /// Whether no direction repels.
  [[nodiscard]] virtual bool attracts() const { return true; }

  /// Empty in the diagonal form.
  [[nodiscard]] virtual MatrixXd jacobian() const { return {}; }
  [[nodiscard]] virtual MatrixXd unidentified() const { return {}; }

  virtual void serialize(any_archive& archive) = 0;
};

/// The odd and even parts of h at θ ± offset.
struct parts {
  VectorXd odd;
  VectorXd even;
};
inline parts probe_both(field& source, const probing& request, const VectorXd& offset) {
  const VectorXd above = source.probe(request.theta + offset, request.warm_up(), request.k);
  const VectorXd below = source.probe(request.theta - offset, request.warm_up(), request.k);
  return {(above - below) / 2, (above + below) / 2};
}

/// Moves the persistent chain past the random numbers that the last probes used.
inline void move_on(field& source, const probing& request) {
  VectorXd unused(request.theta.size());
  source.average(request.theta, request.warm_up() + request.k, unused);
}

}  // namespace monro::detail::solver
