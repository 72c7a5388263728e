#include <roomhost/transport/oauth/discovery.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::oauth {
namespace {

Error bad_metadata(std::string detail) {
  return {Errc::forbidden, std::move(detail)};
}

/// The first document that has `key`, or an absent one. A passing failure is not a missing
/// document, which would make a sign-in look obsolete.
Outcome<Json> find_metadata(Trip& trip, std::string what, std::vector<std::string> urls,
                            std::string_view key) {
  const HttpRequest get;
  for (const auto& url : urls) {
    const auto reply = co_await trip.fetch(what, url, get);
    if (!reply)
      co_return reply.error();
    if (reply->ok() && reply->document[key].present())
      co_return reply->document;
    if (reply->passing())
      co_return bad_metadata(fmt::format("{} answered HTTP {}", what, reply->status));
  }
  co_return Json{};
}

Result<void> take_resource_metadata(JsonView metadata, const HttpUrl& url, const OAuthSpec& spec,
                                    Authority& authority) {
  auto& source = authority.source;
  source.resource = metadata["resource"].string();
  if (!resource_covers(source.resource, url))
    return bad_metadata("its metadata is about another resource");
  authority.scopes = read_names(metadata["scopes_supported"]);
  for (const auto named : metadata["authorization_servers"].elements())
    if (spec.issuer.empty() || same_issuer(named.string(), spec.issuer)) {
      source.issuer = named.string();
      return {};
    }
  return bad_metadata(spec.issuer.empty() ? "its metadata names no authorization server"
                                          : "its metadata does not name oauth.issuer");
}

Json default_endpoints(const std::string& origin) {
  return JsonObject{}
      .add("issuer", origin)
      .add("authorization_endpoint", origin + "/authorize")
      .add("token_endpoint", origin + "/token")
      .add("registration_endpoint", origin + "/register")
      .add("code_challenge_methods_supported", JsonArray{}.add("S256"))
      .json();
}

Outcome<std::optional<Authority>> follow_challenge(Trip& trip, const HttpServer& server,
                                                   const std::string& peer,
                                                   const Challenge& challenge, bool& recognised) {
  const auto& spec = server.oauth;
  const auto url = HttpUrl::parse(server.url);
  if (!url)
    co_return url.error();
  const auto trusted = HttpUrl::parse(spec.issuer);
  Authority authority;
  auto& source = authority.source;
  source.issuer = trusted ? spec.issuer : url->origin();
  source.resource = canonical_resource(*url);
  source.reach = {url->origin(), peer, trusted ? trusted->origin() : ""};
  trip.aim(server.ca_file, source.reach);

  const bool named = !challenge.metadata_url.empty();
  auto urls = named ? std::vector{challenge.metadata_url} : resource_metadata_urls(*url);
  const auto resource = co_await find_metadata(trip, "its metadata", urls, "resource");
  if (!resource)
    co_return resource.error();
  if (named && !resource->present())
    co_return bad_metadata("its metadata is not where its challenge says");
  recognised = recognised || resource->present();
  if (resource->present())
    if (auto taken = take_resource_metadata(*resource, *url, spec, authority); !taken)
      co_return taken.error();

  const auto issuer = HttpUrl::parse(source.issuer);
  if (!issuer)
    co_return bad_metadata("its authorization server is not an http or https URL");
  urls = issuer_metadata_urls(*issuer);
  const auto metadata = co_await find_metadata(trip, "its authorization server", urls, "issuer");
  if (!metadata)
    co_return metadata.error();
  authority.guessed = !metadata->present();
  if (authority.guessed && (resource->present() || trusted || !recognised))
    co_return bad_metadata(
        fmt::format("its authorization server {} has no metadata", issuer->origin()));
  authority.metadata = authority.guessed ? default_endpoints(url->origin()) : *metadata;
  if (!same_issuer(authority.metadata["issuer"].string(), source.issuer))
    co_return bad_metadata(
        fmt::format("the metadata at {} is about another issuer", issuer->origin()));
  source.issuer = authority.metadata["issuer"].string();
  source.token_url = authority.metadata["token_endpoint"].string();
  co_return std::optional{std::move(authority)};
}

} // namespace

Outcome<std::optional<Authority>> discover(Trip& trip, const HttpServer& server, std::string peer,
                                           Challenge challenge) {
  bool recognised = challenge.bearer || server.oauth != OAuthSpec{};
  auto found = co_await follow_challenge(trip, server, peer, challenge, recognised);
  if (!found && !recognised)
    found = std::optional<Authority>{};
  co_return found;
}

} // namespace roomhost::oauth
