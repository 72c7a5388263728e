#pragma once

#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/secrets.hpp>

namespace roomhost::omp {

/// Follows OMP's runs: the one prompt in flight, from its queueing to its end, and the runs that
/// OMP starts by itself when a background job finishes.
class Runs {
public:
  explicit Runs(std::shared_ptr<const Secrets> secrets) : secrets_{std::move(secrets)} {}

  /// From 18.3 on a prompt ends with `prompt_result`. Before, it ends with a terminal `agent_end`.
  void expect_prompt_results() { prompt_results_ = true; }

  void prompt(Prompt prompt, Steps& out);
  void abort(Steps& out);

  /// Takes any frame, and ignores those that say nothing about a run.
  void read(std::string_view type, JsonView frame, Steps& out);

  bool stopping() const { return !abort_id_.empty(); }
  bool working() const { return running_ || sent(); }
  bool busy_by_itself() const { return !sent() && (running_ || unsettled_); }

private:
  struct Pending {
    Prompt prompt;
    /// Empty while it waits for an abort to finish.
    std::string id;
    int sends = 0;
    bool acknowledged = false;
    bool ran = false;
    bool aborted = false;
    /// Of the latest assistant message.
    std::string stop_reason;
    std::string error;
    /// Of the latest one that had any.
    std::string text;
  };

  bool sent() const { return pending_ && !pending_->id.empty(); }
  void send_prompt(Steps& out);
  void send_abort(Steps& out);
  void on_response(JsonView frame, Steps& out);
  void on_stopped(Steps& out);
  void on_rejected(const std::string& error, Steps& out);
  void on_run_start(Steps& out);
  void on_run_end(JsonView frame, Steps& out);
  void on_prompt_result(JsonView frame, Steps& out);
  void on_delta(JsonView event, Steps& out);
  void on_message(JsonView message, Steps& out);
  void end(std::string_view outcome, Steps& out);

  std::shared_ptr<const Secrets> secrets_;
  std::optional<Pending> pending_;
  std::uint64_t commands_ = 0;
  /// Set while an `abort` is unanswered.
  std::string abort_id_;
  bool prompt_results_ = false;
  bool running_ = false;
  /// OMP has said that another run will follow.
  bool unsettled_ = false;
  /// An abort overtook its prompt, whose run may yet start.
  bool run_unwanted_ = false;
  /// What goes before the next text, to keep it apart from the last message's.
  std::string_view separator_;
};

} // namespace roomhost::omp
