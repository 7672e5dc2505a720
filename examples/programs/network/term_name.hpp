#pragma once

#include <monro/models/network/terms.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

/// Reads networks and their terms.
namespace network_input {

using monro::network::edge_list;
using monro::network::node;
using monro::network::term;

/// A term as --terms spells it, without its values.
inline term parse_term(const std::string& text) {
  constexpr std::array<std::string_view, 6> names{"edges",     "triangle", "kstar2",
                                                  "nodematch", "nodecov",  "gwesp"};
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto kind =
      std::ranges::find(names, support::lower_case(text.substr(0, colon))) - names.begin();
  const std::string argument = text.substr(std::min(colon + 1, text.size()));
  if (kind == std::ssize(names) || argument.empty() != (kind < term::nodematch)) {
    throw support::bad_input(support::shown(text) +
                             " is not a term; use edges, triangle, kstar2, nodematch:COLUMN, "
                             "nodecov:COLUMN or gwesp:DECAY");
  }
  if (kind != term::gwesp) return {static_cast<term::kind_type>(kind), argument};
  const double decay = support::to_number(argument).value_or(-1);
  if (decay < 0 || decay > term::largest_decay) {
    throw support::bad_input("the decay in " + support::shown(text) + " must be from 0 to 100");
  }
  return {.kind = term::gwesp, .decay = decay};
}

}  // namespace network_input
