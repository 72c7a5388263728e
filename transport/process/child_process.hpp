#pragma once

#include <roomhost/transport/process/pipe_reader.hpp>
#include <roomhost/transport/process/pipe_writer.hpp>
#include <roomhost/transport/process/process_tree.hpp>

namespace roomhost {

/// A process tree with its three streams. It lives on the loop, and destroying it kills the tree.
class ChildProcess final : private ProcessTree::Observer {
public:
  class Listener {
  public:
    /// A piece of stdout, or nothing at its end. The next comes only after `read_more`.
    virtual void on_output(std::string_view piece) = 0;
    virtual void on_input_fault(PipeWriter::Fault fault) = 0;
    /// The last call. All that the program wrote has come before it, asked for or not.
    virtual void on_end(ProcessEnd end) = 0;

  protected:
    ~Listener() = default;
  };

  ChildProcess(boost::asio::io_context& loop, Listener& listener, const ChannelOptions& options);
  ~ChildProcess() { tree_->abandon(); }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  void start(const std::shared_ptr<Launcher>& launcher, ProcessSpec process,
             LaunchContext launch_context);

  PipeWriter& input() { return input_; }
  bool lapsed() const { return tree_->lapsed(); }
  void read_more() { output_.read_more(); }

  /// Ends with this reason and the end of stderr, although the program may still run.
  void give_up(std::string reason);

  /// The listener hears nothing more. Output is still read, so that no process blocks on it.
  void close(ClosePlan plan, Handler<void> done);

private:
  void on_started(ChildPipes pipes) override;
  void on_ended(ProcessEnd end) override;
  void on_gone() override;

  void take_output(std::string_view piece);
  void take_errors(std::string_view piece);
  void take_fault(PipeWriter::Fault fault);

  /// Null once it has heard the end, or the process is being closed.
  Listener* listener_;
  std::shared_ptr<const Secrets> secrets_;
  PipeWriter input_;
  PipeReader output_;
  PipeReader errors_;
  std::string error_tail_;
  std::shared_ptr<ProcessTree> tree_;
};

} // namespace roomhost
