#include <roomhost/transport/oauth/task.hpp>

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

Task::Task(std::shared_ptr<Dialer> dialer, std::shared_ptr<VaultWorker> worker)
    : CancelScope{dialer->loop()}, dialer_{std::move(dialer)}, loop_{dialer_->loop()},
      worker_{std::move(worker)} {}

void Task::finish() {
  cancel();
  if (client_)
    client_->close_idle();
}

void Task::aim(const std::string& ca_file, std::optional<AddressPolicy> address_policy) {
  exchange_.reset();
  client_.emplace(dialer_, ca_file);
  address_policy_ =
      address_policy ? std::make_shared<const AddressPolicy>(std::move(*address_policy)) : nullptr;
  client_->confine_to(address_policy_);
  exchange_.emplace(*client_, *this);
}

Result<HttpUrl> Task::check(std::string_view what, std::string_view url) const {
  auto parsed = HttpUrl::parse(url);
  if (!parsed || !parsed->authorization.empty())
    return said_of(what, {Errc::forbidden, "is not an http or https URL without a user"});
  if (!address_policy_->is_safe_for_secrets(*parsed))
    return said_of(what, {Errc::forbidden, fmt::format("is at {}, not https", parsed->origin())});
  return parsed;
}

Outcome<Reply> Task::fetch(std::string what, std::string url, HttpRequest request) {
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
    if (!head && is_get && *sent && !exchange_->may_have_arrived() && !cancelled())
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

Outcome<void> Task::vet(std::string what, std::string url) {
  const auto target = check(what, url);
  if (!target)
    co_return target.error();
  auto vetted = co_await exchange_->vet(*target);
  if (!vetted)
    vetted.error().detail.insert(0, fmt::format("{} cannot be {}: ", what, target->origin()));
  co_return vetted;
}

template <class T>
Outcome<T> Task::off_loop(const std::function<Result<T>()>& work) {
  const std::function start = [&](Handler<T> done) { worker_->thread.run(work, std::move(done)); };
  co_return co_await wait_for(start);
}

Outcome<Record> Task::read(Account account) {
  const std::function work = [worker = worker_, account] { return worker->vault.read(account); };
  co_return co_await off_loop(work);
}

Outcome<Hold> Task::hold(Account account) {
  const std::function work = [worker = worker_, account] { return worker->vault.hold(account); };
  co_return co_await wait_to_hold(work);
}

Outcome<Hold> Task::hold(Slot slot) {
  const std::function work = [worker = worker_, slot] { return worker->vault.hold(slot); };
  co_return co_await wait_to_hold(work);
}

Outcome<Hold> Task::wait_to_hold(const std::function<Result<Hold>()>& attempt) {
  while (!cancelled()) {
    auto held = co_await off_loop(attempt);
    if (!cancelled() && (!held || *held))
      co_return held;
    co_await pause_until(Clock::now() + lock_interval);
  }
  Error busy{Errc::unavailable, "its sign-in stayed locked for too long", true};
  co_return busy;
}

Outcome<void> Task::save(Hold held) {
  const std::function work = [held, text = write_record(held->record)] { return held->save(text); };
  co_return co_await off_loop(work);
}

} // namespace roomhost::oauth
