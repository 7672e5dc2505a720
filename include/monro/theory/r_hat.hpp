#pragma once

// The released path of this header.

#include <monro/statistics/r_hat.hpp>
