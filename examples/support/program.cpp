#include <support/program.hpp>

#include <CLI/CLI.hpp>

#include <exception>
#include <filesystem>
#include <iostream>
#include <new>
#include <type_traits>

namespace support {
namespace {

template <class T>
void declare(CLI::App& app, const argument& declared, T& variable) {
  if constexpr (std::is_same_v<T, bool>) {
    app.add_flag(declared.name, variable, declared.help);
  } else {
    CLI::Option* option = app.add_option(declared.name, variable, declared.help);
    if (variable != T{}) option->capture_default_str();
    if constexpr (std::is_same_v<T, std::uint64_t>) {
      // Without this, −1 would wrap round to the largest count.
      option->check([](const std::string& text) {
        return text.starts_with('-') ? "must not be negative" : "";
      });
    } else if constexpr (requires { variable.emplace_back(); }) {
      option->delimiter(',')->allow_extra_args(false);
    }
  }
}

}  // namespace

int run_program(int argc, char** argv, const std::string& description,
                const std::vector<argument>& arguments, const std::function<int()>& body) {
  const std::string name = std::filesystem::path(argv[0]).filename();
  CLI::App app(description, name);
  for (const argument& each : arguments) {
    std::visit([&](auto* variable) { declare(app, each, *variable); }, each.variable);
  }
  try {
    app.parse(argc, argv);
    return body();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": there is not enough memory for this input\n";
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
  }
  return 2;
}

}  // namespace support
