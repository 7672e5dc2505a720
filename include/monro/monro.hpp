#pragma once

// The whole library.

#include <monro/driver.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/noise/correlated_normal.hpp>
