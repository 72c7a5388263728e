#include <roomhost/transport/process/process_channel.hpp>

#include <roomhost/transport/inbox.hpp>
#include <roomhost/transport/message_buffer.hpp>
#include <roomhost/transport/process/child_process.hpp>
#include <roomhost/transport/process/loop_owned.hpp>

#include <atomic>

namespace roomhost {
namespace {

/// A program's pipes close just before its exit is known, and the exit is the better explanation.
constexpr Millis wait_for_exit = std::chrono::seconds{1};

/// Turns a child's lines into a channel's batches, on the loop.
class LinePeer final : public ChildProcess::Listener {
public:
  LinePeer(boost::asio::io_context& loop, const ChannelOptions& options, ChannelSink sink)
      : line_{options}, inbox_{std::move(sink)}, farewell_{loop}, child_{loop, *this, options} {}

  ChildProcess& child() { return child_; }
  void resume() { inbox_.resume(); }

  void close(Millis timeout, Handler<void> done) {
    farewell_.cancel();
    inbox_.shut();
    child_.close({timeout * 2 / 5, timeout * 4 / 5, timeout}, std::move(done));
  }

private:
  void on_output(std::string_view piece) override {
    if (piece.empty()) {
      take_last_line();
      inbox_.flush();
      return end_soon(wait_for_exit, "closed its output");
    }
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      line_.append(piece.substr(0, end));
      piece.remove_prefix(end + 1);
      if (auto message = line_.finish())
        inbox_.add(std::move(*message));
    }
    line_.append(piece);
    inbox_.flush();
    inbox_.when_room([this] { child_.read_more(); });
  }

  void on_input_fault(PipeWriter::Fault fault) override {
    if (fault == PipeWriter::Fault::broken)
      end_soon(wait_for_exit, "closed its input");
    else
      end_soon({}, "stopped reading its input");
  }

  void on_end(ProcessEnd end) override {
    farewell_.cancel();
    take_last_line();
    inbox_.deliver(std::move(end.reason));
  }

  /// It may lack its line break. If it was cut short, the end that follows says why.
  void take_last_line() {
    if (auto message = line_.finish(); message && std::holds_alternative<Json>(*message))
      inbox_.add(std::move(*message));
  }

  void end_soon(Millis delay, const char* reason) {
    farewell_.expires_after(delay);
    farewell_.async_wait(lifetime_.while_alive([this, reason] { child_.give_up(reason); }));
  }

  MessageBuffer line_;
  Inbox inbox_;
  boost::asio::steady_timer farewell_;
  ChildProcess child_;
  Lifetime lifetime_;
};

class ProcessChannel final : public Channel {
public:
  ProcessChannel(boost::asio::io_context& loop, const ChannelOptions& options, ChannelSink sink)
      : peer_{loop, std::make_shared<LinePeer>(loop, options, until_closed(std::move(sink)))} {}
  ~ProcessChannel() override { *closed_ = true; }

  void start(std::shared_ptr<Launcher> launcher, ProcessSpec process,
             LaunchContext launch_context) {
    peer_.dispatch([launcher = std::move(launcher), process = std::move(process),
                    launch_context = std::move(launch_context)](const auto& peer) mutable {
      peer->child().start(launcher, std::move(process), std::move(launch_context));
    });
  }

  void send(Outgoing message) override {
    peer_.dispatch([message = std::move(message)](const auto& peer) mutable {
      if (!peer->child().lapsed())
        peer->child().input().send(std::move(message));
    });
  }

  void withdraw(RequestId request, std::string notice) override {
    peer_.dispatch([request, notice = std::move(notice)](const auto& peer) mutable {
      auto& input = peer->child().input();
      if (!input.take_back(request) && !notice.empty())
        input.send({.text = std::move(notice)});
    });
  }

  void resume() override {
    peer_.dispatch([](const auto& peer) { peer->resume(); });
  }

  void close(Millis timeout, Handler<void> done) override {
    *closed_ = true;
    // The handler keeps the peer, so dropping the channel does not cut a polite close short.
    peer_.post([timeout, done = std::move(done)](const auto& peer) {
      peer->close(timeout, [peer, done](Result<void> outcome) { done(std::move(outcome)); });
    });
  }

private:
  ChannelSink until_closed(ChannelSink sink) const {
    return [closed = closed_, sink = std::move(sink)](std::vector<Incoming> batch) {
      if (!*closed)
        sink(std::move(batch));
    };
  }

  /// Stops deliveries before the loop has heard of the close.
  std::shared_ptr<std::atomic<bool>> closed_ = std::make_shared<std::atomic<bool>>();
  LoopOwned<LinePeer> peer_;
};

} // namespace

std::shared_ptr<Channel> launch_process(std::shared_ptr<Launcher> launcher, ProcessSpec process,
                                        LaunchContext launch_context, ChannelOptions options,
                                        ChannelSink sink) {
  auto channel = std::make_shared<ProcessChannel>(launcher->pool.loop(), options, std::move(sink));
  channel->start(std::move(launcher), std::move(process), std::move(launch_context));
  return channel;
}

} // namespace roomhost
