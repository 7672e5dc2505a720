#include <monro/math/require.hpp>
#include <monro/math/simd.hpp>
#include <support/byte_archive.hpp>
#include <support/checkpoint_file.hpp>
#include <support/table.hpp>

#include <Eigen/Core>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <type_traits>

namespace support {
namespace {

namespace fs = std::filesystem;
using monro::errors::message;

constexpr std::string_view magic = "monro-cp";
// The versions differ only within the stages, each of which shows its own.
constexpr std::uint32_t format_version = 2;
constexpr std::size_t header_size = 24;
static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "a checkpoint holds numbers as they lie in memory");

std::uint32_t checksum(std::string_view bytes, std::uint32_t before = 0) {
  return static_cast<std::uint32_t>(
      crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::ifstream open_regular(const std::string& file) {
  std::error_code unknown;
  // A pipe could be read only once, and may never end.
  if (fs::exists(file, unknown) && !fs::is_regular_file(file, unknown)) {
    throw bad_input(file, 0, "must be a regular file, for --checkpoint");
  }
  std::ifstream in(file, std::ios::binary);
  if (!in) throw bad_input(file, 0, message("cannot be read: ", std::strerror(errno)));
  return in;
}

std::string read_up_to(std::istream& in, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(in.read(bytes.data(), static_cast<std::streamsize>(size)).gcount());
  return bytes;
}

std::string digest_of(const std::string& file) {
  std::ifstream in = open_regular(file);
  std::uint64_t size = 0;
  std::uint32_t sum = 0;
  while (in) {
    const std::string part = read_up_to(in, 1 << 16);
    size += part.size();
    sum = checksum(part, sum);
  }
  return message(size, " bytes with the checksum ", sum);
}

template <class T>
std::string text_of(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "on" : "off";
  } else if constexpr (requires(T list) { list.emplace_back(); }) {
    std::string text;
    for (const auto& each : value) text += message(text.empty() ? "" : ",", each);
    return text;
  } else {
    return message(value);
  }
}

// Returns the checksum that the rest of the file should have.
std::uint32_t check_header(const std::string& file, std::string_view start, std::uint64_t size) {
  if (size == 0) throw bad_input(file, 0, "is empty, so it is not a checkpoint");
  if (!magic.starts_with(start.substr(0, magic.size()))) {
    throw bad_input(file, 0, "is not a checkpoint");
  }
  if (start.size() < header_size) throw bad_input(file, 0, "is truncated within its header");
  std::uint32_t version = 0;
  std::uint32_t sum = 0;
  std::uint64_t length = 0;
  byte_reader{start.substr(magic.size())}(version, sum, length);
  if (version < 1 || version > format_version) {
    throw bad_input(file, 0,
                    message("has the format version ", version, ", and this program reads 1 to ",
                            format_version));
  }
  if (length != size - header_size) {
    throw bad_input(
        file, 0,
        message(length > size - header_size ? "is truncated" : "is corrupt", ": it has ",
                size - header_size, " bytes after its header, not ", length));
  }
  return sum;
}

std::string value_in(const fingerprint& all, const std::string& name,
                     const std::string& otherwise) {
  const auto found = std::ranges::find(all, name, &fingerprint::value_type::first);
  return found == all.end() ? otherwise : found->second;
}

void check_fingerprint(const std::string& file, const fingerprint& found,
                       const fingerprint& expected, const fingerprint& defaults) {
  const auto printable = [](std::string text) {
    std::erase_if(text, [](unsigned char c) { return c < ' '; });
    return text.substr(0, 200);
  };
  const auto quoted = [&](const std::string& value) {
    return value.empty() ? "not given" : monro::errors::message("'", printable(value), "'");
  };
  const auto compare = [&](const std::string& name, const std::string& was, const std::string& is) {
    if (was == is) return;
    throw bad_input(file, 0,
                    message("belongs to another run: ", printable(name), " was ", quoted(was),
                            " and is now ", quoted(is), ". Remove it to start afresh"));
  };
  for (const auto& [name, is] : expected) {
    compare(name, value_in(found, name, value_in(defaults, name, "")), is);
  }
  for (const auto& [name, was] : found) compare(name, was, value_in(expected, name, ""));
}

// Returns errno, or 0 once the bytes are on the disk.
int write_durably(const std::string& file, std::string_view bytes) {
  std::FILE* const out = std::fopen(file.c_str(), "wbx");
  if (out == nullptr) return errno;
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), out) == bytes.size() &&
                       std::fflush(out) == 0 && fsync(fileno(out)) == 0;
  const int fault = written ? 0 : errno;
  return std::fclose(out) != 0 && written ? errno : fault;
}

// A killed run leaves the start of a checkpoint under this name. Anything else is somebody's file.
void remove_leftover(const std::string& temporary) {
  std::ifstream in(temporary, std::ios::binary);
  if (fs::is_regular_file(temporary) && !magic.starts_with(read_up_to(in, magic.size()))) {
    throw bad_input(temporary, 0, "is not a checkpoint, and saving needs its name");
  }
  unlink(temporary.c_str());
}

}  // namespace

checkpoint_lock::checkpoint_lock(const std::string& file)
    : name_(file + ".lock"), descriptor_(open(name_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0)
    throw bad_input(file, 0, message("cannot be written: ", std::strerror(errno)));
  // Some network file systems have no locks, and the run goes on without one.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw bad_input(file, 0, "is in use by another run");
  }
}

checkpoint_lock::~checkpoint_lock() {
  if (lseek(descriptor_, 0, SEEK_END) == 0) unlink(name_.c_str());
  close(descriptor_);
}

// Random numbers are dealt to the vector lanes, and each of the others can change the rounding.
std::string this_build() {
  std::string text =
      message(xsimd::default_arch::name(), " with ", 8 * sizeof(monro::simd::batch<double>),
              "-bit vectors, compiler ", __VERSION__, ", Eigen ", EIGEN_WORLD_VERSION, ".",
              EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION, ", xsimd ", XSIMD_VERSION_MAJOR, ".",
              XSIMD_VERSION_MINOR);
#ifdef __OPTIMIZE__
  text += ", optimised";
#endif
  return text;
}

fingerprint fingerprint_of(const std::string& program, const std::vector<argument>& arguments) {
  fingerprint all{{"the program", program}};
  bool simulated = true;
  for (const argument& each : arguments) {
    if (each.is_output || !each.affects_result) continue;
    const std::string value =
        std::visit([](auto* given) { return text_of(*given); }, each.variable);
    const bool is_read = each.is_input && !value.empty();
    all.emplace_back(each.name, is_read ? digest_of(value) : value);
    simulated = simulated && !is_read;
  }
  if (simulated) all.emplace_back("the build, which simulates the data,", this_build());
  return all;
}

checkpoint open_checkpoint(const std::string& file, const std::string& program,
                           const std::vector<argument>& arguments, const fingerprint& defaults) {
  const fingerprint expected = fingerprint_of(program, arguments);
  remove_leftover(file + ".partial");
  if (!fs::exists(file)) return {expected, this_build()};
  std::ifstream in = open_regular(file);
  const std::uint64_t size = fs::file_size(file);
  check_header(file, read_up_to(in, header_size), size);
  checkpoint found = parse_checkpoint(file, read_up_to(in.seekg(0), size));
  for (const argument& each : arguments) {
    // Version 1 recorded budgets and the tolerance too.
    if (!each.affects_result)
      std::erase_if(found.made_by,
                    [&](const auto& entry) { return each.name.ends_with(entry.first); });
  }
  check_fingerprint(file, found.made_by, expected, defaults);
  found.made_by = expected;
  return found;
}

checkpoint parse_checkpoint(const std::string& file, std::string_view bytes) {
  const std::uint32_t sum = check_header(file, bytes, bytes.size());
  bytes.remove_prefix(header_size);
  if (checksum(bytes) != sum) throw bad_input(file, 0, "is corrupt: its checksum is wrong");
  checkpoint found;
  try {
    byte_reader archive(bytes);
    archive(found.made_by, found.build, found.stages);
    archive.expect_end();
  } catch (const std::invalid_argument& error) {
    throw bad_input(file, 0, message("is corrupt: ", error.what()));
  }
  return found;
}

std::string header_for(std::string_view body) {
  std::string header(magic);
  byte_writer{header}(format_version, checksum(body), std::uint64_t{body.size()});
  return header;
}

void write_checkpoint(const std::string& file, const checkpoint& saved) {
  std::string bytes(header_size, '\0');
  byte_writer{bytes}(saved.made_by, saved.build, saved.stages);
  header_for(std::string_view(bytes).substr(header_size)).copy(bytes.data(), header_size);

  const std::string temporary = file + ".partial";
  remove_leftover(temporary);
  int fault = write_durably(temporary, bytes);
  if (std::error_code ignored; fs::exists(file, ignored)) {
    fs::permissions(temporary, fs::status(file, ignored).permissions(), ignored);
  }
  if (fault == 0 && std::rename(temporary.c_str(), file.c_str()) != 0) fault = errno;
  if (fault != 0) {
    unlink(temporary.c_str());
    throw bad_input(temporary, 0, message("cannot be written: ", std::strerror(fault)));
  }
  // This makes the new name last. Where it fails, a crash can only bring the old file back.
  if (const int folder = open(fs::absolute(file).parent_path().c_str(), O_RDONLY); folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

}  // namespace support
