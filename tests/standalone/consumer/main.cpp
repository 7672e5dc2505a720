#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/version.hpp>

#include <cmath>
#include <cstdio>

monro::grid stripes();

// A row of spins with no field has tanh β = the mean of s_i s_{i+1}, which is 1/2 here.
int main() {
  const auto fit = monro::maximum_likelihood(monro::lattice_field(stripes(), {.field = false}),
                                             {.tolerance = 0.2, .threads = 1});
  std::printf("monro %d.%d.%d: %s\n", MONRO_VERSION_MAJOR, MONRO_VERSION_MINOR, MONRO_VERSION_PATCH,
              to_string(fit.status).data());
  return std::abs(fit.theta[0] - std::atanh(0.5)) < 0.3 * fit.standard_error[0] ? 0 : 1;
}
