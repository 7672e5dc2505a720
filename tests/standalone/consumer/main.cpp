#include <monro/driver.hpp>
#include <monro/random/lane_generator.hpp>

#include <Eigen/Core>

double first_normal();

// Both dependencies are found, and two units that include the headers link.
int main() {
  monro::generator rng;
  Eigen::Vector2d y;
  monro::normal{}(y, rng);
  return y[0] == first_normal() ? 0 : 1;
}
