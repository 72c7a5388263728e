#include <roomhost/transport/http/content_decoder.hpp>

#include <roomhost/messages/limits.hpp>
#include <roomhost/messages/text.hpp>

#include <boost/beast/zlib/inflate_stream.hpp>
#include <fmt/core.h>

#include <array>

namespace roomhost {
namespace {

namespace zlib = boost::beast::zlib;

constexpr std::string_view gzip_magic = "\x1F\x8B";
constexpr std::size_t gzip_trailer_bytes = 8;
constexpr std::size_t longest_gzip_header = 128 * kib;

unsigned byte_at(std::string_view bytes, std::size_t at) {
  return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
}

/// RFC 1952. More than the length of `bytes` if the header goes on past them.
std::size_t gzip_header_bytes(std::string_view bytes) {
  enum : unsigned { checksum = 2, extra = 4, name = 8, comment = 16 };
  const auto flags = byte_at(bytes, 3);
  std::size_t size = 10;
  if ((flags & extra) != 0)
    size += 2 + byte_at(bytes, size) + (byte_at(bytes, size + 1) << 8U);
  for (const auto text : {name, comment})
    if ((flags & text) != 0)
      size = std::min(bytes.find('\0', size), bytes.size()) + 1;
  return size + ((flags & checksum) != 0 ? 2 : 0);
}

/// RFC 1950. Some servers leave it out.
bool has_zlib_header(std::string_view bytes) {
  return (byte_at(bytes, 0) & 0x0FU) == 8 &&
         (byte_at(bytes, 0) << 8U | byte_at(bytes, 1)) % 31 == 0;
}

} // namespace

struct ContentDecoder::Inflater {
  zlib::inflate_stream stream;
  std::array<char, 32 * kib> output{};
};

std::unique_ptr<ContentDecoder> ContentDecoder::of(std::string_view content_encoding) {
  auto coding = to_lower(content_encoding);
  if (coding == "x-gzip")
    coding = "gzip";
  // Some servers put a character set there.
  if (coding != "gzip" && coding != "deflate" && coding != "br" && coding != "zstd")
    return nullptr;
  return std::make_unique<ContentDecoder>(std::move(coding));
}

ContentDecoder::ContentDecoder(std::string coding) : coding_{std::move(coding)} {}
ContentDecoder::~ContentDecoder() = default;

void ContentDecoder::add(std::string_view bytes) {
  input_.erase(0, std::exchange(read_, 0));
  if (part_ != Part::rest)
    input_ += bytes;
}

void ContentDecoder::end() {
  ended_ = true;
  // Beast looks ahead of a code, and bare deflate has nothing behind its last one.
  if (part_ == Part::data && coding_ == "deflate")
    add("\xFF\xFF");
}

Result<std::string_view> ContentDecoder::next() {
  for (;;) {
    if (part_ == Part::plain)
      return std::string_view{input_}.substr(std::exchange(read_, input_.size()));
    if (part_ == Part::data) {
      auto piece = inflate();
      if (!piece || !piece->empty() || part_ == Part::data)
        return piece;
    }
    if (part_ == Part::trailer && unread().size() >= trailer_bytes_) {
      // A stream may be one gzip member for each event.
      read_ += trailer_bytes_;
      part_ = Part::header;
    }
    const auto begun = part_ == Part::header ? take_header() : false;
    if (!begun)
      return begun.error();
    if (!*begun)
      return std::string_view{};
  }
}

Result<bool> ContentDecoder::take_header() {
  const auto bytes = unread();
  if (bytes.size() < gzip_magic.size())
    return false;
  // A proxy may decode a body and still pass the header on.
  if (coding_ == "gzip"
          ? !bytes.starts_with(gzip_magic)
          : bytes.starts_with("{\"") || bytes.starts_with("event:") || bytes.starts_with("data:")) {
    part_ = inflater_ ? Part::rest : Part::plain;
    return true;
  }
  if (coding_ != "gzip" && coding_ != "deflate")
    return Error{Errc::unavailable,
                 fmt::format("answered with a body in {}, though it was asked not to compress; "
                             "only gzip and deflate can be read",
                             in_quotes(coding_))};
  const std::size_t zlib_bytes = has_zlib_header(bytes) ? 2 : 0;
  const auto size = coding_ == "gzip" ? gzip_header_bytes(bytes) : zlib_bytes;
  if (size > longest_gzip_header)
    return invalid();
  if (size > bytes.size())
    return false;
  read_ += size;
  if (!inflater_)
    inflater_ = std::make_unique<Inflater>();
  inflater_->stream.reset();
  part_ = Part::data;
  return true;
}

Result<std::string_view> ContentDecoder::inflate() {
  auto& output = inflater_->output;
  zlib::z_params place{unread().data(), unread().size(), 0, output.data(), output.size()};
  boost::beast::error_code code;
  inflater_->stream.write(place, zlib::Flush::sync, code);
  read_ += place.total_in;
  if (code == zlib::error::end_of_stream) {
    // It says how many bits it has read ahead.
    trailer_bytes_ = gzip_trailer_bytes - static_cast<std::size_t>(place.data_type % 64 / 8);
    part_ = coding_ == "gzip" ? Part::trailer : Part::rest;
  } else if (code && code != zlib::error::need_buffers) {
    return invalid();
  }
  return std::string_view{output.data(), place.total_out};
}

Result<void> ContentDecoder::finish() const {
  if (part_ == Part::data || (!inflater_ && !unread().empty()))
    return invalid();
  return {};
}

Error ContentDecoder::invalid() const {
  return {Errc::unavailable, fmt::format("answered with a body that is not valid {}", coding_)};
}

} // namespace roomhost
