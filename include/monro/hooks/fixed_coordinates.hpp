#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

namespace monro {

/// Holds these coordinates of θ, counted from 0, at their starting values and solves the equations
/// of the others. Wherever it stands among the hooks, their drift is zeroed before any
/// preconditioner and their values are restored after any projection.
class fixed_coordinates {
 public:
  fixed_coordinates(std::initializer_list<std::size_t> indices) : indices_(indices) {}
  explicit fixed_coordinates(std::vector<std::size_t> indices) : indices_(std::move(indices)) {}

  [[nodiscard]] const std::vector<std::size_t>& fixed() const { return indices_; }

 private:
  std::vector<std::size_t> indices_;
};

}  // namespace monro
