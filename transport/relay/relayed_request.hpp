#pragma once

#include <roomhost/messages/provider/reply_mask.hpp>
#include <roomhost/messages/provider/reply_reader.hpp>
#include <roomhost/transport/relay/context.hpp>

namespace roomhost::relay {

/// One checked request: it waits to be passed, goes to the provider, and its reply is counted on
/// the way back.
class RelayedRequest : public std::enable_shared_from_this<RelayedRequest> {
public:
  /// `on_over` is called once, when nothing of it is left on the loop.
  RelayedRequest(std::shared_ptr<Context> context, ModelRequestId id,
                 std::shared_ptr<httpd::DirectExchange> agent, HttpRequest request,
                 const provider::Route& route, const provider::CheckedBody& body,
                 std::function<void()> on_over);

  /// So far. Unset for a request that is free.
  std::optional<Usage> usage() const;

  void pass();
  /// The provider's side is closed at once, and the agent is told a moment later.
  void stop(const Error& why);
  /// The agent is gone.
  void abandon();

private:
  using Trouble = model_request::Ended::Trouble;

  boost::asio::awaitable<void> run(HttpRequest request);
  boost::asio::awaitable<void> pass_error(HttpResponseHead head);
  boost::asio::awaitable<void> pass_reply(HttpResponseHead head);
  boost::asio::awaitable<void> pass_error_event(std::string text);
  /// Counts a piece of the reply, and returns what the agent may have.
  std::string take(std::string_view piece);
  /// Returns the content type, which the server adds itself.
  std::string add_headers(const HttpResponseHead& head);
  void count();
  /// The provider gave no reply that can be passed on.
  void fail(const Error& cause, bool charged);
  void end(std::optional<Usage> usage, Trouble trouble = Trouble::none, std::string detail = {},
           bool left = false);
  void cancel();

  std::shared_ptr<Context> context_;
  ModelRequestId id_;
  std::shared_ptr<httpd::DirectExchange> agent_;
  /// Until it is passed.
  std::optional<HttpRequest> request_;
  /// It only counts tokens, or the provider has turned it down.
  bool free_;
  provider::ReplyReader reader_;
  provider::ReplyMask mask_;
  HttpTask task_;
  /// As last reported.
  Usage counted_;
  /// It is not reported again.
  bool ended_ = false;
  std::function<void()> on_over_;
};

} // namespace roomhost::relay
