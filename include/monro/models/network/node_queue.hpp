#pragma once

#include <monro/models/network/graph.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::ergm {

/// A set of nodes that is emptied in ascending order. It is a bit for each node and a bit for each
/// word of those, so that adding takes no branch.
class node_queue {
 public:
  explicit node_queue(node nodes) : bits_(nodes / 64 + 1), words_(nodes / 4096 + 1) {}

  void add(node i, bool wanted = true) {
    bits_[i / 64] |= std::uint64_t{wanted} << i % 64;
    words_[i / 4096] |= std::uint64_t{wanted} << i / 64 % 64;
  }

  /// Takes out every node, none of which is below `first`. `visit(j)` may add nodes above j.
  template <class Visit>
  void drain(node first, Visit visit) {
    for (std::size_t block = first / 4096; block < words_.size(); ++block) {
      while (words_[block] != 0) {
        const std::size_t word = 64 * block + std::countr_zero(words_[block]);
        const auto j = static_cast<node>(64 * word + std::countr_zero(bits_[word]));
        bits_[word] &= bits_[word] - 1;
        words_[block] ^= std::uint64_t{bits_[word] == 0} << word % 64;
        visit(j);
      }
    }
  }

 private:
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint64_t> words_;
};

}  // namespace monro::detail::ergm
