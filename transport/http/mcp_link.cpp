#include <roomhost/transport/http/mcp_link.hpp>

#include <roomhost/transport/http/authorizer.hpp>
#include <roomhost/transport/http/dialer.hpp>

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

using boost::asio::awaitable;

constexpr Millis longest_leave_taking{500};
constexpr std::size_t longest_unwanted_body = 256 * kib;
constexpr std::size_t most_advisory_backlog = 8;
constexpr std::size_t most_notice_backlog = 1024;

} // namespace

McpLink::McpLink(const std::shared_ptr<Dialer>& dialer, HttpServer server, ChannelOptions options,
                 ChannelSink sink)
    : server_{std::move(server)}, options_{std::move(options)}, inbox_{std::move(sink)},
      loop_{dialer->loop()}, client_{dialer, server_.ca_file} {}

void McpLink::open(std::shared_ptr<Authorizer> authorizer) {
  client_.authorize_with(std::move(authorizer));
  auto url = HttpUrl::parse(server_.url);
  if (!url)
    return end({ChannelEnded::Cause::other, url.error().detail});
  url_ = std::move(*url);
  on_open();
}

void McpLink::send(Outgoing message) {
  if (!over_ && !closing())
    on_send(std::move(message));
}

void McpLink::withdraw(RequestId request, std::string notice) {
  if (on_withdraw(request) && !notice.empty())
    send({std::move(notice)});
}

void McpLink::close(Millis timeout, Handler<void> done) {
  closers_.push_back(std::move(done));
  inbox_.shut();
  const auto grace = std::min(timeout / 2, longest_leave_taking);
  if (!closing()) {
    leaving_ = new_task();
    run(leaving_, leave(*leaving_, grace));
  }
  leaving_->cancel_within(grace);
  settle();
}

void McpLink::abandon() {
  inbox_.shut();
  stop_all();
}

awaitable<void> McpLink::leave(HttpTask& task, Millis grace) {
  co_await take_leave(task, grace);
  stop_all();
}

void McpLink::end(ChannelEnded ended) {
  stop_all();
  inbox_.deliver(std::move(ended));
}

void McpLink::stop_all() {
  over_ = true;
  for (const auto& task : tasks_)
    task->cancel();
  client_.close_idle();
}

void McpLink::settle() {
  if (!closing())
    return;
  leaving_->wake();
  if (tasks_.empty())
    for (const auto& closer : std::exchange(closers_, {}))
      closer({});
}

std::shared_ptr<HttpTask> McpLink::new_task() {
  auto task = std::make_shared<HttpTask>(loop_, client_);
  if (over_)
    task->cancel();
  return task;
}

void McpLink::run(std::shared_ptr<HttpTask> task, awaitable<void> work) {
  tasks_.insert(task);
  boost::asio::co_spawn(
      loop_, std::move(work),
      [self = shared_from_this(), task = std::move(task)](const std::exception_ptr& thrown) {
        if (thrown)
          std::rethrow_exception(thrown);
        task->cancel();
        self->tasks_.erase(task);
        self->settle();
      });
}

bool McpLink::admits(const Outgoing& notice, std::size_t backlog) {
  return backlog <
         (notice.role == Outgoing::Role::advisory ? most_advisory_backlog : most_notice_backlog);
}

HttpRequest McpLink::new_request(std::string method) const {
  return {std::move(method), url_, server_.headers};
}

HttpRequest McpLink::new_stream_request() const {
  auto request = new_request("GET");
  request.set("Accept", "text/event-stream");
  return request;
}

HttpRequest McpLink::new_post(Outgoing& message) const {
  auto request = new_request("POST");
  request.set("Content-Type", "application/json");
  request.set("Accept", "application/json, text/event-stream");
  request.body = std::move(message.text);
  request.on_written = [receipt = std::move(message.receipt)]() mutable { receipt.reset(); };
  return request;
}

awaitable<Result<std::string_view>> McpLink::read(HttpTask& task) {
  while (!inbox_.has_room() && !task.cancelled()) {
    inbox_.when_room(task.waker());
    co_await task.pause_until();
  }
  co_return co_await task.exchange().read();
}

awaitable<Result<void>> McpLink::read_events(HttpTask& task, SseParser& parser,
                                             MessageEvents& events) {
  while (!events.answered()) {
    const auto piece = co_await read(task);
    if (!piece)
      co_return piece.error();
    if (piece->empty())
      break;
    parser.feed(*piece, events);
    inbox_.flush();
  }
  co_return Result<void>{};
}

awaitable<McpLink::Refusal> McpLink::read_refusal(HttpTask& task, HttpResponseHead head) {
  Refusal refusal{head.status, {}, fmt::format("answered HTTP {}", head.status)};
  // Part of a body is never quoted: it could end with part of a secret.
  auto body = co_await task.exchange().read_all(longest_unwanted_body);
  if (body)
    refusal.body = std::move(*body);
  if (const auto said = quote(refusal.body); !said.empty() && head.media_type() != "text/html")
    refusal.detail += ": " + said;
  if (head.status == 302 || head.status == 303)
    refusal.detail += "; such a redirect is not followed for a POST, so use the URL that it names";
  co_return refusal;
}

awaitable<void> McpLink::skip_body(HttpTask& task) {
  task.cancel_within(std::chrono::seconds{1});
  [[maybe_unused]] const auto body = co_await task.exchange().read_all(longest_unwanted_body);
}

void McpLink::report(RequestId request, const Refusal& refusal) {
  if (refusal.status == 401)
    return inbox_.deliver(
        RequestFailed{request, RequestFailed::Cause::unauthorized, refusal.detail});
  if (!request)
    return;
  auto message = Json::parse(refusal.body, options_.max_depth);
  if (message && responds_to(*message, request) && (*message)["error"].is_object())
    return inbox_.deliver(std::move(*message));
  inbox_.deliver(RequestFailed{request, RequestFailed::Cause::unknown_outcome, refusal.detail});
}

void McpLink::report(RequestId request, HttpTask& task, const Error& error) {
  using Cause = RequestFailed::Cause;
  RequestFailed failed{
      request, task.exchange().may_have_arrived() ? Cause::unknown_outcome : Cause::not_sent,
      error.detail};
  failed.retryable = error.retryable;
  if (error.code == Errc::unauthorized)
    failed.cause = Cause::unauthorized;
  if (error.code == Errc::sign_in_required) {
    const auto& authorizer = *client_.authorizer();
    failed.cause = authorizer.lacks_only_scope() ? Cause::scope_required : Cause::sign_in_required;
    failed.sign_in_url = authorizer.sign_in_url();
  }
  if (request && !task.cancelled())
    inbox_.deliver(std::move(failed));
}

ChannelEnded McpLink::unopened(const Error& error) const {
  using Cause = ChannelEnded::Cause;
  if (error.code == Errc::sign_in_required)
    return {Cause::sign_in_required, error.detail, client_.authorizer()->sign_in_url()};
  return {.cause = error.code == Errc::unauthorized ? Cause::unauthorized : Cause::other,
          .detail = error.detail,
          .retryable = error.retryable};
}

std::string McpLink::quote(std::string_view text) const {
  auto secrets = options_.secrets ? *options_.secrets : Secrets{};
  // Nobody else knows the user info in this spelling.
  secrets.add(url_.authorization);
  if (const auto* authorizer = client_.authorizer())
    for (const auto& token : authorizer->tokens())
      secrets.add(token);
  return secrets.excerpt(text);
}

} // namespace roomhost
