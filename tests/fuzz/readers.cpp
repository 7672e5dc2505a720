// A libFuzzer target for the file readers. The variable MONRO_READER names the one to run.
#include <network/network_file.hpp>
#include <support/alignment_file.hpp>
#include <support/binary_table.hpp>
#include <support/dosing_file.hpp>
#include <support/grid_file.hpp>
#include <support/matrix_file.hpp>
#include <support/parameter_file.hpp>
#include <support/table.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

std::string file_in_memory() { return "/proc/self/fd/" + std::to_string(memfd_create("input", 0)); }

void expect(bool sound) {
  if (!sound) std::abort();
}

// A form feed parts the edges from the nodes.
void read_network(const std::string& file, std::string_view text) {
  static const std::string node_file = file_in_memory();
  const std::size_t part = std::min(text.find('\f'), text.size());
  std::vector<network_input::term> terms;
  if (part < text.size()) {
    support::write_file(file, text.substr(0, part));
    support::write_file(node_file, text.substr(part + 1));
    terms = {network_input::parse_term("nodematch:group"),
             network_input::parse_term("nodecov:age")};
  }
  const auto found = network_input::reader()(file, terms.empty() ? "" : node_file, terms);
  for (const auto& [i, j] : found.edges) expect(i != j && std::max(i, j) < found.nodes);
  for (const auto& each : terms) expect(each.values.size() == found.nodes);
}

void read(std::string_view reader, const std::string& file, std::string_view text) {
  using namespace support;
  if (reader == "network") {
    read_network(file, text);
  } else if (reader == "grid") {
    expect(read_grid(file).labels.size() >= 2);
  } else if (reader == "matrix") {
    const auto found = read_square_table(file, 1000);
    expect(found.values.size() == found.names.size() * found.names.size());
  } else if (reader == "dosing") {
    for (const subject& each : read_study(file).subjects) expect(each.amount >= 0);
  } else if (reader == "binary") {
    const auto found = read_binary_table(file);
    expect(found.cells.size() == found.rows() * found.names.size());
  } else if (reader == "alignment") {
    const auto found = read_alignment(file, "", static_cast<unknown_letter>(text.size() % 3));
    expect(found.cells.size() == found.columns * found.names.size());
  } else {
    expect(reader == "parameters");
    expect(read_parameters(file, text.size() % 2 == 0 ? "" : "AC", 1e9).theta.allFinite());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string file = file_in_memory();
  static const char* const reader = std::getenv("MONRO_READER");
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  support::write_file(file, text);
  try {
    read(reader != nullptr ? reader : "", file, text);
  } catch (const support::bad_input&) {
    return 0;
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
