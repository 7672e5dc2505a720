#include <monro/driver.hpp>

double first_normal() {
  monro::generator rng;
  return monro::standard_normal(rng);
}
