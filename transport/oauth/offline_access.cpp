#include <roomhost/transport/oauth/offline_access.hpp>

namespace roomhost::oauth {
namespace {

constexpr const char* offline_scope = "offline_access";

/// A server may have metadata of its own that leads to another's sign-in page.
bool signs_in_at(const Authority& authority, std::string_view host) {
  const auto is_there = [&](std::string_view key) {
    const auto url = HttpUrl::parse(authority.metadata[key].string());
    return url && url->host == host;
  };
  return is_there("issuer") || is_there("authorization_endpoint");
}

bool is_google(const Authority& authority) {
  return signs_in_at(authority, "accounts.google.com");
}

/// That member is in its metadata in each of Microsoft's clouds, whose hosts differ.
bool is_entra(const Authority& authority) {
  return authority.metadata["cloud_instance_name"].present() ||
         signs_in_at(authority, "login.microsoftonline.com");
}

} // namespace

Scopes with_offline_access(const Authority& authority, Scopes scopes) {
  if (is_google(authority))
    scopes.erase(offline_scope);
  // On its own it would take the place of the default scopes.
  else if (!scopes.empty() && authority.lists("scopes_supported", offline_scope))
    scopes.insert(offline_scope);
  return scopes;
}

Form offline_parameters(const Authority& authority, const Scopes& scopes) {
  // Without the prompt, Google gives a refresh token only at a person's first sign-in.
  if (is_google(authority))
    return {{"access_type", "offline"}, {"prompt", "consent"}};
  // OpenID Connect Core, section 11. Entra needs no prompt, and with one it turns away everyone
  // whose administrator consents for them.
  if (scopes.contains(offline_scope) && !is_entra(authority))
    return {{"prompt", "consent"}};
  return {};
}

} // namespace roomhost::oauth
