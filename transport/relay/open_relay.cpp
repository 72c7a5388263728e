#include <roomhost/transport/relay/open_relay.hpp>

#include <roomhost/messages/random.hpp>
#include <roomhost/transport/alarm.hpp>
#include <roomhost/transport/relay/listener.hpp>

#include <fmt/core.h>

#include <unistd.h>

namespace roomhost::relay {
namespace {

/// Carries calls from any thread to the listener on the loop, in order.
class Handle final : public ModelRelay {
public:
  Handle(std::shared_ptr<Listener> listener, ModelAccess access)
      : loop_{listener->context().dialer->loop()}, listener_{std::move(listener)},
        access_{std::move(access)} {}

  ~Handle() override {
    listener_->context().silent = true;
    defer(loop_, [listener = std::move(listener_)] { listener->close([] {}); });
  }

  const ModelAccess& access() const override { return access_; }

  void pass(ModelRequestId request) override {
    defer(loop_, [listener = listener_, request] { listener->pass(request); });
  }

  void stop(ModelRequestId request, Error why) override {
    defer(loop_,
          [listener = listener_, request, why = std::move(why)] { listener->stop(request, why); });
  }

  /// Closing sockets waits for nobody.
  void close(Millis /*timeout*/, Handler<void> done) override {
    listener_->context().silent = true;
    defer(loop_, [listener = listener_, done = std::move(done)] {
      listener->close([done] { done({}); });
    });
  }

private:
  boost::asio::io_context& loop_;
  std::shared_ptr<Listener> listener_;
  ModelAccess access_;
};

PortForward forward_to(const std::weak_ptr<Listener>& weak) {
  return {sandbox_relay_port, [weak](int socket) {
            if (const auto listener = weak.lock(); listener && !listener->context().silent)
              listener->adopt(socket);
            else
              ::close(socket);
          }};
}

} // namespace
} // namespace roomhost::relay

namespace roomhost {

Result<std::shared_ptr<ModelRelay>> open_model_relay(const std::shared_ptr<Dialer>& dialer,
                                                     const ModelRelayOptions& options,
                                                     ModelSink sink) {
  auto endpoint = provider::Endpoint::of(options.provider);
  if (!endpoint)
    return endpoint.error();
  const auto server = options.sealed ? httpd::Server::unbound(dialer->loop())
                                     : httpd::Server::listen(dialer->loop(), {"127.0.0.1"});
  if (!server)
    return Error{Errc::unavailable, "the model's relay " + server.error().detail, true};

  const auto context =
      std::make_shared<relay::Context>(dialer, options, std::move(*endpoint), std::move(sink));
  ModelAccess access{options.sealed ? fmt::format("http://127.0.0.1:{}", sandbox_relay_port)
                                    : (*server)->url(),
                     new_token("rhm")};
  access.url += context->format.base_path;
  const auto listener = std::make_shared<relay::Listener>(context, *server, access.key);
  if (options.sealed)
    access.forward = relay::forward_to(listener);
  listener->open();
  return std::shared_ptr<ModelRelay>{std::make_shared<relay::Handle>(listener, std::move(access))};
}

} // namespace roomhost
