#include <roomhost/transport/oauth/wire.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <algorithm>

namespace roomhost::oauth {
namespace {

void skip_any(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(characters)));
}

std::string_view take_until(std::string_view& text, std::string_view characters) {
  const auto word = text.substr(0, text.find_first_of(characters));
  text.remove_prefix(word.size());
  return word;
}

/// A token or a quoted string.
std::string take_parameter_value(std::string_view& text) {
  if (!text.starts_with('"'))
    return std::string{take_until(text, ", \t")};
  std::string value;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size())
      ++at;
    value += text[at];
  }
  text.remove_prefix(std::min(text.size(), at + 1));
  return value;
}

/// With no query, and no slash at its end.
std::string bare_path(const HttpUrl& url) {
  auto path = url.target.substr(0, url.target.find('?'));
  while (path.ends_with('/'))
    path.pop_back();
  return path;
}

std::string_view without_root_slash(std::string_view issuer) {
  const bool bare = issuer.ends_with('/') && std::count(issuer.begin(), issuer.end(), '/') == 3;
  return bare ? issuer.substr(0, issuer.size() - 1) : issuer;
}

} // namespace

Scopes read_scopes(std::string_view text) {
  const auto words = split_words(text, " \t");
  return {words.begin(), words.end()};
}

std::string scope_text(const Scopes& scopes) {
  return join(std::vector(scopes.begin(), scopes.end()), " ");
}

std::set<std::string> read_names(JsonView array) {
  std::set<std::string> names;
  for (const auto& element : array.elements())
    names.insert(element.string());
  names.erase("");
  return names;
}

Challenge read_challenge(std::string_view header) {
  Challenge challenge;
  bool in_bearer = false;
  for (skip_any(header, ", \t"); !header.empty(); skip_any(header, ", \t")) {
    const auto name = to_lower(take_until(header, "=, \t"));
    skip_any(header, " \t");
    if (!header.starts_with('=')) {
      in_bearer = name == "bearer";
      challenge.bearer = challenge.bearer || in_bearer;
      continue;
    }
    skip_any(header, "= \t");
    auto value = take_parameter_value(header);
    if (in_bearer && name == "error")
      challenge.error = std::move(value);
    else if (in_bearer && name == "resource_metadata")
      challenge.metadata_url = std::move(value);
    else if (in_bearer && name == "scope")
      challenge.scopes = read_scopes(value);
  }
  return challenge;
}

std::string form_escape(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string encode_form(const Form& form) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : form)
    if (!value.empty())
      pairs.push_back(key + '=' + form_escape(value));
  return join(pairs, "&");
}

Form decode_form(std::string_view text) {
  Form form;
  for (auto& pair : split_words(text, "&")) {
    std::replace(pair.begin(), pair.end(), '+', ' ');
    const auto equals = std::min(pair.find('='), pair.size());
    const auto escaped = pair.substr(std::min(equals + 1, pair.size()));
    const auto value = boost::urls::make_pct_string_view(escaped);
    if (!value || !form.emplace(pair.substr(0, equals), value->decode()).second)
      return {};
  }
  return form;
}

std::string canonical_resource(const HttpUrl& server) {
  return server.origin() + bare_path(server);
}

bool resource_covers(std::string_view resource, const HttpUrl& server) {
  const auto named = HttpUrl::parse(resource);
  return named && (canonical_resource(server) + '/').starts_with(canonical_resource(*named) + '/');
}

std::vector<std::string> resource_metadata_urls(const HttpUrl& server) {
  const auto root = server.origin() + "/.well-known/oauth-protected-resource";
  const auto path = bare_path(server);
  if (path.empty())
    return {root};
  return {root + path, root};
}

std::vector<std::string> issuer_metadata_urls(const HttpUrl& issuer) {
  const auto path = bare_path(issuer);
  std::vector<std::string> urls{issuer.origin() + "/.well-known/oauth-authorization-server" + path,
                                issuer.origin() + "/.well-known/openid-configuration" + path};
  if (!path.empty())
    urls.push_back(issuer.origin() + path + "/.well-known/openid-configuration");
  return urls;
}

bool same_issuer(std::string_view one, std::string_view other) {
  return without_root_slash(one) == without_root_slash(other);
}

} // namespace roomhost::oauth
