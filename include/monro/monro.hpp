#pragma once

// The whole library.

#include <monro/driver.hpp>
#include <monro/noise/correlated_normal.hpp>
