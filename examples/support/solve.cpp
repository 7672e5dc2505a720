// The solver, compiled once for every example and test.
#include <monro/methods/solve/run.hpp>
