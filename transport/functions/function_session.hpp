#pragma once

#include <roomhost/messages/functions.hpp>
#include <roomhost/transport/channel.hpp>

namespace roomhost {

/// One run of the MCP server whose tools are functions. One thread uses it, and on that thread the
/// functions are called and their tokens are stopped.
class FunctionSession {
public:
  /// `reply` is called on whichever thread a function answers from, never once `end` has returned,
  /// and must not come back here. Each call is `origin` with its arguments.
  FunctionSession(FunctionServer server, FunctionCall origin, ChannelOptions options,
                  std::function<void(Incoming)> reply);
  ~FunctionSession() { end(); }
  FunctionSession(const FunctionSession&) = delete;
  FunctionSession& operator=(const FunctionSession&) = delete;

  void take(Outgoing request);
  void cancel(RequestId request);
  /// Cancels all.
  void end();

private:
  class OpenRequests;
  class Answer;

  void call(JsonView params, Json arguments, std::stop_token stop,
            const std::shared_ptr<Answer>& answer) const;

  FunctionServer server_;
  FunctionCall origin_;
  std::shared_ptr<OpenRequests> open_;
};

} // namespace roomhost
