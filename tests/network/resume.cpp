#include <monro/models/network/graph.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

TEST_CASE("a graph is loaded in its order, or refused", "[network]") {
  using monro::network::graph;
  graph x(5, {{0, 1}, {0, 2}, {1, 2}, {0, 3}, {0, 4}, {2, 3}}, true);
  x.focus(0);
  x.toggle(1);
  const auto neighbours = [](const graph& of) {
    std::vector<monro::network::node> all(of.degree(0));
    for (std::uint32_t place = 0; place < all.size(); ++place) all[place] = of.neighbour(0, place);
    return all;
  };
  const auto order = neighbours(x);
  REQUIRE(!std::ranges::is_sorted(order));
  const std::string saved = test::save(x);
  graph loaded(5, {}, true);
  test::load(saved, loaded);
  CHECK(neighbours(loaded) == order);
  CHECK(loaded.size() == 5);
  // The triangle 0, 2, 3 is left.
  CHECK(loaded.partner_counts()[1] == 3);

  // Two counts, no edge and the one removed come before the edge 0-2, whose words are changed.
  const auto with = [&](std::size_t word, char value) {
    std::string damaged = saved;
    damaged[16 + 2 * 16 + 4 * word] = value;
    test::load(damaged, loaded);
  };
  CHECK_REFUSED("a node", with(1, 5));
  CHECK_REFUSED("between two nodes", with(1, 3));
  CHECK_REFUSED("an unused edge", with(1, 0));
  CHECK_REFUSED("the place of an edge", with(2, 0));
  CHECK_REFUSED("the place of an edge", with(3, 9));
}
