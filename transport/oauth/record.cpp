#include <roomhost/transport/oauth/record.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost::oauth {
namespace {

std::int64_t seconds_of(WallTime time) {
  return time.time_since_epoch().count();
}

WallTime read_time(JsonView seconds) {
  return WallTime{Seconds{seconds.integer().value_or(0)}};
}

JsonObject write_session(const Session& session) {
  const auto& source = session.source;
  const auto& client = session.client;
  JsonObject json;
  json.add("issuer", source.issuer)
      .add("tokenUrl", source.token_url)
      .add("resource", source.resource)
      .add("origin", source.address_policy.origin)
      .add("address", source.address_policy.address)
      .add("trustedOrigin", source.address_policy.trusted_origin)
      .add("clientId", client.id)
      .add("method", client.method)
      .add("proof", client.proof)
      .add("configured", client.configured)
      .add("redirectUrl", client.redirect_url)
      .add("mayPost", client.may_post)
      .add("scope", scope_text(session.scopes))
      .add("accessToken", session.access_token)
      .add("refreshToken", session.refresh_token);
  if (session.renew_at)
    json.add("renewAt", seconds_of(*session.renew_at));
  return json;
}

Session read_session(JsonView json) {
  const auto text = [&](std::string_view key) { return json[key].string(); };
  return {{text("issuer"),
           text("tokenUrl"),
           text("resource"),
           {text("origin"), text("address"), text("trustedOrigin")}},
          {text("clientId"), text("method"), text("proof"), json["configured"].is_true(),
           text("redirectUrl"), json["mayPost"].is_true()},
          read_scopes(text("scope")),
          text("accessToken"),
          text("refreshToken"),
          json["renewAt"].present() ? std::optional{read_time(json["renewAt"])} : std::nullopt};
}

} // namespace

std::string binding_of(const HttpServer& server) {
  const auto& oauth = server.oauth;
  return sha256_hex(
      JsonArray{}.add(server.url).add(oauth.client_id).add(oauth.issuer).add(oauth.scopes).take());
}

std::string write_record(const Record& record) {
  JsonArray attempts;
  for (const auto& attempt : record.attempts)
    attempts.add(JsonObject{}
                     .add("state", attempt.state)
                     .add("verifier", attempt.verifier)
                     .add("url", attempt.url)
                     .add("expires", seconds_of(attempt.expires))
                     .add("namesIssuer", attempt.names_issuer)
                     .add("caFile", attempt.ca_file)
                     .add("session", write_session(attempt.session)));
  JsonArray completed;
  for (const auto time : record.completed)
    completed.add(seconds_of(time));
  JsonObject json;
  json.add("server", record.server)
      .add("binding", record.binding)
      .add("issuer", record.issuer)
      .add("metadataUrl", record.metadata_url)
      .add("scope", scope_text(record.scopes))
      .add("attempts", attempts)
      .add("completed", completed);
  if (record.session)
    json.add("session", write_session(*record.session));
  return json.take();
}

Record read_record(JsonView json) {
  Record record{json["server"].string(), json["binding"].string(), json["issuer"].string(),
                json["metadataUrl"].string(), read_scopes(json["scope"].string())};
  if (json["session"].present())
    record.session = read_session(json["session"]);
  for (const auto& each : json["attempts"].elements())
    record.attempts.push_back({each["state"].string(), each["verifier"].string(),
                               each["url"].string(), read_time(each["expires"]),
                               each["namesIssuer"].is_true(), each["caFile"].string(),
                               read_session(each["session"])});
  for (const auto& each : json["completed"].elements())
    record.completed.push_back(read_time(each));
  return record;
}

} // namespace roomhost::oauth
