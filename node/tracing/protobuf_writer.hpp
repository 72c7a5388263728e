#pragma once

#include <boost/endian/conversion.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include <algorithm>
#include <cstring>
#include <string>

namespace roomhost::tracing {

/// Writes the fields of one message. protozero's own writer moves each nested message once its
/// length is known, and a span is mostly tiny ones: that took an eighth of a whole call.
class ProtobufWriter {
public:
  using Tag = protozero::pbf_tag_type;

  std::string_view text() const { return {buffer_.data(), size_}; }
  /// Keeps the memory.
  void clear() { size_ = 0; }

  void add_varint(Tag tag, std::uint64_t number) {
    begin_field(tag, protozero::pbf_wire_type::varint, 0);
    put_varint(number);
  }

  void add_fixed64(Tag tag, std::uint64_t bits) {
    begin_field(tag, protozero::pbf_wire_type::fixed64, 0);
    boost::endian::native_to_little_inplace(bits);
    put(&bits, sizeof bits);
  }

  void add_bytes(Tag tag, std::string_view bytes) {
    begin_field(tag, protozero::pbf_wire_type::length_delimited, bytes.size());
    put_varint(bytes.size());
    put(bytes.data(), bytes.size());
  }

  /// Of a field whose bytes the caller sends after these.
  void add_length(Tag tag, std::size_t bytes) {
    begin_field(tag, protozero::pbf_wire_type::length_delimited, 0);
    put_varint(bytes);
  }

  /// `add_fields` adds its fields. It is moved only if its length needs more than one byte.
  template <class AddFields>
  void add_message(Tag tag, const AddFields& add_fields) {
    add_length(tag, 0);
    const auto start = size_;
    add_fields();
    const auto length = size_ - start;
    if (const std::size_t more = protozero::length_of_varint(length) - 1; more > 0) {
      make_room(more);
      std::memmove(&buffer_[start + more], &buffer_[start], length);
      size_ += more;
    }
    protozero::add_varint_to_buffer(&buffer_[start - 1], length);
  }

private:
  void make_room(std::size_t bytes) {
    if (buffer_.size() - size_ < bytes)
      buffer_.resize(2 * (size_ + bytes));
  }

  /// Makes room for the tag, one number and that many bytes.
  void begin_field(Tag tag, protozero::pbf_wire_type type, std::size_t bytes) {
    make_room(std::size_t{2} * protozero::max_varint_length + bytes);
    put_varint(tag << 3U | static_cast<Tag>(type));
  }

  void put_varint(std::uint64_t number) {
    size_ += protozero::add_varint_to_buffer(&buffer_[size_], number);
  }

  void put(const void* bytes, std::size_t count) {
    std::copy_n(static_cast<const char*>(bytes), count, &buffer_[size_]);
    size_ += count;
  }

  /// Only its first `size_` bytes are written.
  std::string buffer_;
  std::size_t size_ = 0;
};

} // namespace roomhost::tracing
