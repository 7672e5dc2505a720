#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>
#include <string>

namespace test {

template <class... Objects>
std::string save(Objects&... objects) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(objects...);
  return bytes.str();
}

template <class... Objects>
void load(const std::string& saved, Objects&... objects) {
  std::istringstream bytes(saved);
  cereal::BinaryInputArchive{bytes}(objects...);
}

}  // namespace test
