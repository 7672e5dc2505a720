// Two units that include the headers must link.
#include <monro/driver.hpp>
#include <monro/models/lattice/grid.hpp>

monro::grid stripes() {
  monro::grid row(1, 201);
  for (std::size_t i = 0; i < row.columns(); ++i) row(0, i) = i / 4 % 2;
  return row;
}
