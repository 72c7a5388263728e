#include <roomhost/storage/etcd/client.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::etcd {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::string_view sign_in_path = "auth/authenticate";
constexpr Backoff pauses_between_attempts{Millis{5}, Millis{200}};

/// gRPC's.
enum Status : std::uint64_t {
  invalid_argument = 3,
  not_found = 5,
  permission_denied = 7,
  resource_exhausted = 8,
  failed_precondition = 9,
  out_of_range = 11,
  unauthenticated = 16,
};

/// `unavailable` for what may pass, and `unauthorized` for a token that has run out.
Errc meaning_of(std::uint64_t status, std::string_view message) {
  const auto says = [&](std::string_view words) { return message.find(words) != message.npos; };
  if (status == unauthenticated || says("revision of auth store is old"))
    return Errc::unauthorized;
  if (says("too large") || says("larger than max"))
    return Errc::limit_exceeded;
  if (status == permission_denied || says("authentication") || says("user name is empty"))
    return Errc::invalid_config;
  if (status == not_found)
    return Errc::not_found;
  const bool lasting = status == invalid_argument || status == failed_precondition ||
                       status == out_of_range ||
                       (status == resource_exhausted && !says("too many requests"));
  return lasting ? Errc::storage_failed : Errc::unavailable;
}

/// An error's detail is a clause about etcd.
Result<Json> read_answer(HttpAnswer answer) {
  const auto excerpt = printable(utf8_prefix(trim(answer.body), 200));
  const auto status = answer.head.status;
  auto body = Json::parse(std::move(answer.body));
  if (!body || !body->is_object())
    return Error{status / 100 == 4 ? Errc::invalid_config : Errc::unavailable,
                 fmt::format("answered {}, and not as its JSON gateway does: {}", status, excerpt)};
  // A stream has its status in front, so it reports an error in a shape of its own.
  const auto error = (*body)["error"];
  if (answer.head.ok() && !error.present())
    return body;
  const auto problem = error.is_object() ? error : JsonView{*body};
  const auto code = problem["grpc_code"].present() ? problem["grpc_code"] : problem["code"];
  const auto message = problem["message"].string();
  const auto meaning = meaning_of(read_number(code), message);
  const bool full = meaning == Errc::storage_failed && read_number(code) == resource_exhausted;
  return Error{meaning, "refused: " + printable(utf8_prefix(message, 200)), full};
}

} // namespace

struct Client::Call {
  explicit Call(boost::asio::io_context& loop) : pause{loop} {}

  std::string path;
  std::string body;
  Handler<Json> done;
  Effort effort;
  SteadyClock::time_point began = SteadyClock::now();
  unsigned failures = 0;
  /// Attempts in a row that could not even connect.
  std::size_t turned_away = 0;
  std::size_t member = 0;
  std::string token;
  Fetch fetch;
  Alarm pause;
};

Client::Client(boost::asio::io_context& loop, Settings settings)
    : loop_{loop}, settings_{std::move(settings)}, fetcher_{loop, settings_.tls} {}

Client::~Client() = default;

void Client::call(std::string path, std::string body, Handler<Json> done, Effort effort) {
  if (stopped_)
    return;
  const auto call = calls_.emplace(calls_.end(), loop_);
  call->path = std::move(path);
  call->body = std::move(body);
  call->done = std::move(done);
  call->effort = std::move(effort);
  attempt(call);
}

void Client::commit(const Transaction& transaction, Handler<Outcome> done, Effort effort) {
  const auto read = [done = std::move(done)](const Result<Json>& answer) {
    done(answer ? Result<Outcome>{read_outcome(*answer)} : answer.error());
  };
  call("kv/txn", transaction.json(), read, std::move(effort));
}

HttpRequest Client::request_to(std::string_view path, std::string body) const {
  HttpRequest request{.method = "POST", .url = settings_.endpoints[member_]};
  request.url.target = fmt::format("/v3/{}", path);
  request.body = std::move(body);
  // A member that is cut off from its leader then refuses, and ends its watches.
  request.set("Grpc-Metadata-Hasleader", "true");
  if (!token_.empty() && path != sign_in_path)
    request.set("Authorization", token_);
  return request;
}

void Client::attempt(CallAt call) {
  if (!settings_.user.empty() && token_.empty() && call->path != sign_in_path)
    return sign_in(call);
  call->member = member_;
  call->token = token_;
  call->fetch =
      fetcher_.start(request_to(call->path, call->body),
                     {[this, call](Result<HttpAnswer> got) { conclude(call, std::move(got)); }});
  const auto left = call->began + call->effort.total - SteadyClock::now();
  call->fetch.limit(std::min(call->effort.attempt, call->effort.wanted
                                                       ? call->effort.total
                                                       : std::chrono::ceil<Millis>(left)));
}

void Client::conclude(CallAt call, Result<HttpAnswer> answer) {
  const bool timed_out = !answer && answer.error().code == Errc::timed_out;
  call->turned_away = call->fetch.may_have_arrived() || timed_out ? 0 : call->turned_away + 1;
  if (timed_out)
    call->effort.attempt = std::min(call->effort.attempt * 2, call->effort.total);
  auto result = answer ? read_answer(std::move(*answer)) : answer.error();
  if (result)
    return finish(call, std::move(result));
  auto& error = result.error();
  error.detail.insert(0, "etcd ");
  if (timed_out || error.code == Errc::unavailable)
    distrust(call->member);
  else if (error.code != Errc::unauthorized)
    return finish(call, std::move(result));
  else if (token_ == call->token)
    token_.clear();
  retry(call, error.detail);
}

void Client::retry(CallAt call, const std::string& cause) {
  const auto pause = pauses_between_attempts.after(++call->failures);
  const bool goes_on = call->effort.wanted
                           ? call->effort.wanted()
                           : call->turned_away < settings_.endpoints.size() &&
                                 SteadyClock::now() + pause < call->began + call->effort.total;
  if (goes_on)
    call->pause.set(pause, [this, call] { attempt(call); });
  else
    finish(call, Error{Errc::unavailable, cause, true});
}

void Client::finish(CallAt call, Result<Json> result) {
  const auto done = std::move(call->done);
  calls_.erase(call);
  done(std::move(result));
}

/// Checking a password is slow on purpose, so all who need a token wait for the same one.
void Client::sign_in(CallAt call) {
  awaiting_token_.push_back(call);
  if (awaiting_token_.size() > 1)
    return;
  const auto signed_in = [this](const Result<Json>& answer) {
    if (answer)
      token_ = (*answer)["token"].string();
    for (const auto waiting : std::exchange(awaiting_token_, {})) {
      if (stopped_)
        return;
      if (!token_.empty())
        attempt(waiting);
      else if (answer || answer.error().code == Errc::unavailable)
        retry(waiting, answer ? "etcd gave no token" : answer.error().detail);
      else
        finish(waiting, answer.error());
    }
  };
  this->call(std::string{sign_in_path},
             JsonObject{}.add("name", settings_.user).add("password", settings_.password).take(),
             signed_in);
}

Fetch Client::watch(std::string request, std::function<void(JsonView)> on_result,
                    std::function<void()> on_end) {
  const auto take_lines = [line = std::make_shared<std::string>(), on_result = std::move(on_result),
                           on_end](std::string_view piece) {
    for (auto end = piece.find('\n'); end != piece.npos; end = piece.find('\n')) {
      const auto message = Json::parse(std::exchange(line->append(piece.substr(0, end)), {}));
      piece.remove_prefix(end + 1);
      const auto result = message ? (*message)["result"] : JsonView{};
      if (!result.present() || result["canceled"].is_true())
        return on_end();
      on_result(result);
    }
    line->append(piece);
  };
  return fetcher_.start(request_to("watch", std::move(request)),
                        {[on_end](const Result<HttpAnswer>&) { on_end(); },
                         [](const HttpResponseHead& head) { return head.ok(); }, take_lines});
}

void Client::distrust(std::size_t member) {
  if (member == member_)
    member_ = (member_ + 1) % settings_.endpoints.size();
}

void Client::stop() {
  stopped_ = true;
  awaiting_token_.clear();
  std::exchange(calls_, {});
}

} // namespace roomhost::etcd
