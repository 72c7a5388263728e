#include <roomhost/transport/functions/function_channel.hpp>

#include <roomhost/transport/functions/function_session.hpp>
#include <roomhost/transport/inbox.hpp>
#include <roomhost/transport/process/loop_owned.hpp>

#include <atomic>
#include <deque>

namespace roomhost {
namespace {

/// A session on the loop. Like a process whose pipe is full, it begins no request while its answers
/// are not being read.
class FunctionPeer : public std::enable_shared_from_this<FunctionPeer> {
public:
  explicit FunctionPeer(ChannelSink sink)
      : inbox_{[this, sink = std::move(sink)](std::vector<Incoming> batch) {
          if (!closed)
            sink(std::move(batch));
        }} {}

  /// Set from any thread, so that nothing begins or is delivered before the loop has heard.
  std::atomic<bool> closed{false};

  void open(boost::asio::io_context& loop, FunctionServer server, FunctionCall origin,
            ChannelOptions options) {
    session_.emplace(std::move(server), std::move(origin), std::move(options),
                     [&loop, peer = weak_from_this()](Incoming answer) {
                       boost::asio::post(loop, [peer, answer = std::move(answer)]() mutable {
                         if (const auto alive = peer.lock())
                           alive->inbox_.deliver(std::move(answer));
                       });
                     });
  }

  void send(Outgoing request) {
    waiting_.push_back(std::move(request));
    begin_waiting();
  }

  void withdraw(RequestId request) {
    std::erase_if(waiting_, [&](const Outgoing& each) { return each.request == request; });
    if (session_)
      session_->cancel(request);
  }

  void resume() {
    inbox_.resume();
    begin_waiting();
  }

  void close() {
    inbox_.shut();
    waiting_.clear();
    if (session_)
      session_->end();
  }

private:
  void begin_waiting() {
    while (session_ && !closed && !waiting_.empty() && inbox_.has_room()) {
      auto request = std::move(waiting_.front());
      waiting_.pop_front();
      session_->take(std::move(request));
    }
  }

  Inbox inbox_;
  std::deque<Outgoing> waiting_;
  std::optional<FunctionSession> session_;
};

/// It posts even on the loop's own thread, so that no function runs inside an actor.
class FunctionChannel final : public Channel {
public:
  FunctionChannel(boost::asio::io_context& loop, std::shared_ptr<FunctionPeer> peer)
      : closed_{peer->closed}, peer_{loop, std::move(peer)} {}
  ~FunctionChannel() override { closed_ = true; }

  void send(Outgoing message) override {
    peer_.post([message = std::move(message)](const auto& peer) mutable {
      peer->send(std::move(message));
    });
  }

  void withdraw(RequestId request, std::string /*notice*/) override {
    peer_.post([request](const auto& peer) { peer->withdraw(request); });
  }

  void resume() override {
    peer_.post([](const auto& peer) { peer->resume(); });
  }

  void close(Millis /*timeout*/, Handler<void> done) override {
    closed_ = true;
    peer_.post([done = std::move(done)](const auto& peer) {
      peer->close();
      done({});
    });
  }

private:
  std::atomic<bool>& closed_;
  LoopOwned<FunctionPeer> peer_;
};

} // namespace

std::shared_ptr<Channel> serve_functions(boost::asio::io_context& loop, FunctionServer server,
                                         FunctionCall origin, ChannelOptions options,
                                         ChannelSink sink) {
  auto peer = std::make_shared<FunctionPeer>(std::move(sink));
  peer->open(loop, std::move(server), std::move(origin), std::move(options));
  return std::make_shared<FunctionChannel>(loop, std::move(peer));
}

} // namespace roomhost
