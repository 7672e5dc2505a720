#pragma once

#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/fields.hpp>

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>

/// The solvers in tests/methods/version_1, each of which has the number 77 after it.
namespace test {

inline std::string version_1_bytes(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(MONRO_SOURCE_DIR "/tests/methods/version_1/" + name + ".bin",
                         std::ios::binary)
               .rdbuf();
  return bytes.str();
}

/// Checks that the solver reads its state to the end, and no further.
template <class Solver>
void load_version_1(const std::string& name, Solver& solver) {
  std::uint64_t after = 0;
  load(version_1_bytes(name), solver, after);
  CHECK(after == 77);
}

/// As `run_damaged`, for a save with no fields: it overwrites each byte in turn.
template <class Make>
std::pair<int, int> run_damaged_version_1(const std::string& name, Make make) {
  const std::string sound = version_1_bytes(name);
  std::pair<int, int> counts;
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string damaged = sound;
    damaged[at] = "\x7f\xff\x01"[at % 3];
    try_resuming(damaged, make, counts);
  }
  return counts;
}

}  // namespace test
