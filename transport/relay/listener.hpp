#pragma once

#include <roomhost/transport/http_server/server.hpp>
#include <roomhost/transport/relay/byte_allowance.hpp>
#include <roomhost/transport/relay/relayed_request.hpp>

namespace roomhost::relay {

/// The agent's side of a relay: it takes requests in, checks them, and keeps those that passed the
/// check until they have ended. After `open` it is used only on the loop.
class Listener : public std::enable_shared_from_this<Listener> {
public:
  /// `key` is the stand-in.
  Listener(std::shared_ptr<Context> context, std::shared_ptr<httpd::Server> server,
           std::string key);

  Context& context() const { return *context_; }

  void open();
  void adopt(int socket) { server_->adopt(socket); }
  void pass(ModelRequestId request);
  void stop(ModelRequestId request, const Error& why);
  /// `done` is called once every socket is closed and every request has ended.
  void close(std::function<void()> done);

private:
  /// A request from its head to the end of its check.
  struct Arrival {
    std::weak_ptr<httpd::DirectExchange> agent;
    provider::Target target;
    ByteAllowance::Share share;
  };

  bool has_key(const httpd::Exchange& agent) const;
  void refuse(httpd::Exchange& agent, const Error& error, unsigned status = 0);
  void take_head(const std::shared_ptr<httpd::DirectExchange>& agent);
  void read_body(const std::shared_ptr<Arrival>& arrival);
  void check_body(const std::shared_ptr<Arrival>& arrival, std::string body);
  void admit(Arrival& arrival, Result<provider::CheckedBody> body);
  void forget(ModelRequestId request);

  std::shared_ptr<Context> context_;
  std::shared_ptr<httpd::Server> server_;
  std::string key_;
  std::shared_ptr<ByteAllowance> body_bytes_;
  ModelRequestId last_request_;
  std::map<ModelRequestId, std::shared_ptr<RelayedRequest>> requests_;
  std::vector<std::function<void()>> on_closed_;
};

} // namespace roomhost::relay
