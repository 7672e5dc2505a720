#pragma once

#include <monro/core/concepts.hpp>
#include <monro/models/pairwise/graph.hpp>

#include <Eigen/Core>

#include <cstddef>

/// The model written with the statistics (x_i − c_i)(x_j − c_j), which hardly correlate with the
/// x_i. One gain then suits fields and couplings.
namespace monro::detail::pairwise {

/// Turns a change of pair frequencies, which comes with the change g of site frequencies, into that
/// of the centred statistics.
template <class Matrix>
void centre_pair(Eigen::Map<Matrix> block, pairwise_graph::edge at, const Matrix& g,
                 const Matrix& c) {
  for (Eigen::Index a = 0; a < block.cols(); ++a) {
    block.col(a) -= g(a, at.i) * c.col(at.j) + c(a, at.i) * g.col(at.j);
  }
}

/// Sets `step` to the change of θ that a gradient makes in the centred model. The gradient is g for
/// the fields, and what `fill(e, block)` writes for the couplings.
template <class Matrix, class Theta, Executor E, class Fill>
void centred_step(const pairwise_graph& graph, const Matrix& g, const Matrix& c, Theta& step,
                  const E& executor, Fill fill) {
  auto fields = graph.fields_of(step);
  fields = g;
  Matrix at_j(graph.states(), graph.edges().size());
  graph.for_each_edge(executor, [&](std::size_t e, pairwise_graph::edge at) {
    auto block = graph.couplings_of(step, e);
    fill(e, block);
    centre_pair(block, at, g, c);
    auto other = at_j.col(static_cast<Eigen::Index>(e)).setZero();
    for (Eigen::Index a = 0; a < block.cols(); ++a) {
      fields(a, at.i) -= block.col(a).dot(c.col(at.j));
      other += c(a, at.i) * block.col(a);
    }
  });
  for (Eigen::Index e = 0; const auto at : graph.edges()) fields.col(at.j) -= at_j.col(e++);
}

}  // namespace monro::detail::pairwise
