#include <monro/models/network/graph.hpp>
#include <monro/solver/field_archive.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace {

struct graph_in_fields {
  monro::network::graph x;

  template <class Archive>
  void serialize(Archive& archive) {
    CHECK_FALSE(monro::saving::archive_state(archive, [&](auto& fields) { fields.named("x", x); }));
  }
};

}  // namespace

TEST_CASE("named fields add little to a saved graph", "[network]") {
  monro::network::edge_list star;
  for (monro::network::node i = 1; i <= 1000; ++i) star.emplace_back(0, i);
  graph_in_fields full{{1001, star, false}}, loaded{{1001, {}, false}};
  const std::string saved = test::save(full);
  CHECK(saved.size() < test::save(full.x).size() + 500);
  test::load(saved, loaded);
  CHECK(loaded.x.degree(0) == 1000);
}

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
