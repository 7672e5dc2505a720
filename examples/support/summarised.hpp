#pragma once

#include <monro/core/result.hpp>
#include <support/fit_program.hpp>

#include <Eigen/Core>

#include <cmath>

namespace support {

/// The root mean square and the largest size of the last `count` components of θ.
inline Eigen::Vector2d sizes_of(const Eigen::VectorXf& theta, Eigen::Index count) {
  if (count == 0) return {0, 0};
  const auto last = theta.tail(count);
  return {last.norm() / std::sqrt(count), last.cwiseAbs().maxCoeff()};
}

/// A solver whose θ is too long to trace or show, and for which `sizes_of` stands in.
template <class Solver>
struct summarised {
  Solver solver;
  Eigen::Index count;

  auto run(fit_program& program) { return solver.run(hook{program, count}); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(solver);
  }

  struct hook {
    fit_program& program;
    Eigen::Index count;

    void observe(const monro::step<Eigen::VectorXf>& taken) {
      const Eigen::Vector2d sizes = sizes_of(taken.theta, count);
      program.observe<Eigen::Vector2d>({taken.n, sizes, sizes, taken.gain, taken.k, taken.moves});
    }
    bool stop(const monro::step<Eigen::VectorXf>& taken) { return program.stop(taken); }
  };
};

}  // namespace support
