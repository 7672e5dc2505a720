#include <reference/harness.hpp>
#include <support/files.hpp>

#include <cstdlib>
#include <string>

TEST_CASE("every reference case is met within its tolerance", "[reference]") {
  const char* chosen = std::getenv("MONRO_REFERENCE_CASES");
  const std::string file =
      chosen ? chosen : MONRO_SOURCE_DIR "/tests/reference/reference_values.json";
  INFO("file " << file);
  REQUIRE(std::filesystem::exists(file));
  const auto cases = reference::json::parse(test::contents(file)).at("cases");
  REQUIRE(!cases.empty());
  for (const auto& each : cases) {
    const std::string kind = each.at("kind");
    INFO("case " << each.value("id", "") << " of kind " << kind);
    const auto checker = reference::checkers().find(kind);
    if (checker != reference::checkers().end()) {
      CHECK_NOTHROW(checker->second({each.at("inputs"), each.at("outputs"), each.at("tol")}));
    } else {
      FAIL_CHECK("no checker knows this kind");
    }
  }
}
