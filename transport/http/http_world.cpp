#include <roomhost/transport/http/http_world.hpp>

#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/http_resolution.hpp>
#include <roomhost/transport/http/sse_link.hpp>
#include <roomhost/transport/http/streamable_link.hpp>

#include <atomic>

namespace roomhost {
namespace {

/// Carries calls from any thread to a link on the loop, in order.
class HttpChannel final : public Channel {
public:
  HttpChannel(const std::shared_ptr<Dialer>& dialer, HttpServer server, ChannelOptions options,
              ChannelSink sink)
      : loop_{dialer->loop()} {
    ChannelSink until_closed = [closed = closed_, sink = std::move(sink)](auto batch) {
      if (!*closed)
        sink(std::move(batch));
    };
    if (server.transport == HttpTransport::sse)
      link_ = std::make_shared<SseLink>(dialer, std::move(server), std::move(options),
                                        std::move(until_closed));
    else
      link_ = std::make_shared<StreamableLink>(dialer, std::move(server), std::move(options),
                                               std::move(until_closed));
    boost::asio::post(loop_, [link = link_] { link->open(); });
  }

  ~HttpChannel() override {
    if (!closed_->exchange(true))
      boost::asio::post(loop_, [link = std::move(link_)] {
        link->close(std::chrono::seconds{1}, [](const Result<void>&) {});
      });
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
    boost::asio::post(
        loop_, [link = link_, timeout, done = std::move(done)] { link->close(timeout, done); });
  }

private:
  boost::asio::io_context& loop_;
  std::shared_ptr<std::atomic<bool>> closed_ = std::make_shared<std::atomic<bool>>(false);
  std::shared_ptr<McpLink> link_;
};

} // namespace

HttpWorld::HttpWorld(boost::asio::io_context& loop, std::shared_ptr<Lease> lease)
    : dialer_{std::make_shared<Dialer>(loop)} {
  dialer_->set_lease(std::move(lease));
}

std::shared_ptr<Channel> HttpWorld::connect(HttpServer server, ChannelOptions options,
                                            ChannelSink sink) {
  return std::make_shared<HttpChannel>(dialer_, std::move(server), std::move(options),
                                       std::move(sink));
}

std::shared_ptr<Resource> HttpWorld::resolve(HttpResolver resolver, ResolveRequest request,
                                             Handler<ResolvedServers> done) {
  return ask_http_resolver(dialer_, std::move(resolver), request, std::move(done));
}

} // namespace roomhost
