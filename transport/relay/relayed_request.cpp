#include <roomhost/transport/relay/relayed_request.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/alarm.hpp>

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>

namespace roomhost::relay {
namespace {

/// Past this, no more of a reply is read until the agent has taken some.
constexpr std::size_t most_backlog = 4 * kib;
constexpr std::size_t most_error_bytes = 64 * kib;
/// For a stream to end, once it has had an error.
constexpr Millis time_after_error{2000};
constexpr std::size_t most_bytes_after_error = mib;
constexpr std::size_t most_quoted_bytes = 500;
/// No client retries it.
constexpr unsigned failed_dependency = 424;

/// Each report may be stored, so a growing reply makes only a few.
bool is_worth_reporting(const Usage& now, const Usage& reported) {
  constexpr std::uint64_t least_step = 128;
  return now.estimated != reported.estimated || now.input != reported.input ||
         now.cache_read != reported.cache_read || now.cache_write != reported.cache_write ||
         now.output >= reported.output + std::max(least_step, reported.output / 8);
}

model_request::Ended::Trouble trouble_of(unsigned status) {
  using enum model_request::Ended::Trouble;
  if (status == 401)
    return key_refused;
  if (status == 429)
    return rate_limited;
  return status >= 500 ? provider_failed : none;
}

/// `clause`, and after it what the provider said, if anything.
std::string quoting(std::string clause, std::string_view said, const Secrets& secrets) {
  const auto shown = printable(utf8_prefix(trim(secrets.mask(said)), most_quoted_bytes));
  return shown.empty() ? std::move(clause) : clause + ": " + shown;
}

/// An agent whose request fails before it has seen its abort goes on by itself: Claude Code starts
/// a new run with a steer that it still held.
constexpr Millis time_to_see_abort{500};

void give_error(Context& context, httpd::DirectExchange& agent, const Error& error,
                unsigned status = 0) {
  if (agent.streaming())
    agent.break_off();
  else
    context.refuse(agent, error, status);
}

} // namespace

RelayedRequest::RelayedRequest(std::shared_ptr<Context> context, ModelRequestId id,
                               std::shared_ptr<httpd::DirectExchange> agent, HttpRequest request,
                               const provider::Route& route, const provider::CheckedBody& body,
                               std::function<void()> on_over)
    : context_{std::move(context)}, id_{id}, agent_{std::move(agent)}, request_{std::move(request)},
      free_{route.free}, reader_{context_->format, body.estimate, body.several_answers},
      mask_{context_->endpoint.secrets(), context_->rules.provider.key},
      task_{context_->dialer->loop(), context_->client}, counted_{reader_.usage()},
      on_over_{std::move(on_over)} {}

std::optional<Usage> RelayedRequest::usage() const {
  return free_ ? std::nullopt : std::optional{reader_.usage()};
}

void RelayedRequest::pass() {
  if (!request_)
    return;
  auto request = *std::exchange(request_, std::nullopt);
  boost::asio::co_spawn(
      context_->dialer->loop(), run(std::move(request)),
      [self = shared_from_this()](const std::exception_ptr& thrown) {
        if (thrown)
          self->fail({Errc::internal, "gave a reply that could not be relayed"}, true);
        self->task_.cancel();
        self->on_over_();
      });
}

void RelayedRequest::stop(const Error& why) {
  const auto self = shared_from_this();
  ended_ = true;
  const auto alarm = std::make_shared<Alarm>(context_->dialer->loop());
  alarm->set(time_to_see_abort, [context = context_, weak = std::weak_ptr{agent_}, why] {
    if (const auto agent = weak.lock())
      give_error(*context, *agent, why);
  });
  agent_->hold(alarm);
  cancel();
}

void RelayedRequest::abandon() {
  const auto self = shared_from_this();
  end(task_.exchange().may_have_arrived() ? usage() : std::nullopt, Trouble::none, {}, true);
  cancel();
}

void RelayedRequest::cancel() {
  task_.cancel();
  if (std::exchange(request_, std::nullopt))
    on_over_();
}

boost::asio::awaitable<void> RelayedRequest::run(HttpRequest request) {
  auto head = co_await task_.exchange().send(std::move(request));
  if (!head) {
    fail(head.error(), task_.exchange().may_have_arrived());
  } else if (head->ok()) {
    co_await pass_reply(std::move(*head));
  } else if (head->status >= 400) {
    co_await pass_error(std::move(*head));
  } else {
    fail({Errc::invalid_config, fmt::format("answered HTTP {}, and no redirect is followed; set "
                                            "agent.provider.url to where it leads",
                                            head->status)},
         false);
  }
}

boost::asio::awaitable<void> RelayedRequest::pass_error(HttpResponseHead head) {
  free_ = true;
  const auto body = co_await task_.exchange().read_all(most_error_bytes);
  if (task_.cancelled())
    co_return;
  const auto& secrets = context_->endpoint.secrets();
  const auto text = body ? std::string_view{*body} : std::string_view{};
  reader_.feed(text);
  const auto said = reader_.error().value_or(provider::ReplyError{});
  const auto detail = quoting(fmt::format("answered HTTP {}", head.status),
                              said.message.empty() ? text : said.message, secrets);
  // Gemini refuses a key with 400.
  end(std::nullopt, trouble_of(head.status == 400 && said.status == 401 ? 401 : head.status),
      detail);
  const auto type = add_headers(head);
  if (body)
    agent_->respond(head.status, type, {secrets.mask(text)});
  else
    agent_->respond_json(
        head.status,
        context_->format.error_body(head.status, {Errc::unavailable, "the provider " + detail}));
}

boost::asio::awaitable<void> RelayedRequest::pass_reply(HttpResponseHead head) {
  agent_->open_body(head.status, add_headers(head));
  head.headers.clear();
  for (;;) {
    const auto piece = co_await task_.exchange().read();
    if (!piece)
      co_return fail(piece.error(), true);
    if (piece->empty())
      break;
    auto text = take(*piece);
    if (reader_.error())
      co_return co_await pass_error_event(std::move(text));
    const bool full = !text.empty() && agent_->backlog() + text.size() > most_backlog;
    agent_->write({std::move(text)}, full ? task_.waker() : nullptr);
    while (full && agent_->backlog() > most_backlog && !task_.cancelled())
      co_await task_.pause_until();
  }
  reader_.end();
  count();
  end(usage());
  agent_->write({mask_.rest()});
  agent_->end_stream();
}

/// It is reported before the agent gets it, and usage may still follow it.
boost::asio::awaitable<void> RelayedRequest::pass_error_event(std::string text) {
  task_.cancel_within(time_after_error);
  bool whole = false;
  while (!whole && text.size() < most_bytes_after_error) {
    const auto piece = co_await task_.exchange().read();
    if (!piece)
      break;
    whole = piece->empty();
    text += whole ? mask_.rest() : take(*piece);
  }
  const auto& error = *reader_.error();
  end(usage(), trouble_of(error.status),
      quoting("ended its reply with an error", error.message, context_->endpoint.secrets()));
  agent_->write({std::move(text)});
  if (whole)
    agent_->end_stream();
  else
    agent_->break_off();
}

std::string RelayedRequest::take(std::string_view piece) {
  reader_.feed(piece);
  count();
  return mask_.pass(piece, reader_.error().has_value());
}

std::string RelayedRequest::add_headers(const HttpResponseHead& head) {
  auto headers = context_->endpoint.reply_headers(head.headers);
  auto type = headers.extract("content-type");
  for (const auto& [name, value] : headers)
    agent_->add_header(name, value);
  return type ? std::move(type.mapped()) : std::string{};
}

void RelayedRequest::count() {
  if (const auto now = usage(); now && !ended_ && is_worth_reporting(*now, counted_))
    context_->report(model_request::Counted{id_, counted_ = *now});
}

void RelayedRequest::fail(const Error& cause, bool charged) {
  if (task_.cancelled())
    return;
  const auto detail = printable(context_->endpoint.secrets().mask(cause.detail));
  end(charged ? usage() : std::nullopt, Trouble::provider_failed, detail);
  const bool may_pass = cause.code != Errc::invalid_config;
  give_error(*context_, *agent_, {cause.code, "the model's provider " + detail, may_pass},
             may_pass ? 502 : failed_dependency);
}

void RelayedRequest::end(std::optional<Usage> usage, Trouble trouble, std::string detail,
                         bool left) {
  if (!std::exchange(ended_, true))
    context_->report(model_request::Ended{id_, usage, trouble, std::move(detail), left});
}

} // namespace roomhost::relay
