#include <roomhost/transport/relay/open_relay.hpp>

#include <roomhost/messages/random.hpp>
#include <roomhost/transport/alarm.hpp>
#include <roomhost/transport/relay/reception.hpp>

#include <fmt/core.h>

#include <unistd.h>

namespace roomhost::relay {
namespace {

/// Carries calls from any thread to the reception on the loop, in order.
class Handle final : public ModelRelay {
public:
  Handle(std::shared_ptr<Reception> reception, ModelAccess access)
      : loop_{reception->context().dialer->loop()},
        reception_{std::move(reception)}, access_{std::move(access)} {}

  ~Handle() override {
    reception_->context().silent = true;
    defer(loop_, [reception = std::move(reception_)] { reception->close([] {}); });
  }

  const ModelAccess& access() const override { return access_; }

  void pass(ModelRequestId request) override {
    defer(loop_, [reception = reception_, request] { reception->pass(request); });
  }

  void stop(ModelRequestId request, Error why) override {
    defer(loop_, [reception = reception_, request, why = std::move(why)] {
      reception->stop(request, why);
    });
  }

  /// Closing sockets waits for nobody.
  void close(Millis /*timeout*/, Handler<void> done) override {
    reception_->context().silent = true;
    defer(loop_, [reception = reception_, done = std::move(done)] {
      reception->close([done] { done({}); });
    });
  }

private:
  boost::asio::io_context& loop_;
  std::shared_ptr<Reception> reception_;
  ModelAccess access_;
};

PortForward forward_to(const std::weak_ptr<Reception>& weak) {
  return {sandbox_relay_port, [weak](int socket) {
            if (const auto reception = weak.lock(); reception && !reception->context().silent)
              reception->adopt(socket);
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
  const auto reception = std::make_shared<relay::Reception>(context, *server, access.key);
  if (options.sealed)
    access.forward = relay::forward_to(reception);
  reception->open();
  return std::shared_ptr<ModelRelay>{std::make_shared<relay::Handle>(reception, std::move(access))};
}

} // namespace roomhost
