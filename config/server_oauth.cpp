#include <roomhost/config/server_oauth.hpp>

#include <roomhost/config/values.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <sstream>

namespace roomhost::config {
namespace {

// clang-format off
const Keys oauth_keys{
    "enabled", "grant", "clientId", "clientSecret", "privateKey", "issuer", "clientMetadataUrl",
    "scopes", "redirectUrl", "client_id", "CLIENT_ID", "client_secret", "CLIENT_SECRET", "scope",
    "redirectUri", "callbackPort", "callbackPath"};
/// Other clients' ways around discovery.
const Keys endpoint_keys{
    "authorizationUrl", "tokenUrl", "registrationUrl", "authServerMetadataUrl"};
// clang-format on

/// An array, or one string with spaces.
std::vector<std::string> read_oauth_scopes(const Field& field) {
  std::istringstream words{field.json().is_array() ? join(field.words(InRoom::no), " ")
                                                   : field.text()};
  std::vector<std::string> scopes;
  for (std::string scope; words >> scope;)
    scopes.push_back(scope);
  return scopes;
}

std::string read_optional_url(const Field& field) {
  return field.blank() ? "" : read_url(field);
}

std::string read_redirect_url(const Section& oauth) {
  const auto port = oauth["callbackPort"];
  if (const auto url = oauth.one_of({"redirectUrl", "redirectUri"}); url || !port)
    return read_optional_url(url);
  const auto path = oauth["callbackPath"] ? oauth["callbackPath"].text() : "/callback";
  return fmt::format("http://localhost:{}{}{}", port.whole_number(1, 65535),
                     path.starts_with('/') ? "" : "/", path);
}

OAuthGrant read_grant(const Field& field) {
  const auto name = field.literal();
  if (name == "client_credentials")
    return OAuthGrant::client_credentials;
  if (field && name != "authorization_code")
    field.fail(R"(must be "authorization_code" or "client_credentials")");
  return OAuthGrant::authorization_code;
}

void check_oauth(const Section& oauth, const OAuthSpec& spec) {
  const bool has_secret = !spec.client_secret.empty();
  const bool has_key = !spec.private_key.empty();
  const bool machine = spec.grant == OAuthGrant::client_credentials;
  if (has_secret && has_key)
    oauth.fail(R"(has both "clientSecret" and "privateKey"; keep one)");
  if (machine && !has_secret && !has_key)
    oauth.fail(R"(needs a "clientSecret" or a "privateKey" for client credentials)");
  if (spec.client_id.empty() &&
      (has_secret || machine || (has_key && spec.client_metadata_url.empty())))
    oauth.fail(R"(needs a "clientId")");
  if (oauth.reading().copying()) // The texts are still variables.
    return;
  if (has_key && spec.private_key.find("PRIVATE KEY-----") == std::string::npos)
    oauth["privateKey"].fail("must be the text of a PEM private key, not its path");
  if (const auto& url = spec.client_metadata_url;
      !url.empty() && (!url.starts_with("https://") || url.find('/', 8) >= url.size() - 1))
    oauth["clientMetadataUrl"].fail("must be an https URL with a path");
}

OAuthSpec read_oauth_section(const Section& oauth) {
  for (const auto& member : oauth.members()) {
    if (is_among(member.key(), endpoint_keys)) {
      member.warn("is not used: the endpoints are discovered from the server");
    } else if (!is_among(member.key(), oauth_keys)) {
      refuse_misspelling(member, oauth_keys);
      member.warn("unknown key, which is ignored");
    }
  }
  OAuthSpec spec{oauth["enabled"].flag(true),
                 read_grant(oauth["grant"]),
                 oauth.one_of({"clientId", "client_id", "CLIENT_ID"}).word(InRoom::no),
                 oauth.one_of({"clientSecret", "client_secret", "CLIENT_SECRET"}).text(),
                 oauth["privateKey"].text(),
                 read_optional_url(oauth["issuer"]),
                 read_optional_url(oauth["clientMetadataUrl"]),
                 read_oauth_scopes(oauth.one_of({"scopes", "scope"})),
                 read_redirect_url(oauth)};
  check_oauth(oauth, spec);
  return spec;
}

} // namespace

OAuthSpec read_oauth(const Section& entry) {
  // `auth` is Cursor's word. In an agent's own list it points into its store of credentials.
  const auto auth = entry["auth"];
  const bool from_cursor = !entry["oauth"] && auth.peek("CLIENT_ID");
  if (!from_cursor && !auth.blank())
    auth.warn(R"(is not used: roomhost signs in by itself, as "oauth" says)");
  const auto field = from_cursor ? auth : entry["oauth"];

  OAuthSpec spec;
  if (field.json().is_true() || field.json().is_false())
    spec.enabled = field.flag(true);
  else if (field)
    spec = read_oauth_section(Section{field});
  if (spec.scopes.empty()) // Codex has them beside the URL.
    spec.scopes = read_oauth_scopes(entry["scopes"]);
  return spec;
}

} // namespace roomhost::config
