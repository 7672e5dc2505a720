#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro {

/// A `Chain` of replicas that can be compared: `chain.average(theta, k, drift, visit)` also calls
/// `visit(own)` with the drift of each replica, or of each fixed group of them, in a fixed order.
template <class C, class Theta>
concept ReplicatedChain = Chain<C, Theta> && requires(C& chain, const Theta& theta, std::uint64_t k,
                                                      Theta& drift, void (*visit)(const Theta&)) {
  chain.average(theta, k, drift, visit);
};

namespace detail::solver {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

template <Coefficients From, Coefficients To>
void copy_values(const From& from, To& to) {
  require(dimension(from) == dimension(to), "the drift has ", dimension(from),
          " components and theta has ", dimension(to));
  std::ranges::transform(coefficients(from), coefficients(to).begin(),
                         [](auto value) { return static_cast<scalar_t<To>>(value); });
}

/// A chain with its types erased, so that the solver is compiled once for all of them.
class any_chain {
 public:
  virtual ~any_chain() = default;
  /// If `replicas` is given, the drifts of the replicas are appended to it.
  virtual void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift,
                       std::vector<double>* replicas) = 0;
  /// Null if the chain cannot be copied.
  [[nodiscard]] virtual std::unique_ptr<any_chain> copy() const = 0;
};

/// Holds a chain, or refers to one if C is a reference.
template <class C, Parameter Theta>
class erased_chain final : public any_chain {
  using chain_type = std::remove_reference_t<C>;

 public:
  erased_chain(std::conditional_t<std::is_reference_v<C>, C, const C&> chain, const Theta& shape)
      : chain_(chain), theta_(shape), drift_(shape) {}

  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift,
               [[maybe_unused]] std::vector<double>* replicas) override {
    copy_values(theta, theta_);
    if constexpr (ReplicatedChain<chain_type, Theta>) {
      if (replicas != nullptr) {
        chain_.average(std::as_const(theta_), k, drift_, [replicas](const Theta& own) {
          for (const auto value : coefficients(own))
            replicas->push_back(static_cast<double>(value));
        });
        return copy_values(drift_, drift);
      }
    }
    chain_.average(std::as_const(theta_), k, drift_);
    copy_values(drift_, drift);
  }

  [[nodiscard]] std::unique_ptr<any_chain> copy() const override {
    if constexpr (std::copy_constructible<chain_type>) {
      return std::make_unique<erased_chain<chain_type, Theta>>(chain_, theta_);
    } else {
      return nullptr;
    }
  }

 private:
  C chain_;
  Theta theta_;
  Theta drift_;
};

}  // namespace detail::solver
}  // namespace monro
