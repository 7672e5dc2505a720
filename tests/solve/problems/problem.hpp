#pragma once

#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>

#include <Eigen/Core>

#include <functional>
#include <string>

namespace suite {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using monro::generator;
using monro::standard_normal;

/// An equation E f(θ, X) = 0 whose root is known without simulation. The functions may be called
/// from several threads at once, so all that changes is in x.
struct problem {
  std::string name;
  VectorXd start;
  VectorXd root;
  MatrixXd jacobian;  ///< h′ at the root, with the dependence of the chain's law on θ.
  VectorXd x0;        ///< The first state. Integers are held as doubles.
  /// One move. If the problem is not `markov`, it draws x afresh and reads neither θ nor x.
  std::function<void(const VectorXd& theta, VectorXd& x, generator& rng)> kernel;
  /// Adds f(θ, x) to sum.
  std::function<void(const VectorXd& theta, const VectorXd& x, VectorXd& sum)> field;
  bool markov = false;
  bool smooth = true;    ///< Whether h is smooth near the root, whatever f is.
  VectorXd scales = {};  ///< The unit of the tolerance in each component, if not 1.
  VectorXd low = {};     ///< A box, if there is one. `root` is then that of the constrained
  VectorXd high = {};    ///< problem.
};

}  // namespace suite
