#include <roomhost/transport/tool_endpoint.hpp>

#include <roomhost/messages/random.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/transport/http_server/server.hpp>
#include <roomhost/transport/inbox.hpp>
#include <roomhost/transport/process/loop_owned.hpp>
#include <roomhost/transport/relay/byte_allowance.hpp>

#include <fmt/core.h>
#include <openssl/crypto.h>

#include <unistd.h>

namespace roomhost {
namespace {

constexpr std::size_t most_tool_connections = 256;
constexpr std::size_t most_progress_backlog = 64 * kib;

/// After `open` it is used only on the loop.
class ToolListener : public std::enable_shared_from_this<ToolListener> {
public:
  ToolListener(boost::asio::io_context& loop, std::shared_ptr<httpd::Server> server,
               const std::string& token, ChannelOptions options, ChannelSink sink)
      : server_{std::move(server)},
        authorization_{"Bearer " + token}, options_{std::move(options)}, inbox_{std::move(sink)},
        body_bytes_{std::make_shared<relay::ByteAllowance>(loop, 2 * options_.max_message_bytes)} {}

  /// The server calls no hook after `close`, which comes before this is destroyed.
  void open() {
    server_->set_limits({.connections = most_tool_connections,
                         .header_bytes = 32 * kib,
                         .body_bytes = options_.max_message_bytes,
                         .request_timeout = std::chrono::minutes{2},
                         .idle_timeout = std::chrono::minutes{6},
                         .from_config = false});
    server_->serve({.on_request = [this](const auto& http) { take_head(http); },
                    .on_status = [](auto...) {},
                    .on_trouble = [](const Error&) {}});
  }

  void adopt(int socket) { closed_ ? void(::close(socket)) : server_->adopt(socket); }
  void resume() { inbox_.resume(); }

  void send(Outgoing message) {
    if (!message.request) {
      unsent_notice_ = std::move(message.text);
      return send_notice();
    }
    const auto found = requests_.find(message.request);
    const bool advisory = message.role == Outgoing::Role::advisory;
    if (found == requests_.end() || (advisory && found->second->backlog() > most_progress_backlog))
      return;
    found->second->write(event_of(message.text, std::move(message.receipt)));
    if (!advisory)
      end(message.request);
  }

  void end(RequestId request) {
    if (const auto found = requests_.extract(request))
      found.mapped()->end_stream();
  }

  void close() {
    closed_ = true;
    inbox_.shut();
    server_->drop_all();
    requests_.clear();
    notices_ = nullptr;
  }

private:
  static httpd::Content event_of(std::string_view message, Receipt receipt = nullptr) {
    return {.text = fmt::format("event: message\ndata: {}\n\n", message),
            .keep = std::move(receipt)};
  }

  void take_head(const httpd::ExchangePtr& http) {
    const auto given = http->header("Authorization");
    if (given.size() != authorization_.size() ||
        CRYPTO_memcmp(given.data(), authorization_.data(), given.size()) != 0)
      return http->refuse({Errc::unauthorized, "this endpoint serves only its own room's agent"});
    if (http->method() == "GET")
      return open_notices(http);
    if (http->method() != "POST")
      return http->refuse({Errc::invalid_request, "only GET and POST are served"}, 405);
    const auto most = options_.max_message_bytes;
    const auto bytes = std::min(whole_number(http->header("Content-Length")).value_or(most), most);
    const auto share = std::make_shared<relay::ByteAllowance::Share>();
    http->hold(share);
    *share = body_bytes_->ask(bytes, [self = shared_from_this(), weak = std::weak_ptr{http},
                                      share = std::weak_ptr{share}] {
      if (const auto http = weak.lock())
        http->read_body([self, weak, share](std::string body) {
          self->take_body(weak.lock(), std::move(body));
          if (const auto held = share.lock())
            held->reset();
        });
    });
  }

  void take_body(const httpd::ExchangePtr& http, std::string body) {
    auto message = Json::parse(std::move(body), options_.max_depth);
    if (!message || !message->is_object())
      return http->refuse(message ? Error{Errc::invalid_request, "one message is expected"}
                                  : message.error());
    if (!(*message)["method"].present() || (*message)["id"].missing()) {
      http->respond(202, "text/plain", {});
      return inbox_.deliver(std::move(*message));
    }
    // At once, because agents give up on a response that takes a minute to begin.
    http->open_stream();
    const auto request = ++last_request_;
    requests_.emplace(request, http);
    http->on_gone([weak = weak_from_this(), request] {
      if (const auto self = weak.lock(); self && self->requests_.erase(request) > 0)
        self->inbox_.deliver(RequestFailed{request, RequestFailed::Cause::unknown_outcome});
    });
    inbox_.deliver(Related{request, std::move(*message)});
  }

  void open_notices(const httpd::ExchangePtr& http) {
    if (const auto earlier = std::exchange(notices_, http))
      earlier->end_stream();
    http->open_stream();
    send_notice();
  }

  /// The only notice says that the tools have changed, so the newest stands for all.
  void send_notice() {
    if (!unsent_notice_.empty() && notices_ && !notices_->over())
      notices_->write(event_of(std::exchange(unsent_notice_, {})));
  }

  std::shared_ptr<httpd::Server> server_;
  std::string authorization_;
  ChannelOptions options_;
  Inbox inbox_;
  std::shared_ptr<relay::ByteAllowance> body_bytes_;
  RequestId last_request_;
  std::map<RequestId, httpd::ExchangePtr> requests_;
  httpd::ExchangePtr notices_;
  std::string unsent_notice_;
  bool closed_ = false;
};

class ToolChannel final : public Channel {
public:
  ToolChannel(boost::asio::io_context& loop, std::shared_ptr<ToolListener> listener)
      : listener_{loop, std::move(listener)} {}
  ~ToolChannel() override {
    listener_.post([](const auto& listener) { listener->close(); });
  }

  void send(Outgoing message) override {
    listener_.post([message = std::move(message)](const auto& listener) mutable {
      listener->send(std::move(message));
    });
  }

  void withdraw(RequestId request, std::string /*notice*/) override {
    listener_.post([request](const auto& listener) { listener->end(request); });
  }

  void resume() override {
    listener_.post([](const auto& listener) { listener->resume(); });
  }

  void close(Millis /*timeout*/, Handler<void> done) override {
    listener_.post([done = std::move(done)](const auto& listener) {
      listener->close();
      done({});
    });
  }

private:
  LoopOwned<ToolListener> listener_;
};

} // namespace

Result<ToolEndpoint> open_tool_endpoint(boost::asio::io_context& loop, bool sealed,
                                        const ChannelOptions& options, ChannelSink sink) {
  const auto server =
      sealed ? httpd::Server::unbound(loop) : httpd::Server::listen(loop, {"127.0.0.1"});
  if (!server)
    return Error{Errc::unavailable, "the agent's tool endpoint " + server.error().detail, true};
  const auto origin =
      sealed ? fmt::format("http://127.0.0.1:{}", sandbox_tools_port) : (*server)->url();
  ToolEndpoint endpoint{.access = {origin + "/mcp", new_token("rht")}};
  const auto listener = std::make_shared<ToolListener>(loop, *server, endpoint.access.token,
                                                       options, std::move(sink));
  if (sealed)
    endpoint.forward = {sandbox_tools_port, [weak = std::weak_ptr{listener}](int socket) {
                          const auto alive = weak.lock();
                          alive ? alive->adopt(socket) : void(::close(socket));
                        }};
  listener->open();
  endpoint.channel = std::make_shared<ToolChannel>(loop, listener);
  return endpoint;
}

} // namespace roomhost
