#include <roomhost/transport/http/dialer.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <fmt/core.h>

#include <sys/eventfd.h>
#include <sys/stat.h>

namespace roomhost {
namespace {

/// So that one slow name does not hold up the others.
constexpr std::size_t dns_threads = 4;
constexpr std::size_t most_tls_contexts = 64;

/// The resolver and OpenSSL take a file that they could not open for one that is missing.
Result<void> check_descriptors() {
  const Descriptor spare{::eventfd(0, EFD_CLOEXEC)};
  if (const int cause = errno; !spare && is_shortage(cause))
    return Error{Errc::unavailable, to_lower(system_message(cause)), true};
  return {};
}

Result<Addresses> look_up_host(boost::asio::io_context& loop, const std::string& host) {
  boost::asio::ip::tcp::resolver resolver{loop};
  boost::system::error_code code;
  Addresses addresses;
  for (const auto& entry : resolver.resolve(host, "", code))
    addresses.push_back(entry.endpoint().address());
  if (!addresses.empty())
    return addresses;
  if (const auto enough = check_descriptors(); !enough)
    return enough.error();
  return Error{Errc::unavailable, "the DNS lookup failed: " + to_lower(code.message()),
               code.category() == boost::system::system_category() && is_shortage(code.value())};
}

Error unusable_ca_file(const std::string& path, std::string_view cause) {
  return {Errc::invalid_config, fmt::format("its caFile {} {}", in_quotes(path), cause)};
}

/// Differs whenever the file has been changed or replaced.
Result<std::string> ca_file_version(const std::string& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0)
    return unusable_ca_file(path,
                            "cannot be read: " + to_lower(std::generic_category().message(errno)));
  if (!S_ISREG(file.st_mode))
    return unusable_ca_file(path, "is not a file");
  return fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

Result<TlsContext> make_tls_context(const std::string& ca_file, bool system_too) {
  if (const auto enough = check_descriptors(); !enough)
    return enough.error();
  auto context = std::make_shared<boost::asio::ssl::context>(boost::asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->set_verify_mode(boost::asio::ssl::verify_peer);
  boost::system::error_code code;
  // Should this fail, nothing is trusted, and each handshake says so.
  if (system_too)
    context->set_default_verify_paths(code);
  if (ca_file.empty())
    return context;
  if (context->load_verify_file(ca_file, code))
    return unusable_ca_file(ca_file, "cannot be read as PEM certificates");
  // What the operator named is trusted, whether or not it is a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context->native_handle()),
                              X509_V_FLAG_PARTIAL_CHAIN);
  return context;
}

/// Read for each connection, so that a renewed certificate needs no restart.
Result<TlsContext> with_certificate(Result<TlsContext> context, const std::string& certificate_file,
                                    const std::string& key_file) {
  if (!context)
    return context;
  auto& tls = **context;
  tls.set_password_callback([](std::size_t, auto) { return std::string{}; });
  boost::system::error_code code;
  if (tls.use_certificate_chain_file(certificate_file, code) ||
      tls.use_private_key_file(key_file, boost::asio::ssl::context::pem, code))
    return Error{Errc::invalid_config,
                 fmt::format("the certificate {} with the key {} cannot be used: {}",
                             in_quotes(certificate_file), in_quotes(key_file), code.message())};
  return context;
}

} // namespace

class Dialer::TrustCache {
public:
  std::string certificate_file;
  std::string key_file;

  Result<TlsContext> get(const std::string& ca_file, bool system_too) {
    const std::pair key{ca_file, system_too || ca_file.empty()};
    if (!certificate_file.empty())
      return with_certificate(make_tls_context(ca_file, key.second), certificate_file, key_file);
    const auto version = ca_file.empty() ? Result<std::string>{} : ca_file_version(ca_file);
    if (!version)
      return version.error();
    if (const auto at = loaded_.find(key); at != loaded_.end() && at->second.first == *version)
      return at->second.second;
    auto context = make_tls_context(ca_file, key.second);
    if (loaded_.size() == most_tls_contexts)
      loaded_.clear();
    if (context)
      loaded_[key] = {*version, *context};
    return context;
  }

private:
  std::map<std::pair<std::string, bool>, std::pair<std::string, TlsContext>> loaded_;
};

Dialer::Dialer(boost::asio::io_context& loop, ProxyRules proxies)
    : loop_{loop}, proxies_{std::move(proxies)}, lookup_threads_{loop, dns_threads},
      trust_thread_{loop}, trust_{std::make_shared<TrustCache>()} {}

void Dialer::set_certificate(std::string certificate_file, std::string key_file) {
  trust_->certificate_file = std::move(certificate_file);
  trust_->key_file = std::move(key_file);
}

void Dialer::find(const std::string& host, Handler<Addresses> done) {
  boost::system::error_code is_a_name;
  if (const auto address = boost::asio::ip::make_address(host, is_a_name); !is_a_name)
    return done(Addresses{address});
  if (host == "localhost")
    return done(Addresses{boost::asio::ip::address_v4::loopback(),
                          boost::asio::ip::address_v6::loopback()});
  auto& waiting = lookups_[host];
  waiting.push_back(std::move(done));
  if (waiting.size() > 1)
    return;
  lookup_threads_.run([&loop = loop_, host] { return look_up_host(loop, host); },
                      [self = shared_from_this(), host](const Result<Addresses>& found) {
                        const auto lookup = self->lookups_.extract(host);
                        for (const auto& waiter : lookup.mapped())
                          waiter(found);
                      });
}

void Dialer::load_trust(std::string ca_file, bool system_too, Handler<TlsContext> done) {
  trust_thread_.run([trust = trust_, path = std::move(ca_file),
                     system_too] { return trust->get(path, system_too); },
                    std::move(done));
}

} // namespace roomhost
