#include <roomhost/messages/provider/endpoint.hpp>

#include <roomhost/messages/text.hpp>

namespace roomhost::provider {
namespace {

bool is_passed_on(const Format& format, std::string_view name) {
  return name == "user-agent" || is_among(name, format.headers);
}

} // namespace

std::vector<std::string> keys_in(const AgentHeaders& headers, std::string_view target) {
  constexpr std::string_view scheme = "bearer ";
  constexpr std::string_view parameter = "key=";
  std::vector<std::string> keys;
  for (const auto& [spelling, value] : headers) {
    const auto name = to_lower(spelling);
    if (name == "authorization" && to_lower(value.substr(0, scheme.size())) == scheme)
      keys.emplace_back(trim(value.substr(scheme.size())));
    else if (name == "x-api-key" || name == "x-goog-api-key" || name == "api-key")
      keys.emplace_back(value);
  }
  for (const auto& pair : split_words(target, "?&"))
    if (pair.starts_with(parameter))
      keys.push_back(pair.substr(parameter.size()));
  return keys;
}

Result<Endpoint> Endpoint::of(const ProviderSpec& provider) {
  Endpoint endpoint;
  const auto& format = *(endpoint.format_ = &format_of(provider.api));
  auto base = HttpUrl::parse(provider.url.empty() ? format.default_url : provider.url);
  if (!base)
    return Error{Errc::invalid_config, "the model's provider " + base.error().detail};
  endpoint.base_ = std::move(*base);
  endpoint.secrets_.add_url(provider.url);
  endpoint.secrets_.add(endpoint.base_.authorization);
  endpoint.secrets_.add(provider.key);

  // Whatever the agent says of it, the provider must read the body as it was checked.
  auto& headers = endpoint.own_headers_ = {{"content-type", "application/json"}};
  if (!provider.key.empty())
    for (const auto name : format.key_headers)
      headers[std::string{name}] = (name == "authorization" ? "Bearer " : "") + provider.key;
  for (const auto& [spelling, value] : provider.headers) {
    const auto name = to_lower(spelling);
    headers[name] = value;
    if (name != "content-type" && name != "accept" && !is_passed_on(format, name))
      endpoint.secrets_.add(value);
  }
  return endpoint;
}

HttpUrl Endpoint::url_for(const Target& target) const {
  auto url = base_;
  auto query = target.query;
  if (const auto mark = url.target.find('?'); mark != std::string::npos) {
    query.insert(query.begin(), url.target.substr(mark + 1));
    url.target.erase(mark);
  }
  url.target.erase(url.target.find_last_not_of('/') + 1);
  url.target += target.path;
  if (!query.empty())
    url.target += "?" + join(query, "&");
  return url;
}

Headers Endpoint::request_headers(const AgentHeaders& given) const {
  Headers headers;
  for (const auto& [spelling, value] : given) {
    const auto name = to_lower(spelling);
    // Any other `accept` might get a reply whose usage cannot be read.
    if (name == "accept" && (value == "application/json" || value == "text/event-stream"))
      headers[name] = value;
    else if (is_passed_on(*format_, name))
      headers[name].append(headers[name].empty() ? "" : ",").append(value);
  }
  for (const auto& [name, value] : own_headers_)
    headers[name] = value;
  return headers;
}

Headers Endpoint::reply_headers(const Headers& given) const {
  Headers headers;
  for (const auto* name : {"content-type", "retry-after", "retry-after-ms", "x-should-retry",
                           "request-id", "x-request-id"})
    if (const auto found = given.find(name); found != given.end())
      headers[name] = printable(secrets_.mask(found->second));
  return headers;
}

} // namespace roomhost::provider
