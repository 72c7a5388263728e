#pragma once

#include <roomhost/transport/http_server/exchange.hpp>

#include <boost/asio/buffer.hpp>

#include <array>
#include <deque>
#include <span>
#include <vector>

namespace roomhost::httpd {

/// What a connection has yet to write.
class Outbox {
public:
  /// The server's own framing goes before and after the content.
  struct Parcel {
    std::string before;
    Content content;
    std::string_view after;
    std::function<void()> written;
  };

  void push(Parcel&& parcel);
  std::size_t bytes() const { return bytes_; }

  /// The next bytes to write. They stay valid until `consume`.
  std::span<const boost::asio::const_buffer> front();

  /// Drops what was written, and returns the handlers of the parcels that are now out.
  std::vector<std::function<void()>> consume(std::size_t bytes);

private:
  std::deque<Parcel> parcels_;
  std::array<boost::asio::const_buffer, 32> buffers_;
  std::size_t bytes_ = 0;
  /// How much of the first parcel is written.
  std::size_t offset_ = 0;
};

std::size_t size_of(const Content& content);

} // namespace roomhost::httpd
