#include <roomhost/transport/oauth/discovery.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/secrets.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::oauth {
namespace {

Error bad_metadata(std::string detail) {
  return {Errc::forbidden, std::move(detail)};
}

std::string shown_issuer(std::string_view issuer) {
  Secrets secrets;
  secrets.add_url(issuer);
  return in_quotes(secrets.mask(issuer));
}

Error issuer_not_named(std::string_view named) {
  return bad_metadata(
      "its metadata does not name oauth.issuer; if you trust the one that it names, " +
      issuer_advice(named));
}

struct Lookup {
  /// Absent if no URL had one.
  Json document;
  bool moved_away = false;

  std::string issuer() const { return document["issuer"].string(); }

  Error missing(std::string detail) const {
    if (moved_away)
      detail += "; a redirect to another origin, or without end, is not followed";
    return bad_metadata(std::move(detail));
  }
};

/// The first document that has `key`. A passing failure is not a missing document, which would
/// make a sign-in look obsolete.
Outcome<Lookup> find_metadata(Task& task, std::string what, std::vector<std::string> urls,
                              std::string_view key) {
  const HttpRequest get;
  Lookup found;
  for (const auto& url : urls) {
    const auto reply = co_await task.fetch(what, url, get);
    if (!reply)
      co_return reply.error();
    if (reply->passing())
      co_return bad_metadata(fmt::format("{} answered HTTP {}", what, reply->status));
    found.moved_away = found.moved_away || reply->moved_away;
    if (reply->ok() && reply->document[key].is_string()) {
      found.document = reply->document;
      break;
    }
  }
  co_return found;
}

Outcome<Lookup> find_issuer_metadata(Task& task, std::string issuer) {
  const auto url = HttpUrl::parse(issuer);
  if (!url)
    co_return bad_metadata("its authorization server is not an http or https URL");
  const auto urls = issuer_metadata_urls(*url);
  co_return co_await find_metadata(task, "its authorization server", urls, "issuer");
}

/// Empty for what is not a URL.
std::string origin_of(std::string_view text) {
  const auto url = HttpUrl::parse(text);
  return url ? url->origin() : "";
}

/// For a server that has `named` another issuer than the operator, or else has its own origin stand
/// for one. Metadata there may state the operator's issuer, but anyone can write that: it is used
/// only if it leads nowhere else.
Outcome<Lookup> find_operators_issuer(Task& task, const HttpServer& server, std::string named,
                                      bool by_metadata) {
  const auto& spec = server.oauth;
  const auto trusted = origin_of(spec.issuer);
  const bool third_party = origin_of(named) != trusted && origin_of(named) != origin_of(server.url);
  if (third_party && !(spec.client_secret.empty() && spec.private_key.empty()))
    co_return issuer_not_named(named);
  auto theirs = co_await find_issuer_metadata(task, named);
  const bool states_it = theirs && same_issuer(theirs->issuer(), spec.issuer);
  if (states_it && origin_of(theirs->document["token_endpoint"].string()) == trusted &&
      origin_of(theirs->document["authorization_endpoint"].string()) == trusted)
    co_return theirs;
  if (by_metadata && !states_it)
    co_return theirs ? issuer_not_named(named) : theirs.error();
  auto own = co_await find_issuer_metadata(task, spec.issuer);
  if (states_it && !(own && own->document.present()))
    co_return bad_metadata(
        "no metadata can be had from oauth.issuer, and what stands for it leads to another origin; "
        "if you trust that, " +
        issuer_advice(named));
  co_return own;
}

/// Of the issuers that it names, takes the operator's, or else the first.
Result<void> take_resource_metadata(JsonView metadata, const HttpUrl& url, const OAuthSpec& spec,
                                    Authority& authority) {
  auto& source = authority.source;
  source.resource = metadata["resource"].string();
  if (!resource_covers(source.resource, url))
    return bad_metadata("its metadata is about another resource");
  authority.scopes = read_names(metadata["scopes_supported"]);
  source.issuer.clear();
  for (const auto& named : metadata["authorization_servers"].elements())
    if (source.issuer.empty() || (!spec.issuer.empty() && same_issuer(named.string(), spec.issuer)))
      source.issuer = named.string();
  if (source.issuer.empty())
    return bad_metadata("its metadata names no authorization server");
  return {};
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

Outcome<std::optional<Authority>> follow_challenge(Task& task, const HttpServer& server,
                                                   const std::string& peer,
                                                   const Challenge& challenge, bool& recognised) {
  const auto& spec = server.oauth;
  const auto url = HttpUrl::parse(server.url);
  if (!url)
    co_return url.error();
  const auto trusted = HttpUrl::parse(spec.issuer);
  Authority authority;
  auto& source = authority.source;
  source.issuer = url->origin();
  source.resource = canonical_resource(*url);
  source.address_policy = {url->origin(), peer, trusted ? trusted->origin() : ""};
  task.aim(server.ca_file, source.address_policy);

  const bool named = !challenge.metadata_url.empty();
  auto urls = resource_metadata_urls(*url);
  if (named) {
    std::erase(urls, challenge.metadata_url);
    urls.insert(urls.begin(), challenge.metadata_url);
  }
  const auto resource = co_await find_metadata(task, "its metadata", urls, "resource");
  if (!resource)
    co_return resource.error();
  const bool described = resource->document.present();
  if (named && !described)
    co_return resource->missing("its metadata is not where its challenge says");
  recognised = recognised || described;
  if (described)
    if (auto taken = take_resource_metadata(resource->document, *url, spec, authority); !taken)
      co_return taken.error();

  auto lookup = trusted && !same_issuer(source.issuer, spec.issuer)
                    ? find_operators_issuer(task, server, source.issuer, described)
                    : find_issuer_metadata(task, source.issuer);
  const auto found = co_await std::move(lookup);
  if (!found)
    co_return found.error();
  const auto place = origin_of(trusted ? spec.issuer : source.issuer);
  authority.guessed = !found->document.present();
  if (authority.guessed && (described || trusted || !recognised))
    co_return found->missing(fmt::format("its authorization server {} has no metadata", place));
  // RFC 8414, section 3.3. The one that the operator named may call itself what it likes.
  if (!trusted && !authority.guessed && !same_issuer(found->issuer(), source.issuer))
    co_return bad_metadata(
        fmt::format("the metadata at {} is about another issuer, {}; if you trust it, {}", place,
                    shown_issuer(found->issuer()), issuer_advice(source.issuer)));
  authority.metadata = authority.guessed ? default_endpoints(url->origin()) : found->document;
  source.issuer = authority.metadata["issuer"].string();
  source.token_url = authority.metadata["token_endpoint"].string();
  co_return std::optional{std::move(authority)};
}

} // namespace

std::string issuer_advice(std::string_view issuer) {
  return "set oauth.issuer to " + shown_issuer(issuer);
}

Outcome<std::optional<Authority>> discover(Task& task, const HttpServer& server, std::string peer,
                                           Challenge challenge) {
  bool recognised = challenge.bearer || server.oauth != OAuthSpec{};
  auto found = co_await follow_challenge(task, server, peer, challenge, recognised);
  if (!found && !recognised)
    found = std::optional<Authority>{};
  co_return found;
}

} // namespace roomhost::oauth
