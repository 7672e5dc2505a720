#pragma once

#include <monro/parallel/mpi_executor.hpp>

namespace test {

/// MPI starts with the first test, since Catch2's `main` is compiled once for all the test
/// programs.
inline monro::mpi_executor<> all_ranks(int threads = 1) {
  static const monro::mpi_session session;
  return monro::mpi_executor(monro::thread_executor(threads));
}

}  // namespace test
