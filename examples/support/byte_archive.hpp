#pragma once

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

/// cereal's binary format, in memory. Its own reader believes any size that it is given, and would
/// allocate that much.
namespace support {

/// Appends to a string.
class byte_writer : public cereal::OutputArchive<byte_writer, cereal::AllowEmptyClassElision> {
 public:
  explicit byte_writer(std::string& bytes) : OutputArchive(this), bytes_(bytes) {}

  void saveBinary(const void* data, std::size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
  }

 private:
  std::string& bytes_;
};

/// Throws `std::invalid_argument` at a size that the rest of the bytes could not fill.
class byte_reader : public cereal::InputArchive<byte_reader, cereal::AllowEmptyClassElision> {
 public:
  explicit byte_reader(std::string_view bytes) : InputArchive(this), rest_(bytes) {}

  [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

  void expect(std::uint64_t size) const {
    if (size > remaining()) throw std::invalid_argument("the saved state ends too soon");
  }
  void expect_end() const {
    if (remaining() > 0) throw std::invalid_argument("the saved state is too long");
  }

  void loadBinary(void* data, std::size_t size) {
    expect(size);
    if (size > 0) rest_.remove_prefix(rest_.copy(static_cast<char*>(data), size));
  }

 private:
  std::string_view rest_;
};

template <class T>
requires std::is_arithmetic_v<T>
void save(byte_writer& archive, const T& number) { archive.saveBinary(&number, sizeof(T)); }

template <class T>
requires std::is_arithmetic_v<T>
void load(byte_reader& archive, T& number) {
  // Not every byte is a bool.
  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> read{};
  archive.loadBinary(&read, sizeof(read));
  number = static_cast<T>(read);
}

template <class T>
void save(byte_writer& archive, const cereal::BinaryData<T>& block) {
  archive.saveBinary(block.data, block.size);
}

template <class T>
void load(byte_reader& archive, cereal::BinaryData<T>& block) {
  archive.loadBinary(block.data, block.size);
}

template <class T>
void save(byte_writer& archive, const cereal::SizeTag<T>& tag) {
  archive(tag.size);
}

template <class T>
void load(byte_reader& archive, cereal::SizeTag<T>& tag) {
  archive(tag.size);
  archive.expect(tag.size);
}

template <class T>
void save(byte_writer& archive, const cereal::NameValuePair<T>& named) {
  archive(named.value);
}

template <class T>
void load(byte_reader& archive, cereal::NameValuePair<T>& named) {
  archive(named.value);
}

}  // namespace support

CEREAL_SETUP_ARCHIVE_TRAITS(support::byte_reader, support::byte_writer)
