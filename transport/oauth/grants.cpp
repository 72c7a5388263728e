#include <roomhost/transport/oauth/grants.hpp>

#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/secrets.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/transport/oauth/crypto.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::oauth {
namespace {

constexpr std::string_view methods_key = "token_endpoint_auth_methods_supported";
constexpr const char* basic_method = "client_secret_basic";
constexpr const char* post_method = "client_secret_post";
constexpr const char* jwt_method = "private_key_jwt";
constexpr const char* no_method = "none";

constexpr Seconds assertion_lifetime{300};
constexpr Seconds renewal_margin{30};
constexpr double longest_token_lifetime = 1e9;
constexpr std::size_t longest_scope_text = 8 * kib;

/// A secret goes in the body if it can. The Python MCP SDK lists Basic too, but then wants the
/// id in the body as well, which others refuse as a second form of authentication.
const char* method_to_register(const Authority& authority) {
  if (!authority.metadata[methods_key].is_array() || authority.lists(methods_key, no_method))
    return no_method;
  return authority.lists(methods_key, post_method) ? post_method : basic_method;
}

/// What an endpoint said of its refusal, which may repeat what it was sent.
std::string refusal_text(std::string_view what, const Reply& reply, const Secrets& secrets) {
  auto text = fmt::format("{} answered HTTP {}", what, reply.status);
  for (const auto* key : {"error", "error_description"})
    if (const auto said = secrets.excerpt(reply.document[key].string()); !said.empty())
      text += ": " + said;
  return text;
}

Result<HttpRequest> token_request(const Session& session, Form form, Secrets& secrets) {
  const auto& client = session.client;
  HttpRequest request{"POST"};
  request.set("Content-Type", "application/x-www-form-urlencoded");
  form["resource"] = session.source.resource;
  if (client.method == basic_method) {
    const auto pair = to_base64(form_escape(client.id) + ':' + form_escape(client.proof));
    secrets.add(pair);
    request.set("Authorization", "Basic " + pair);
  } else {
    form["client_id"] = client.id;
  }
  if (client.method == post_method)
    form["client_secret"] = client.proof;
  if (client.method == jwt_method) {
    const auto now = wall_now().time_since_epoch();
    auto assertion = sign_jwt(client.proof, JsonObject{}
                                                .add("iss", client.id)
                                                .add("sub", client.id)
                                                .add("aud", session.source.issuer)
                                                .add("iat", now.count())
                                                .add("exp", (now + assertion_lifetime).count())
                                                .add("jti", random_text())
                                                .take());
    if (!assertion)
      return assertion.error();
    form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    form["client_assertion"] = std::move(*assertion);
  }
  secrets.add(client.proof);
  for (const auto* key : {"code", "code_verifier", "refresh_token", "client_assertion"})
    secrets.add(form[key]);
  request.body = encode_form(form);
  return request;
}

/// Some servers put the number in quotes.
std::optional<WallTime> renewal_time(JsonView expires_in) {
  const auto unquoted = Json::parse(expires_in.string());
  const auto seconds = unquoted ? unquoted->number() : expires_in.number();
  if (!seconds || *seconds <= 0)
    return std::nullopt;
  const Seconds lifetime{static_cast<std::int64_t>(std::min(*seconds, longest_token_lifetime))};
  return wall_now() + lifetime - std::min(renewal_margin, lifetime / 2);
}

/// Slack and GitHub put commas between them.
Scopes granted_scopes(std::string_view text, const Scopes& asked) {
  Scopes granted;
  for (const auto& word : read_scopes(text))
    for (auto& scope : split_words(word, asked.contains(word) ? "" : ","))
      granted.insert(std::move(scope));
  return granted;
}

/// Any other is taken for a bearer token, such as Slack's "user" and "bot".
bool is_other_than_bearer(const std::string& token_type) {
  const auto type = to_lower(token_type);
  return type == "dpop" || type == "pop" || type == "mac" || type == "n_a";
}

Result<Session> with_tokens(Session session, JsonView tokens) {
  session.access_token = tokens["access_token"].string();
  const auto& token = session.access_token;
  if (const auto type = tokens["token_type"].string(); is_other_than_bearer(type))
    return Error{
        Errc::unavailable,
        fmt::format("its token endpoint gave a {} token, not a bearer token", in_quotes(type))};
  if (token.empty() ||
      !std::all_of(token.begin(), token.end(), [](char c) { return c > ' ' && c <= '~'; }))
    return Error{Errc::unavailable, "its token endpoint gave no usable bearer token"};
  if (auto rotated = tokens["refresh_token"].string(); !rotated.empty())
    session.refresh_token = std::move(rotated);
  if (tokens["scope"].is_string())
    session.scopes = granted_scopes(tokens["scope"].string(), session.scopes);
  session.renew_at = renewal_time(tokens["expires_in"]);
  return session;
}

bool refuses_client(const Reply& reply) {
  return reply.status == 401 || reply.document["error"].string() == "invalid_client";
}

HttpRequest registration_request(const std::string& redirect_url, const std::string& method,
                                 const Scopes& scopes) {
  const auto redirect = HttpUrl::parse(redirect_url);
  JsonObject client;
  client.add("client_name", "roomhost")
      .add("redirect_uris", JsonArray{}.add(redirect_url))
      .add("grant_types", JsonArray{}.add("authorization_code").add("refresh_token"))
      .add("response_types", JsonArray{}.add("code"))
      .add("token_endpoint_auth_method", method)
      .add("application_type", redirect && redirect->secure ? "web" : "native");
  if (!scopes.empty())
    client.add("scope", scope_text(scopes));
  HttpRequest request{"POST"};
  request.set("Content-Type", "application/json");
  request.body = client.take();
  return request;
}

Result<Client> registered_client(const Reply& reply, const Authority& authority, Client client) {
  client.id = reply.document["client_id"].string();
  if (!reply.ok() || client.id.empty())
    return Error{Errc::unavailable, refusal_text("its registration endpoint", reply, {}) +
                                        "; register a client there, and set oauth.clientId"};
  client.proof = reply.document["client_secret"].string();
  if (const auto stated = reply.document["token_endpoint_auth_method"]; stated.is_string())
    client.method = stated.string();
  else if (!authority.metadata[methods_key].is_array())
    client.method = basic_method;
  if (client.proof.empty())
    client.method = no_method;
  if (client.method != no_method && client.method != basic_method && client.method != post_method)
    return Error{Errc::unavailable, "its registration endpoint chose the unsupported method " +
                                        in_quotes(client.method)};
  return client;
}

} // namespace

const std::string& configured_proof(const OAuthSpec& spec) {
  return spec.private_key.empty() ? spec.client_secret : spec.private_key;
}

std::optional<Client> configured_client(const OAuthSpec& spec, const Authority& authority) {
  Client client{spec.client_id, no_method, configured_proof(spec), true};
  if (client.id.empty() && authority.metadata["client_id_metadata_document_supported"].is_true())
    client.id = spec.client_metadata_url;
  if (client.id.empty())
    return std::nullopt;
  if (!spec.private_key.empty()) {
    client.method = jwt_method;
  } else if (!spec.client_secret.empty()) {
    // How it was registered is not known. Basic is the default of RFC 7591.
    const bool post = authority.lists(methods_key, post_method);
    client.may_post = post && authority.lists(methods_key, basic_method);
    client.method = post && !client.may_post ? post_method : basic_method;
  }
  return client;
}

Outcome<Client> register_client(Task& task, const Authority& authority, std::string redirect_url,
                                Scopes scopes) {
  const auto endpoint = authority.metadata["registration_endpoint"].string();
  if (endpoint.empty()) {
    Error closed{Errc::unavailable, "its authorization server registers no clients by itself; "
                                    "register one there, and set oauth.clientId"};
    co_return closed;
  }
  const std::string what = "its registration endpoint";
  Client client;
  client.method = method_to_register(authority);
  auto request = registration_request(redirect_url, client.method, scopes);
  auto reply = co_await task.fetch(what, endpoint, request);
  // Keycloak and oidc-provider refuse to register some scopes that a client may yet ask for.
  if (reply && !reply->ok() && !reply->passing() && !scopes.empty()) {
    request = registration_request(redirect_url, client.method, {});
    reply = co_await task.fetch(what, endpoint, request);
  }
  if (!reply)
    co_return reply.error();
  co_return registered_client(*reply, authority, client);
}

Outcome<Session> request_tokens(Task& task, Session session, Form form) {
  const std::string what = "its token endpoint";
  Secrets secrets;
  const auto request = token_request(session, form, secrets);
  if (!request)
    co_return request.error();
  const auto reply = co_await task.fetch(what, session.source.token_url, *request);
  if (!reply)
    co_return reply.error();
  if (auto& client = session.client;
      client.may_post && client.method == basic_method && refuses_client(*reply)) {
    client.method = post_method;
    co_return co_await request_tokens(task, std::move(session), std::move(form));
  }
  const bool says_why = reply->document["error"].is_string();
  if (reply->ok() && !says_why)
    co_return with_tokens(std::move(session), reply->document);
  const bool lasting =
      !reply->passing() && (says_why || reply->status == 400 || reply->status == 401);
  Error refused{lasting ? Errc::credentials_refused : Errc::unavailable,
                refusal_text(what, *reply, secrets)};
  co_return refused;
}

Result<Scopes> wanted_scopes(const OAuthSpec& spec, const Authority& authority,
                             const Challenge& challenge, Scopes earlier) {
  earlier.insert(spec.scopes.begin(), spec.scopes.end());
  if (spec.scopes.empty() || challenge.error == "insufficient_scope")
    earlier.insert(challenge.scopes.begin(), challenge.scopes.end());
  if (earlier.empty())
    earlier = authority.scopes;
  if (scope_text(earlier).size() > longest_scope_text)
    return Error{
        Errc::limit_exceeded,
        fmt::format("its scopes take over {} bytes; set oauth.scopes", longest_scope_text)};
  return earlier;
}

} // namespace roomhost::oauth
