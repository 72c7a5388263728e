#include <roomhost/transport/oauth/bearer.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::oauth {
namespace {

constexpr unsigned scope_refusal = 403;
constexpr Seconds finding_lifetime{60};
constexpr Seconds renewal_retry{30};
constexpr std::size_t most_masked_tokens = 4;

bool has_scopes(const std::optional<Session>& session, const Scopes& scopes) {
  return session && session->has(scopes);
}

} // namespace

Bearer::Bearer(std::shared_ptr<Dialer> dialer, std::shared_ptr<VaultWorker> worker,
               SignInOptions options, Account account)
    : dialer_{std::move(dialer)}, worker_{std::move(worker)}, options_{std::move(options)},
      account_{std::move(account)}, loaded_{!worker_ || is_machine()} {}

bool Bearer::ready() const {
  return loaded_ && !is_due();
}

std::string Bearer::credential() const {
  return session_ ? "Bearer " + session_->access_token : "";
}

bool Bearer::is_machine() const {
  return account_.server.oauth.grant == OAuthGrant::client_credentials;
}

bool Bearer::is_due() const {
  return session_ && session_->renew_at && *session_->renew_at <= wall_now() &&
         (is_machine() || !session_->refresh_token.empty());
}

void Bearer::adopt(std::optional<Session> session) {
  session_ = std::move(session);
  if (!session_ || (!tokens_.empty() && tokens_.back() == session_->access_token))
    return;
  if (tokens_.size() == most_masked_tokens)
    tokens_.erase(tokens_.begin());
  tokens_.push_back(session_->access_token);
}

// -- One job at a time ----------------------------------------------------------------------------

void Bearer::prepare(Handler<bool> done) {
  enqueue({}, std::move(done));
}

void Bearer::answer(Refusal refusal, Handler<bool> done) {
  auto challenge = read_challenge(refusal.head.header("www-authenticate"));
  if (refusal.head.status == scope_refusal &&
      (challenge.error != "insufficient_scope" || challenge.scopes.empty()))
    return done(false);
  enqueue({refusal.head.status, std::move(challenge), std::move(refusal.credential),
           std::move(refusal.peer), refusal.final},
          std::move(done));
}

void Bearer::enqueue(Job job, Handler<bool> done) {
  if (closed_)
    return done(false);
  for (auto& [queued, waiters] : jobs_)
    if (queued == job)
      return waiters.push_back(std::move(done));
  jobs_.emplace_back(std::move(job), std::vector{std::move(done)});
  if (!task_)
    run_next();
}

void Bearer::run_next() {
  task_ = std::make_shared<Task>(dialer_, worker_);
  if (closed_)
    task_->cancel();
  const auto& job = jobs_.front().first;
  task_->run<bool>(
      job.status == 0 ? get_ready() : replace(job),
      [self = shared_from_this()](Result<bool> outcome) { self->conclude(std::move(outcome)); });
}

void Bearer::conclude(Result<bool> outcome) {
  const auto finished = std::move(jobs_.front());
  jobs_.pop_front();
  task_.reset();
  refreshing_ = false;
  if (!outcome && outcome.error().code != Errc::sign_in_required)
    outcome = Error{Errc::unauthorized, fmt::format("answered HTTP {}, and no token can be had: {}",
                                                    finished.first.status, outcome.error().detail)};
  if (!jobs_.empty())
    run_next();
  for (const auto& waiter : finished.second)
    waiter(outcome);
  if (!task_)
    for (const auto& closer : std::exchange(closers_, {}))
      closer();
}

void Bearer::close(Millis grace, std::function<void()> done) {
  closed_ = true;
  if (!task_)
    return done();
  closers_.push_back(std::move(done));
  // The answer to a refresh may hold the only refresh token that is still good.
  if (refreshing_)
    task_->cancel_within(grace);
  else
    task_->cancel();
}

// -- The jobs -------------------------------------------------------------------------------------

/// It never fails: whatever is wrong shows again when the server refuses the request.
Outcome<bool> Bearer::get_ready() {
  if (!loaded_) {
    const auto record = co_await task_->read(account_);
    if (record)
      adopt(record->session);
    loaded_ = true;
  }
  Result<bool> renewed = true;
  if (is_due() && is_machine()) {
    renewed = co_await grant_to_machine(*session_);
  } else if (is_due()) {
    const auto held = co_await task_->hold(account_);
    if (held)
      adopt((*held)->record.session);
    else
      renewed = held.error();
    if (held && is_due())
      renewed = co_await refresh(*held);
  }
  if (!renewed && session_)
    session_->renew_at = wall_now() + renewal_retry;
  co_return session_.has_value();
}

Outcome<bool> Bearer::replace(Job job) {
  if (session_ && credential() != job.refused)
    co_return true;
  // Each new refusal is looked into afresh: the server may have moved to another issuer.
  if (!finding_ || finding_->refused != job.refused || finding_->challenge != job.challenge ||
      finding_->until <= wall_now()) {
    const auto found = co_await discover(*task_, account_.server, job.peer, job.challenge);
    if (!found)
      co_return found.error();
    finding_ = {job.refused, job.challenge, wall_now() + finding_lifetime, *found};
  }
  if (!finding_->authority)
    co_return false;
  const auto& authority = *finding_->authority;
  if (is_machine())
    co_return co_await replace_for_machine(job, authority);
  co_return co_await replace_for_person(job, authority);
}

Outcome<bool> Bearer::replace_for_machine(const Job& job, const Authority& authority) {
  if (job.final || (job.status == scope_refusal && has_scopes(session_, job.challenge.scopes)))
    co_return false;
  const auto& spec = account_.server.oauth;
  Record record;
  if (session_) {
    record.issuer = session_->source.issuer;
    record.scopes = session_->scopes;
  }
  if (auto noted = note_challenge(record, spec, authority, job.challenge); !noted)
    co_return noted.error();
  const auto client = configured_client(spec, authority);
  if (!client) {
    Error nameless{Errc::invalid_config, "client credentials need oauth.clientId"};
    co_return nameless;
  }
  const Session session{authority.source, *client, record.scopes};
  co_return co_await grant_to_machine(session);
}

Outcome<bool> Bearer::grant_to_machine(Session session) {
  const Form grant{{"grant_type", "client_credentials"}, {"scope", scope_text(session.scopes)}};
  task_->aim(account_.server.ca_file, session.source.address_policy);
  const auto granted = co_await request_tokens(*task_, session, grant);
  if (!granted)
    co_return granted.error();
  adopt(*granted);
  co_return true;
}

Outcome<bool> Bearer::replace_for_person(const Job& job, const Authority& authority) {
  const auto& spec = account_.server.oauth;
  // Most servers with a challenge and no metadata want a fixed key. Only registering tells.
  const bool doubtful = authority.guessed && !session_ && spec.client_id.empty();
  if (doubtful && (!worker_ || options_.callback_url.empty()))
    co_return false;
  if (!worker_) {
    Error homeless{Errc::storage_failed, "a sign-in needs a state folder to be kept in"};
    co_return homeless;
  }
  const auto held = co_await task_->hold(account_);
  if (!held)
    co_return held.error();
  auto& record = (*held)->record;
  if (auto noted = note_challenge(record, spec, authority, job.challenge); !noted)
    co_return noted.error();
  adopt(record.session);
  if (session_ && credential() != job.refused)
    co_return true; // A sign-in has been completed, or another process has refreshed.
  if (job.status == scope_refusal && has_scopes(session_, job.challenge.scopes))
    co_return false;
  if (job.status != scope_refusal && !job.final && session_ && !session_->refresh_token.empty()) {
    record.session->source = authority.source;
    auto refreshed = co_await refresh(*held);
    if (!refreshed || *refreshed)
      co_return refreshed;
  }
  auto asked = co_await ask_for_sign_in(job, authority, *held);
  if (doubtful && !asked && asked.error().code != Errc::sign_in_required)
    co_return false;
  co_return asked;
}

/// False if the sign-in has ended.
Outcome<bool> Bearer::refresh(Hold held) {
  auto session = *held->record.session;
  if (session.client.configured)
    session.client.proof = configured_proof(account_.server.oauth);
  const Form grant{{"grant_type", "refresh_token"}, {"refresh_token", session.refresh_token}};
  task_->aim(account_.server.ca_file, session.source.address_policy);
  refreshing_ = true;
  auto renewed = co_await request_tokens(*task_, session, grant);
  if (!renewed && renewed.error().code != Errc::credentials_refused)
    co_return renewed.error();
  if (renewed && renewed->client.configured)
    renewed->client.proof.clear();
  held->record.session = renewed ? std::optional{*renewed} : std::nullopt;
  const auto saved = co_await task_->save(held);
  refreshing_ = false;
  adopt(held->record.session);
  if (!saved)
    co_return saved.error();
  co_return session_.has_value();
}

Outcome<bool> Bearer::ask_for_sign_in(const Job& job, const Authority& authority, Hold held) {
  Result<std::string> url;
  task_->aim(account_.server.ca_file, authority.source.address_policy);
  if (!options_.callback_url.empty() && has_signed_in_too_often(held->record))
    url = Error{Errc::forbidden, "three sign-ins in the last two minutes have not satisfied it"};
  else if (!options_.callback_url.empty())
    url = co_await offer_sign_in(*task_, account_.server, authority, *held, options_.callback_url);
  if (!url)
    co_return url.error();
  const auto saved = co_await task_->save(held);
  if (!saved)
    co_return saved.error();
  sign_in_url_ = std::move(*url);
  lacks_only_scope_ = job.status == scope_refusal;
  co_return sign_in_error();
}

Error Bearer::sign_in_error() const {
  std::string detail =
      lacks_only_scope_ ? "needs a new sign-in, with more scopes" : "needs a sign-in";
  if (!sign_in_url_.empty())
    detail += ": open the URL in the room's sign_in event";
  else if (options_.advice)
    detail += ": " + options_.advice(account_.name);
  else
    detail += ", but the host has no callback URL";
  return {Errc::sign_in_required, std::move(detail)};
}

} // namespace roomhost::oauth
