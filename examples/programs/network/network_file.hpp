#pragma once

#include <network/sheet.hpp>
#include <network/term_name.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace network_input {

/// A network as it was read or simulated.
struct observed {
  node nodes = 0;
  edge_list edges = {};
  std::vector<std::string> notes = {};  ///< What the reader decided that the user should know.
};

/// Reads an edge list, and a table of nodes if one is named. Without one the nodes are those that
/// have an edge.
class reader {
 public:
  static constexpr node most_nodes = 1'000'000;

  /// Fills in the values of the terms.
  observed operator()(const std::string& edge_file, const std::string& node_file,
                      std::vector<term>& terms) && {
    if (!node_file.empty()) read_nodes(sheet(node_file), terms);
    listed_ = !node_file.empty();
    read_edges(sheet(edge_file));
    if (respelled_)
      data_.notes.emplace_back(
          "Names that differ only in spelling, like Ann and ann or 7 and 7.0, were taken as one.");
    if (!listed_) data_.notes.emplace_back("Nodes with no edge count only if --nodes lists them.");
    return std::move(data_);
  }

 private:
  using numbering = std::unordered_map<std::string, std::pair<node, std::string>>;

  // Spreadsheets change letter case, and write 100000 as 1e+05 or 100000.0.
  static std::string key_of(const std::string& cell) {
    const double value = support::to_decimal(cell).value_or(0.5);
    const bool whole = std::abs(value) < 1e15 && value == std::floor(value);
    return whole ? std::to_string(static_cast<long long>(value)) : support::lower_case(cell);
  }

  node number_in(numbering& known, const std::string& cell) {
    const auto& [number, spelling] =
        known.try_emplace(key_of(cell), static_cast<node>(known.size()), cell).first->second;
    respelled_ = respelled_ || spelling != cell;
    return number;
  }

  node node_of(const sheet& table, const sheet::row& row, std::size_t column) {
    const std::string& name = table.cell(row, column);
    const node number = number_in(names_, name);
    if (number < data_.nodes) return number;
    if (listed_) table.refuse(row, "node " + support::shown(name) + " is not in the file of nodes");
    if (number == most_nodes) table.refuse(row, "there are more than 1,000,000 nodes, the limit");
    return data_.nodes++;
  }

  void read_nodes(sheet table, std::vector<term>& terms) {
    const auto id_in = [](const sheet::row& row) {
      return row.find(
          {"id", "node", "node_id", "node id", "vertex", "name", "vertex.names", "label"});
    };
    const bool has_columns =
        std::ranges::any_of(terms, [](const term& t) { return !t.column.empty(); });
    const auto lacks = [&](const sheet::row& row) {
      return std::ranges::find_if(
          terms, [&](const term& t) { return !t.column.empty() && !row.find({t.column}); });
    };
    const auto header = std::ranges::find_if(table.rows, [&](const sheet::row& row) {
      return lacks(row) == terms.end() &&
             (id_in(row) || (has_columns && !row.cells[0].empty() && row.filled() > 1));
    });
    if (header == table.rows.end()) {
      const auto& nearest = *std::ranges::max_element(table.rows, {}, [&](const sheet::row& row) {
        return std::pair(id_in(row).has_value(), row.filled());
      });
      const auto lacking = lacks(nearest);
      table.refuse(nearest, "the header has no column " +
                                support::shown(lacking == terms.end() ? "id" : lacking->column));
    }
    const std::size_t id = id_in(*header).value_or(0);
    table.start_below(header);
    if (table.rows.empty()) table.refuse(table.header, "there is no node below the header");
    if (table.rows.back().find({"total", "totals", "grand total", "sum"}).value_or(id + 1) <= id) {
      table.refuse(table.rows.back(),
                   "this looks like a row of totals; delete it, or move it up if it is a node");
    }
    for (const auto& row : table.rows) {
      if (const node next = data_.nodes; node_of(table, row, id) != next) {
        table.refuse(row, "node " + support::shown(row.cells[id]) + " is listed twice");
      }
    }
    for (term& each : terms) {
      if (each.column.empty()) continue;
      const std::size_t column = table.column(each.column);
      numbering classes;
      for (const auto& row : table.rows) {
        each.values.push_back(each.kind == term::nodecov
                                  ? table.number(row, column)
                                  : number_in(classes, table.cell(row, column)));
      }
    }
  }

  // Finds the columns of the two ends, and leaves the rows of edges.
  std::array<std::size_t, 2> find_ends(sheet& table) const {
    constexpr std::string_view spellings[][2] = {{"from", "to"},   {"source", "target"},
                                                 {"tail", "head"}, {"node1", "node2"},
                                                 {"v1", "v2"},     {"ego", "alter"}};
    const auto is_node = [&](const std::string& cell) {
      return listed_ ? names_.contains(key_of(cell)) : support::to_number(cell).has_value();
    };
    auto first = table.rows.end();
    for (auto row = table.rows.begin(); row != table.rows.end(); ++row) {
      for (const auto& [one, other] : spellings) {
        const auto from = row->find({one}), to = row->find({other});
        // Below the first edge, v1,v2 is another edge.
        if (!from || !to || first != table.rows.end() || (listed_ && is_node(row->cells[*from])))
          continue;
        table.start_below(row);
        return {*from, *to};
      }
      if (first == table.rows.end() && row->filled() == 2 &&
          std::ranges::any_of(row->cells, is_node))
        first = row;
    }
    // With no known header, every row but a title and one header must plainly be an edge.
    const auto pairs_above = std::count_if(table.rows.begin(), first,
                                           [](const sheet::row& row) { return row.filled() > 1; });
    const std::string advice = "put a header from,to above the two columns of nodes";
    if (first == table.rows.end() || pairs_above > 1) table.refuse(table.rows.front(), advice);
    // Two nodes and a remark are an edge, and not a header to skip.
    for (auto row = table.rows.begin(); row != first; ++row) {
      if (row->filled() > 2 && is_node(row->cells[0]) && is_node(row->cells[1]))
        table.refuse(*row, advice);
    }
    table.rows.erase(table.rows.begin(), first);
    for (const auto& row : table.rows) {
      if (row.filled() != 2 || !(listed_ || (is_node(row.cells[0]) && is_node(row.cells[1])))) {
        table.refuse(row,
                     "this is not a pair of node numbers; for names or more columns, " + advice);
      }
    }
    return {0, 1};
  }

  void read_edges(sheet table) {
    const auto [from, to] = find_ends(table);
    const auto weight = table.header.find({"weight"});
    for (const auto& row : table.rows) {
      const node i = node_of(table, row, from);
      const node j = node_of(table, row, to);
      if (i == j)
        table.refuse(row, "node " + support::shown(row.cells[from]) + " is tied to itself");
      if (weight && table.number(row, *weight) <= 0)
        table.refuse(row, "the weight is not positive; leave out the pairs that have no tie");
      data_.edges.push_back(std::minmax(i, j));
    }
    if (data_.nodes < 2) table.refuse(table.header, "a network needs two nodes or more");
    std::ranges::sort(data_.edges);
    data_.edges.erase(std::unique(data_.edges.begin(), data_.edges.end()), data_.edges.end());
    if (const std::size_t repeats = table.rows.size() - data_.edges.size(); repeats > 0) {
      data_.notes.push_back("Rows that repeat an edge, in either direction, and were left out: " +
                            std::to_string(repeats) + ".");
    }
    if (weight) data_.notes.emplace_back("The model does not use the weights.");
  }

  observed data_;
  numbering names_;
  bool listed_ = false;
  bool respelled_ = false;
};

}  // namespace network_input
