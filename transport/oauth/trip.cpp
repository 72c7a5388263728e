#include <roomhost/transport/oauth/trip.hpp>

#include <roomhost/transport/http/dialer.hpp>

#include <fmt/core.h>

namespace roomhost::oauth {
namespace {

constexpr std::size_t longest_reply = 256 * kib;
constexpr int most_moves = 3;
/// A lock between processes cannot be waited for on the loop.
constexpr Millis lock_interval{25};

Error said_of(std::string_view what, Error clause) {
  clause.detail = fmt::format("{} {}", what, clause.detail);
  return clause;
}

bool has_moved(const HttpResponseHead& head) {
  return head.status >= 301 && head.status <= 303;
}

} // namespace

Trip::Trip(std::shared_ptr<Dialer> dialer, std::shared_ptr<Keeper> keeper)
    : dialer_{std::move(dialer)}, loop_{dialer_->loop()}, keeper_{std::move(keeper)},
      patience_{std::make_shared<Patience>(loop_)}, pause_{loop_},
      deadline_{loop_, boost::asio::steady_timer::time_point::max()} {}

void Trip::stop() {
  stopped_ = true;
  if (exchange_) {
    exchange_->abort();
    client_->close_idle();
  }
  patience_->end();
  pause_.cancel();
  deadline_.cancel();
}

void Trip::stop_within(Millis time) {
  if (stopped_)
    return;
  deadline_.expires_at(std::min(deadline_.expiry(), std::chrono::steady_clock::now() + time));
  deadline_.async_wait([weak = weak_from_this()](boost::system::error_code cancelled) {
    if (const auto self = weak.lock(); self && !cancelled)
      self->stop();
  });
}

void Trip::aim(const std::string& ca_file, std::optional<Reach> reach) {
  exchange_.reset();
  client_.emplace(dialer_, ca_file);
  reach_ = reach ? std::make_shared<const Reach>(std::move(*reach)) : nullptr;
  client_->confine_to(reach_);
  exchange_.emplace(*client_);
  if (stopped_)
    exchange_->abort();
}

Result<HttpUrl> Trip::check(std::string_view what, std::string_view url) const {
  auto parsed = HttpUrl::parse(url);
  if (!parsed || !parsed->authorization.empty())
    return said_of(what, {Errc::forbidden, "is not an http or https URL without a user"});
  if (!reach_->is_safe_for_secrets(*parsed))
    return said_of(what, {Errc::forbidden, fmt::format("is at {}, not https", parsed->origin())});
  return parsed;
}

Outcome<Reply> Trip::fetch(std::string what, std::string url, HttpRequest request) {
  auto target = check(what, url);
  if (!target)
    co_return target.error();
  const bool is_get = request.method == "GET";
  const auto sent = std::make_shared<bool>();
  request.on_written = [sent] { *sent = true; };
  request.set("Accept", "application/json");
  for (int moves = 0; target && moves <= most_moves; ++moves) {
    request.url = *target;
    *sent = false;
    const auto head = co_await exchange_->send(request);
    // Only a redirect proves that a request which was sent did not arrive.
    if (!head && is_get && *sent && !exchange_->may_have_arrived() && !stopped_)
      break;
    if (!head)
      co_return said_of(what, head.error());
    auto body = co_await exchange_->read_all(longest_reply);
    // A site may answer any path with a large page.
    if (!body && head->ok() && head->media_type() != "text/html")
      co_return said_of(what, body.error());
    if (is_get && has_moved(*head)) {
      target = request.url.follow(head->header("location"));
      continue;
    }
    auto json = Json::parse(body ? std::move(*body) : "");
    Reply reply{head->status, json && json->is_object() ? std::move(*json) : Json{}};
    co_return reply;
  }
  Reply none;
  none.moved_away = true;
  co_return none;
}

Outcome<void> Trip::vet(std::string what, std::string url) {
  const auto target = check(what, url);
  if (!target)
    co_return target.error();
  auto vetted = co_await exchange_->vet(*target);
  if (!vetted)
    vetted.error().detail.insert(0, fmt::format("{} cannot be {}: ", what, target->origin()));
  co_return vetted;
}

template <class T>
Outcome<T> Trip::off_loop(const std::function<Result<T>()>& work) {
  const std::function start = [&](Handler<T> done) { keeper_->thread.run(work, std::move(done)); };
  co_return co_await patience_->wait_for(start);
}

Outcome<Record> Trip::read(Account account) {
  const std::function work = [keeper = keeper_, account] { return keeper->vault.read(account); };
  co_return co_await off_loop(work);
}

Outcome<Hold> Trip::hold(Account account) {
  const std::function work = [keeper = keeper_, account] { return keeper->vault.hold(account); };
  co_return co_await wait_to_hold(work);
}

Outcome<Hold> Trip::hold(Slot slot) {
  const std::function work = [keeper = keeper_, slot] { return keeper->vault.hold(slot); };
  co_return co_await wait_to_hold(work);
}

Outcome<Hold> Trip::wait_to_hold(const std::function<Result<Hold>()>& attempt) {
  while (!stopped_) {
    auto held = co_await off_loop(attempt);
    if (!stopped_ && (!held || *held))
      co_return held;
    boost::system::error_code woken;
    pause_.expires_after(lock_interval);
    co_await pause_.async_wait(boost::asio::redirect_error(boost::asio::use_awaitable, woken));
  }
  Error busy{Errc::unavailable, "its sign-in stayed locked for too long", true};
  co_return busy;
}

Outcome<void> Trip::save(Hold held) {
  const std::function work = [held, text = write_record(held->record)] { return held->save(text); };
  co_return co_await off_loop(work);
}

} // namespace roomhost::oauth
