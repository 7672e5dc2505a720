#pragma once

#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/any_chain.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <memory>
#include <vector>

namespace monro::detail::solver {

/// Thrown by `field` when the budget cannot pay for a call.
struct moves_spent {};

/// Every use of the user's chain goes through here, and is counted.
class field {
 public:
  /// `epsilon` is that of the type in which the chain receives θ.
  field(any_chain& chain, std::uint64_t max_moves, double epsilon)
      : chain_(chain), initial_(chain.copy()), max_moves_(max_moves), epsilon_(epsilon) {}

  [[nodiscard]] std::uint64_t moves() const { return moves_; }
  [[nodiscard]] double epsilon() const { return epsilon_; }
  /// What every drift has been multiplied by. It is 1 unless the squares of f would underflow.
  [[nodiscard]] double unit() const { return unit_ > 0 ? unit_ : 1; }

  /// k moves of the persistent chain.
  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift,
               std::vector<double>* replicas = nullptr) {
    run(chain_, theta, k, drift, replicas);
  }

  /// The mean of f over k moves at θ, after a warm-up. It runs on a copy of the chain if it can:
  /// then probes between two calls of `average` share their random numbers, and a θ that traps or
  /// spoils the state does no harm.
  VectorXd probe(const VectorXd& theta, std::uint64_t warm_up, std::uint64_t k) {
    const auto copy = chain_.copy();
    return warmed(copy ? *copy : chain_, theta, warm_up, k);
  }

  /// The same from the state in which the chain was given.
  VectorXd afresh(const VectorXd& theta, std::uint64_t warm_up, std::uint64_t k) {
    return warmed(*initial_->copy(), theta, warm_up, k);
  }
  [[nodiscard]] bool can_start_afresh() const { return initial_ != nullptr; }

  void serialize(any_archive& archive) {
    archive(moves_, unit_);
    require_sound(moves_ <= max_moves_, "the count of moves");
  }

 private:
  VectorXd warmed(any_chain& chain, const VectorXd& theta, std::uint64_t warm_up, std::uint64_t k) {
    VectorXd drift(theta.size());
    if (warm_up > 0) run(chain, theta, warm_up, drift, nullptr);
    run(chain, theta, k, drift, nullptr);
    return drift;
  }

  void run(any_chain& chain, const VectorXd& theta, std::uint64_t k, VectorXd& drift,
           std::vector<double>* replicas) {
    if (k > max_moves_ - moves_) throw moves_spent{};
    moves_ += k;
    chain.average(theta, k, drift, replicas);
    if (unit_ == 0) {
      const double largest = drift.cwiseAbs().maxCoeff();
      if (largest > 0) unit_ = largest < 1e-100 && largest > 1e-300 ? 1 / largest : 1;
    }
    if (unit_ > 1) drift *= unit_;
  }

  any_chain& chain_;
  std::unique_ptr<any_chain> initial_;
  std::uint64_t max_moves_;
  double epsilon_;
  std::uint64_t moves_ = 0;
  double unit_ = 0;
};

/// A number of moves, saturated.
inline std::uint64_t moves_of(double count) {
  return count < 0x1p62 ? static_cast<std::uint64_t>(count) : std::uint64_t{1} << 62;
}

}  // namespace monro::detail::solver
