#include <roomhost/transport/oauth/code_flow.hpp>

#include <roomhost/messages/secrets.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/transport/oauth/crypto.hpp>
#include <roomhost/transport/oauth/offline_access.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::oauth {
namespace {

/// A URL is offered again only while a person has this long to use it.
constexpr Seconds least_time_to_sign_in{300};
constexpr std::size_t most_attempts = 4;
constexpr std::size_t most_sign_ins_in_a_row = 3;
constexpr Seconds sign_in_pause{120};

/// A client that was registered for an attempt or a token that is still good. An older one may have
/// been forgotten, and then no callback would ever come to say so. It may be refused any scope that
/// it was not registered with.
std::optional<Client> recent_client(const Record& record, const std::string& redirect_url,
                                    const Scopes& scopes) {
  const auto fits = [&](const Session& session) {
    return !session.client.configured && session.client.redirect_url == redirect_url &&
           session.has(scopes);
  };
  for (const auto& attempt : record.attempts)
    if (fits(attempt.session))
      return attempt.session.client;
  const auto& session = record.session;
  if (session && !session->refresh_token.empty() && fits(*session))
    return session->client;
  return std::nullopt;
}

/// One that ignores the challenge would not say so. For one that lists no method, the operator's
/// word is taken.
Result<void> check_pkce(const OAuthSpec& spec, const Authority& authority) {
  const auto methods = read_names(authority.metadata["code_challenge_methods_supported"]);
  if (methods.contains("S256") || (methods.empty() && !spec.issuer.empty()))
    return {};
  std::string detail = "its authorization server does not offer PKCE with S256";
  if (methods.empty())
    detail += " in its metadata; if it has PKCE all the same, as Entra and Cognito do, " +
              issuer_advice(authority.source.issuer);
  return Error{Errc::forbidden, std::move(detail)};
}

Attempt new_attempt(const Authority& authority, const Slot& slot, Session session) {
  Attempt attempt{new_state(slot), random_text()};
  attempt.expires = wall_now() + sign_in_lifetime;
  attempt.names_issuer =
      authority.metadata["authorization_response_iss_parameter_supported"].is_true();
  auto endpoint = authority.metadata["authorization_endpoint"].string();
  endpoint.resize(std::min(endpoint.size(), endpoint.find('#')));
  const auto query = endpoint.find('?');
  const bool has_query = query != std::string::npos;
  auto form = offline_parameters(authority, session.scopes);
  // No parameter may come twice.
  for (const auto& given : decode_form(has_query ? endpoint.substr(query + 1) : ""))
    form.erase(given.first);
  form.insert({{"response_type", "code"},
               {"client_id", session.client.id},
               {"redirect_uri", session.client.redirect_url},
               {"state", attempt.state},
               {"scope", scope_text(session.scopes)},
               {"resource", session.source.resource},
               {"code_challenge", code_challenge(attempt.verifier)},
               {"code_challenge_method", "S256"}});
  attempt.url = endpoint + (has_query ? '&' : '?') + encode_form(form);
  attempt.session = std::move(session);
  return attempt;
}

/// A request that does nothing, and that a server which wants a token refuses.
HttpRequest request_for_challenge(const HttpServer& server, HttpUrl url) {
  HttpRequest request{"GET", std::move(url), server.headers};
  request.set("Accept", "application/json, text/event-stream");
  if (server.transport != HttpTransport::sse) {
    request.method = "POST";
    request.set("Content-Type", "application/json");
    request.body = R"({"jsonrpc":"2.0","id":1,"method":"tools/list"})";
  }
  return request;
}

std::optional<Attempt> take_attempt(Record& record, std::string_view state) {
  auto& attempts = record.attempts;
  const auto found = std::find_if(attempts.begin(), attempts.end(), [&](const Attempt& each) {
    return same_secret(each.state, state) && each.expires > wall_now();
  });
  if (found == attempts.end())
    return std::nullopt;
  auto attempt = std::move(*found);
  attempts.erase(found);
  return attempt;
}

/// The issuer comes first (RFC 9207): until it is right, not even an error can be believed.
Result<Form> code_grant(const Attempt& attempt, Form callback) {
  if (callback.contains("iss") ? callback["iss"] != attempt.session.source.issuer
                               : attempt.names_issuer)
    return Error{Errc::forbidden,
                 "the answer does not name the authorization server that was asked"};
  if (callback.contains("error"))
    return Error{Errc::forbidden,
                 "the authorization server refused the sign-in: " +
                     Secrets{}.excerpt(callback["error"] + ' ' + callback["error_description"])};
  if (callback["code"].empty())
    return Error{Errc::forbidden, "the authorization server's answer has no code"};
  return Form{{"grant_type", "authorization_code"},
              {"code", callback["code"]},
              {"redirect_uri", attempt.session.client.redirect_url},
              {"code_verifier", attempt.verifier}};
}

void complete(Record& record, Session session) {
  if (session.client.configured)
    session.client.proof.clear();
  record.session = std::move(session);
  record.attempts.clear();
  if (record.completed.size() == most_sign_ins_in_a_row)
    record.completed.erase(record.completed.begin());
  record.completed.push_back(wall_now());
}

} // namespace

Result<void> note_challenge(Record& record, const OAuthSpec& spec, const Authority& authority,
                            const Challenge& challenge) {
  if (record.issuer != authority.source.issuer) {
    if (!record.issuer.empty() && !spec.client_id.empty())
      return Error{Errc::forbidden, "it now names another authorization server; if oauth.clientId "
                                    "is registered there, name it in oauth.issuer"};
    record = {record.server,   record.binding, authority.source.issuer, {}, {}, {}, {},
              record.completed};
  }
  auto scopes = wanted_scopes(spec, authority, challenge, record.scopes);
  if (!scopes)
    return scopes.error();
  record.scopes = std::move(*scopes);
  record.metadata_url = challenge.metadata_url;
  return {};
}

bool has_signed_in_too_often(const Record& record) {
  return record.completed.size() == most_sign_ins_in_a_row &&
         wall_now() < record.completed.front() + sign_in_pause;
}

Outcome<std::string> offer_sign_in(Task& task, const HttpServer& server, const Authority& authority,
                                   HeldRecord& held, std::string callback_url) {
  const auto& spec = server.oauth;
  const auto redirect_url = spec.redirect_url.empty() ? callback_url : spec.redirect_url;
  auto& attempts = held.record.attempts;
  const auto scopes = with_offline_access(authority, held.record.scopes);
  std::erase_if(attempts, [](const Attempt& each) { return each.expires <= wall_now(); });
  for (auto& each : attempts)
    if (each.session.scopes == scopes && each.session.client.redirect_url == redirect_url &&
        each.expires >= wall_now() + least_time_to_sign_in)
      co_return each.url;

  if (const auto checked = check_pkce(spec, authority); !checked)
    co_return checked.error();
  const auto endpoint = authority.metadata["authorization_endpoint"].string();
  const auto vetted = co_await task.vet("its sign-in page", endpoint);
  if (!vetted)
    co_return vetted.error();
  auto client = configured_client(spec, authority);
  if (!client)
    client = recent_client(held.record, redirect_url, scopes);
  if (!client) {
    const auto registered = co_await register_client(task, authority, redirect_url, scopes);
    if (!registered)
      co_return registered.error();
    client = *registered;
  }
  client->redirect_url = redirect_url;
  if (attempts.size() == most_attempts)
    attempts.erase(attempts.begin());
  attempts.push_back(new_attempt(authority, held.slot(), {authority.source, *client, scopes}));
  attempts.back().ca_file = server.ca_file;
  co_return attempts.back().url;
}

Outcome<std::string> begin_sign_in(Task& task, Account account, std::string callback_url) {
  const auto& server = account.server;
  const auto url = HttpUrl::parse(server.url);
  if (!url)
    co_return url.error();
  task.aim(server.ca_file, std::nullopt);
  const auto request = request_for_challenge(server, *url);
  auto head = co_await task.exchange().send(request);
  if (!head) {
    head.error().detail.insert(0, "it ");
    co_return head.error();
  }
  const auto held = co_await task.hold(account);
  if (!held)
    co_return held.error();
  auto& record = (*held)->record;
  auto challenge = read_challenge(head->header("www-authenticate"));
  // A server may challenge only its calls.
  if (!challenge.bearer)
    challenge.metadata_url = record.metadata_url;
  const auto authority = co_await discover(task, server, task.exchange().peer(), challenge);
  if (!authority)
    co_return authority.error();
  if (!*authority) {
    Error none{Errc::server_failed, "it offers no OAuth sign-in"};
    co_return none;
  }
  if (auto noted = note_challenge(record, server.oauth, **authority, challenge); !noted)
    co_return noted.error();
  auto offered = co_await offer_sign_in(task, server, **authority, **held, callback_url);
  if (!offered)
    co_return offered;
  const auto saved = co_await task.save(*held);
  if (!saved)
    co_return saved.error();
  co_return offered;
}

Outcome<SignedIn> finish_sign_in(Task& task, Form callback) {
  const auto slot = slot_of_state(callback["state"]);
  if (!slot)
    co_return unknown_sign_in();
  const auto held = co_await task.hold(*slot);
  if (!held)
    co_return held.error().code == Errc::not_found ? unknown_sign_in() : held.error();
  auto& record = (*held)->record;
  const auto attempt = take_attempt(record, callback["state"]);
  if (!attempt)
    co_return unknown_sign_in();
  // Scopes that have been withdrawn would otherwise be asked for again and again.
  if (callback.contains("error") && callback["error"] == "invalid_scope")
    record.scopes.clear();
  const auto spent = co_await task.save(*held);
  const auto grant = spent ? code_grant(*attempt, callback) : spent.error();
  if (!grant)
    co_return grant.error();

  task.aim(attempt->ca_file, attempt->session.source.address_policy);
  auto session = co_await request_tokens(task, attempt->session, *grant);
  if (!session) {
    Error failed{Errc::server_failed,
                 fmt::format("server {} gave no token: {}", in_quotes(record.server),
                             session.error().detail)};
    co_return failed;
  }
  complete(record, std::move(*session));
  const auto saved = co_await task.save(*held);
  if (!saved)
    co_return saved.error();
  SignedIn who{slot->room, record.server};
  co_return who;
}

} // namespace roomhost::oauth
