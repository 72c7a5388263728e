#include <roomhost/transport/http_world.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/http/authorizer.hpp>
#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_resolution.hpp>
#include <roomhost/transport/http/link_chooser.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>

#include <atomic>

namespace roomhost {
namespace {

/// Anything shorter could be part of the message's syntax.
constexpr std::size_t shortest_masked_token = 8;

/// A server's error goes into the log, and nothing beyond the channel knows the tokens.
void mask_tokens_in_error(Json& message, const std::vector<std::string>& tokens) {
  for (const auto& token : tokens) {
    if (token.size() < shortest_masked_token || message.text().find(token) == std::string::npos ||
        !message["error"].present())
      continue;
    std::string text{message.text()};
    replace_all(text, token, "***");
    if (auto masked = Json::parse(std::move(text)))
      message = std::move(*masked);
  }
}

/// Carries calls from any thread to a link on the loop, in order.
class HttpChannel final : public Channel {
public:
  HttpChannel(const std::shared_ptr<Dialer>& dialer, std::shared_ptr<Authorizer> authorizer,
              HttpServer server, ChannelOptions options, ChannelSink sink)
      : loop_{dialer->loop()}, authorizer_{std::move(authorizer)} {
    ChannelSink until_closed = [closed = closed_, authorizer = authorizer_,
                                sink = std::move(sink)](std::vector<Incoming> batch) {
      for (auto& each : batch) {
        auto* related = std::get_if<Related>(&each);
        auto* message = related != nullptr ? &related->message : std::get_if<Json>(&each);
        if (authorizer && message != nullptr)
          mask_tokens_in_error(*message, authorizer->tokens());
      }
      if (!*closed)
        sink(std::move(batch));
    };
    link_ = std::make_shared<LinkChooser>(dialer, std::move(server), std::move(options),
                                          std::move(until_closed));
    boost::asio::post(loop_, [link = link_, authorizer = authorizer_] { link->open(authorizer); });
  }

  ~HttpChannel() override {
    if (!closed_->exchange(true))
      end(link_, std::chrono::seconds{1}, [](const Result<void>&) {});
    // An actor on another thread may be the last to hold them.
    boost::asio::post(loop_, [link = std::move(link_), authorizer = std::move(authorizer_)] {});
  }

  void send(Outgoing message) override {
    boost::asio::post(loop_, [link = link_, message = std::move(message)]() mutable {
      link->send(std::move(message));
    });
  }

  void withdraw(RequestId request, std::string notice) override {
    boost::asio::post(loop_, [link = link_, request, notice = std::move(notice)] {
      link->withdraw(request, notice);
    });
  }

  void resume() override {
    boost::asio::post(loop_, [link = link_] { link->resume(); });
  }

  void close(Millis timeout, Handler<void> done) override {
    *closed_ = true;
    end(link_, timeout, std::move(done));
  }

private:
  void end(std::shared_ptr<LinkChooser> link, Millis timeout, Handler<void> done) {
    // The link takes at most half of the time.
    Handler<void> then = [authorizer = authorizer_, timeout, done](const Result<void>& closed) {
      authorizer->close(timeout / 3, [done, closed] { done(closed); });
    };
    boost::asio::post(loop_, [link = std::move(link), timeout, then = authorizer_ ? then : done] {
      link->close(timeout, then);
    });
  }

  boost::asio::io_context& loop_;
  std::shared_ptr<Authorizer> authorizer_;
  std::shared_ptr<std::atomic<bool>> closed_ = std::make_shared<std::atomic<bool>>(false);
  std::shared_ptr<LinkChooser> link_;
};

} // namespace

HttpWorld::HttpWorld(boost::asio::io_context& loop, std::shared_ptr<Lease> lease,
                     std::shared_ptr<SignIns> sign_ins)
    : sign_ins_{std::move(sign_ins)}, dialer_{sign_ins_ ? sign_ins_->dialer()
                                                        : std::make_shared<Dialer>(loop)} {
  dialer_->set_lease(std::move(lease));
}

std::shared_ptr<Channel> HttpWorld::connect(HttpServer server, ChannelOptions options,
                                            ChannelSink sink) {
  auto authorizer = sign_ins_ && uses_oauth(server)
                        ? sign_ins_->authorizer(options.room, options.server, server)
                        : nullptr;
  return std::make_shared<HttpChannel>(dialer_, std::move(authorizer), std::move(server),
                                       std::move(options), std::move(sink));
}

std::shared_ptr<Resource> HttpWorld::resolve(HttpResolver resolver, ResolveRequest request,
                                             Handler<ResolvedServers> done) {
  return ask_http_resolver(dialer_, std::move(resolver), request, std::move(done));
}

} // namespace roomhost
