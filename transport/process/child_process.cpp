#include <roomhost/transport/process/child_process.hpp>

namespace roomhost {

ChildProcess::ChildProcess(boost::asio::io_context& loop, Listener& listener,
                           const ChannelOptions& options)
    : listener_{&listener}, secrets_{options.secrets ? options.secrets
                                                     : std::make_shared<const Secrets>()},
      input_{loop, options.stall_timeout, [this](auto fault) { take_fault(fault); }},
      output_{loop, [this](auto piece) { take_output(piece); }}, errors_{loop,
                                                                         [this](auto piece) {
                                                                           take_errors(piece);
                                                                         }},
      tree_{std::make_shared<ProcessTree>(loop, static_cast<Observer&>(*this))} {}

void ChildProcess::start(const std::shared_ptr<Launcher>& launcher, ProcessSpec process,
                         LaunchContext launch_context) {
  tree_->start(launcher, std::move(process), std::move(launch_context), *secrets_);
}

void ChildProcess::give_up(std::string reason) {
  on_ended({{.detail = std::move(reason)}});
}

void ChildProcess::close(ClosePlan plan, Handler<void> done) {
  listener_ = nullptr;
  output_.read_more();
  // The program must see the end of its input well before SIGTERM.
  input_.finish(plan.terminate / 2);
  tree_->close(plan, std::move(done));
}

void ChildProcess::on_started(ChildPipes pipes) {
  output_.open(std::move(pipes.output));
  errors_.open(std::move(pipes.errors));
  input_.open(std::move(pipes.input));
}

void ChildProcess::on_ended(ProcessEnd end) {
  input_.close();
  output_.drain();
  errors_.drain();
  output_.read_more();
  auto* const listener = std::exchange(listener_, nullptr);
  if (listener == nullptr)
    return;
  if (const auto excerpt = secrets_->excerpt(error_tail_); !excerpt.empty())
    end.reason.detail += ": " + excerpt;
  listener->on_end(std::move(end));
}

void ChildProcess::on_gone() {
  input_.close();
  output_.close();
  errors_.close();
}

void ChildProcess::take_output(std::string_view piece) {
  if (listener_ != nullptr)
    listener_->on_output(piece);
  else
    output_.read_more();
}

void ChildProcess::take_errors(std::string_view piece) {
  const auto kept = secrets_->tail_bytes();
  error_tail_ += piece.substr(piece.size() - std::min(piece.size(), kept));
  error_tail_.erase(0, error_tail_.size() - std::min(error_tail_.size(), kept));
  errors_.read_more();
}

void ChildProcess::take_fault(PipeWriter::Fault fault) {
  if (listener_ != nullptr)
    listener_->on_input_fault(fault);
}

} // namespace roomhost
