#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/transport/blocking_pool.hpp>
#include <roomhost/transport/http/proxy.hpp>
#include <roomhost/transport/lease.hpp>

#include <boost/asio/ip/address.hpp>

#include <map>
#include <memory>
#include <vector>

namespace boost::asio::ssl {
class context;
} // namespace boost::asio::ssl

namespace roomhost {

using Addresses = std::vector<boost::asio::ip::address>;
using TlsContext = std::shared_ptr<boost::asio::ssl::context>;

/// Does, off the loop, what a new connection needs and would block on. All the clients of a loop
/// can share one, made with `std::make_shared`. It is called on the loop, and answers there.
class Dialer : public std::enable_shared_from_this<Dialer> {
public:
  explicit Dialer(boost::asio::io_context& loop, ProxyRules proxies = {});

  boost::asio::io_context& loop() const { return loop_; }
  const ProxyRules& proxies() const { return proxies_; }

  /// Its clients send no request while this has run out.
  void set_lease(std::shared_ptr<Lease> lease) { lease_ = std::move(lease); }
  const Lease* lease() const { return lease_.get(); }

  /// PEM files with which its clients identify themselves. To be set before the first connection.
  void set_certificate(std::string certificate_file, std::string key_file);

  /// An address, or `localhost`, is answered at once. Lookups of one name join.
  void find(const std::string& host, Handler<Addresses> done);

  /// A context that trusts the certificates in `ca_file`, and the system's if that is empty or
  /// `system_too`. It is loaded when first needed, and again when the file has changed.
  void load_trust(std::string ca_file, bool system_too, Handler<TlsContext> done);

  /// For work on a large request that would hold up the loop.
  BlockingPool& spare_thread() { return spare_thread_; }

private:
  class TrustCache;

  boost::asio::io_context& loop_;
  ProxyRules proxies_;
  std::shared_ptr<Lease> lease_;
  BlockingPool lookup_threads_;
  std::map<std::string, std::vector<Handler<Addresses>>> lookups_;
  BlockingPool trust_thread_;
  /// Used only on `trust_thread_`.
  std::shared_ptr<TrustCache> trust_;
  BlockingPool spare_thread_{loop_};
};

} // namespace roomhost
