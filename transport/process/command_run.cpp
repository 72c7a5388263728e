#include <roomhost/transport/process/command_run.hpp>

#include <roomhost/transport/process/child_process.hpp>
#include <roomhost/transport/process/loop_owned.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// Its output is no longer wanted, so SIGTERM comes at once, and this is its time to tidy up.
constexpr Millis command_grace{250};

/// Lives on the loop.
class CommandRun final : public ChildProcess::Listener {
public:
  CommandRun(boost::asio::io_context& loop, const Command& command, Handler<std::string> done)
      : done_{std::move(done)},
        most_bytes_{command.most_output_bytes}, child_{loop, *this, {.secrets = command.secrets}} {}

  void start(const std::shared_ptr<Launcher>& launcher, Command command) {
    child_.start(launcher, std::move(command.process), {.claim = std::move(command.claim)});
    if (!command.input.empty())
      child_.input().send({.text = std::move(command.input)});
    child_.input().finish(std::nullopt);
  }

  void close(Millis timeout, Handler<void> done) {
    done_ = nullptr;
    child_.close({{}, std::min(command_grace, timeout * 4 / 5), timeout}, std::move(done));
  }

private:
  void on_output(std::string_view piece) override {
    if (!done_)
      return;
    if (output_.size() + piece.size() > most_bytes_)
      return fail(fmt::format("answered with more than {} MiB", most_bytes_ / mib));
    output_ += piece;
    child_.read_more();
  }

  /// It need not read its input.
  void on_input_fault(PipeWriter::Fault) override {}

  void on_end(ProcessEnd end) override {
    if (!done_)
      return;
    if (end.succeeded)
      std::exchange(done_, nullptr)(std::move(output_));
    else
      fail(std::move(end.reason.detail));
  }

  void fail(std::string clause) {
    std::string{}.swap(output_);
    std::exchange(done_, nullptr)(Error{Errc::unavailable, std::move(clause), true});
  }

  Handler<std::string> done_;
  std::size_t most_bytes_;
  std::string output_;
  ChildProcess child_;
};

class RunningCommand final : public Resource {
public:
  RunningCommand(std::shared_ptr<Launcher> launcher, Command command, Handler<std::string> done)
      : run_{launcher->pool.loop(),
             std::make_shared<CommandRun>(launcher->pool.loop(), command, std::move(done))} {
    run_.dispatch([launcher, command = std::move(command)](const auto& run) {
      run->start(launcher, command);
    });
  }

  void close(Millis timeout, Handler<void> done) override {
    run_.post([timeout, done = std::move(done)](const auto& run) {
      run->close(timeout, [run, done](Result<void> outcome) { done(std::move(outcome)); });
    });
  }

private:
  LoopOwned<CommandRun> run_;
};

} // namespace

std::shared_ptr<Resource> run_command(std::shared_ptr<Launcher> launcher, Command command,
                                      Handler<std::string> done) {
  return std::make_shared<RunningCommand>(std::move(launcher), std::move(command), std::move(done));
}

} // namespace roomhost
