#pragma once

#include <boost/endian/conversion.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include <algorithm>
#include <cstring>
#include <string>

namespace roomhost::tracing {

/// Writes the fields of one message. protozero's own writer moves each nested message once its
/// length is known, and a span is mostly tiny ones: that took an eighth of a whole call. What
/// is inlined works on constant tags.
class ProtobufWriter {
public:
  using Tag = protozero::pbf_tag_type;

  std::string_view text() const { return {buffer_.data(), size_}; }
  /// Keeps the memory.
  void clear() { size_ = 0; }

  void add_varint(Tag tag, std::uint64_t number) {
    end_field(put_varint(begin_field(tag, Type::varint), number));
  }

  void add_fixed64(Tag tag, std::uint64_t bits) {
    auto* next = begin_field(tag, Type::fixed64);
    boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(next), bits);
    end_field(next + sizeof bits);
  }

  [[gnu::always_inline]] void add_bytes(Tag tag, std::string_view bytes) {
    auto* next = put_varint(begin_field(tag, Type::length_delimited, bytes.size()), bytes.size());
    end_field(std::copy(bytes.begin(), bytes.end(), next));
  }

  /// Of a field whose bytes the caller sends after these.
  [[gnu::always_inline]] void add_length(Tag tag, std::size_t bytes) {
    end_field(put_varint(begin_field(tag, Type::length_delimited), bytes));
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
    put_varint(&buffer_[start - 1], length);
  }

private:
  using Type = protozero::pbf_wire_type;

  [[gnu::always_inline]] static char* put_varint(char* next, std::uint64_t number) {
    return next + protozero::add_varint_to_buffer(next, number);
  }

  [[gnu::always_inline]] void make_room(std::size_t bytes) {
    if (buffer_.size() - size_ < bytes) [[unlikely]]
      buffer_.resize(2 * (size_ + bytes));
  }

  /// Writes the tag, and gives the place for one number and that many bytes.
  [[gnu::always_inline]] char* begin_field(Tag tag, Type type, std::size_t bytes = 0) {
    make_room(std::size_t{2} * protozero::max_varint_length + bytes);
    return put_varint(&buffer_[size_], tag << 3U | static_cast<Tag>(type));
  }

  void end_field(const char* end) { size_ = end - buffer_.data(); }

  /// Only its first `size_` bytes are written.
  std::string buffer_;
  std::size_t size_ = 0;
};

} // namespace roomhost::tracing
