#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>
#include <string>

namespace test {

// Objects, since cereal would take functions of these names for the serialisers of a test's types.
inline constexpr auto save = [](auto&... objects) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(objects...);
  return bytes.str();
};

inline constexpr auto load = [](const std::string& saved, auto&... objects) {
  std::istringstream bytes(saved);
  cereal::BinaryInputArchive{bytes}(objects...);
};

}  // namespace test
