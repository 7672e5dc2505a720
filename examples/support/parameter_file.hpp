#pragma once

#include <monro/models/pairwise/graph.hpp>

#include <Eigen/Core>

#include <string>

namespace support {

/// A pairwise model on the complete graph, whose states are the letters of an alphabet.
struct potts_model {
  std::string alphabet;
  monro::pairwise_graph graph;
  Eigen::VectorXf theta = {};
};

/// Writes lines `J i j A C value`, then `h i A value`, with sites counted from 0.
void write_parameters(const std::string& file, const potts_model& model);

/// Reads such a file. It must have every h, and a J that it lacks is 0. An empty alphabet asks for
/// the letters of the h lines; with another, a state may also be its number. A model that needs
/// more than `max_bytes` to fit is refused.
potts_model read_parameters(const std::string& file, std::string alphabet, double max_bytes);

}  // namespace support
