#include <roomhost/transport/http_server/wire.hpp>

#include <roomhost/transport/descriptor.hpp>

#include <boost/asio/ssl.hpp>
#include <fmt/core.h>

#include <unistd.h>

namespace roomhost::httpd {

struct Wire::Tls {
  Tls(boost::asio::ip::tcp::socket& socket, TlsContext shared)
      : context{std::move(shared)}, stream{socket, *context} {}

  TlsContext context;
  boost::asio::ssl::stream<boost::asio::ip::tcp::socket&> stream;
};

Result<TlsContext> load_tls_context(const std::string& certificate_file,
                                    const std::string& key_file) {
  using boost::asio::ssl::context;
  const auto unusable = [](std::string_view what, const std::string& file, std::string cause) {
    if (::access(file.c_str(), R_OK) != 0)
      cause = system_message(errno);
    return Error{Errc::invalid_config, fmt::format("cannot use the {} {}: {}", what, file, cause)};
  };
  auto tls = std::make_shared<context>(context::tls_server);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  // Or OpenSSL would stop the loop to ask the terminal for an encrypted key's password.
  tls->set_password_callback([](std::size_t, context::password_purpose) { return std::string{}; });
  boost::system::error_code failure;
  if (tls->use_certificate_chain_file(certificate_file, failure))
    return unusable("TLS certificate", certificate_file, failure.message());
  if (tls->use_private_key_file(key_file, context::pem, failure))
    return unusable("TLS key", key_file, failure.message());
  if (SSL_CTX_check_private_key(tls->native_handle()) != 1)
    return unusable("TLS key", key_file, "it is not the certificate's");
  return tls;
}

Wire::Wire(boost::asio::ip::tcp::socket socket, TlsContext tls) : socket_{std::move(socket)} {
  if (tls)
    tls_ = std::make_unique<Tls>(socket_, std::move(tls));
}

Wire::~Wire() = default;

void Wire::read(std::span<char> into, std::shared_ptr<WireOwner> owner) {
  if (!established()) {
    tls_->stream.async_handshake(boost::asio::ssl::stream_base::server,
                                 [this, into, owner](boost::system::error_code failure) {
                                   shaken_ = !failure;
                                   if (shaken_)
                                     read(into, owner);
                                   else
                                     owner->on_read(0);
                                 });
    return;
  }
  const boost::asio::mutable_buffer buffer{into.data(), into.size()};
  auto done = [owner = std::move(owner)](boost::system::error_code, std::size_t bytes) {
    owner->on_read(bytes);
  };
  if (tls_)
    tls_->stream.async_read_some(buffer, std::move(done));
  else
    socket_.async_read_some(buffer, std::move(done));
}

void Wire::write(std::span<const boost::asio::const_buffer> buffers,
                 std::shared_ptr<WireOwner> owner) {
  auto done = [owner = std::move(owner)](boost::system::error_code failure, std::size_t bytes) {
    owner->on_written(failure ? 0 : bytes);
  };
  if (tls_)
    tls_->stream.async_write_some(buffers, std::move(done));
  else
    socket_.async_write_some(buffers, std::move(done));
}

void Wire::stop_sending() {
  boost::system::error_code already_closed;
  socket_.shutdown(boost::asio::socket_base::shutdown_send, already_closed);
}

void Wire::close() {
  boost::system::error_code already_closed;
  socket_.close(already_closed);
}

} // namespace roomhost::httpd
