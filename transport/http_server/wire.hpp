#pragma once

#include <roomhost/messages/error.hpp>

#include <boost/asio/ip/tcp.hpp>

#include <memory>
#include <span>

namespace boost::asio::ssl {
class context;
} // namespace boost::asio::ssl

namespace roomhost::httpd {

using TlsContext = std::shared_ptr<boost::asio::ssl::context>;

/// TLS 1.2 or later. Fails with `invalid_config`.
Result<TlsContext> load_tls_context(const std::string& certificate_file,
                                    const std::string& key_file);

/// Whoever drives a wire. An operation keeps it alive until it has been told the outcome.
class WireOwner {
public:
  virtual ~WireOwner() = default;
  /// Zero bytes: the wire has ended or failed.
  virtual void on_read(std::size_t bytes) = 0;
  virtual void on_written(std::size_t bytes) = 0;
};

/// An accepted socket, with or without TLS. It runs one read and one write at a time.
class Wire {
public:
  /// With a context, the first read does the handshake.
  Wire(boost::asio::ip::tcp::socket socket, TlsContext tls);
  ~Wire();

  void read(std::span<char> into, std::shared_ptr<WireOwner> owner);
  void write(std::span<const boost::asio::const_buffer> buffers, std::shared_ptr<WireOwner> owner);
  /// Whether anything can be written: the handshake, if there is one, is done.
  bool secure() const { return tls_ != nullptr; }
  bool established() const { return !tls_ || shaken_; }
  void stop_sending();
  void close();

private:
  struct Tls;

  boost::asio::ip::tcp::socket socket_;
  std::unique_ptr<Tls> tls_;
  bool shaken_ = false;
};

} // namespace roomhost::httpd
