#include <roomhost/messages/secrets.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <algorithm>

namespace roomhost {
namespace {

constexpr std::size_t shortest_secret = 4;
/// Longer than "Bearer" and "Basic", which tell the operator something and hide nothing.
constexpr std::size_t shortest_secret_word = 7;
constexpr std::size_t excerpt_bytes = 2048;

/// Masks the part of `text` from `start` on. A secret may begin before it.
std::string mask_from(std::string_view text, std::size_t start,
                      const std::set<std::string, std::less<>>& secrets) {
  std::vector<bool> hidden(text.size());
  for (const auto& secret : secrets) {
    std::size_t marked = 0;
    for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1))
      for (marked = std::max(marked, at); marked < at + secret.size(); ++marked)
        hidden[marked] = true;
  }
  std::string out;
  for (auto at = start; at < text.size(); ++at) {
    if (!hidden[at])
      out += text[at];
    else if (at == start || !hidden[at - 1])
      out += "***";
  }
  return out;
}

} // namespace

void Secrets::add(std::string_view value) {
  add_spellings(trim(value));
  while (!value.empty()) {
    const auto word = value.substr(0, value.find_first_of(" \t\r\n"));
    if (word.size() >= shortest_secret_word)
      add_spellings(word);
    value.remove_prefix(std::min(value.size(), word.size() + 1));
  }
}

void Secrets::add_spellings(std::string_view value) {
  if (value.size() < shortest_secret)
    return;
  std::string in_json;
  append_json(in_json, value);
  for (auto& spelling : {std::string{value}, in_json.substr(1, in_json.size() - 2),
                         boost::urls::encode(value, boost::urls::unreserved_chars)}) {
    longest_ = std::max(longest_, spelling.size());
    values_.insert(spelling);
  }
}

void Secrets::add(const std::map<std::string, std::string>& values) {
  for (const auto& [name, value] : values)
    add(value);
}

void Secrets::add_url(std::string_view url) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed)
    return add(url);
  add(std::string{parsed->encoded_userinfo()});
  add(std::string{parsed->encoded_query()});
  add(parsed->user());
  add(parsed->password());
  for (const auto& parameter : parsed->encoded_params()) {
    add(std::string{parameter.value});
    add(parameter.value.decode());
  }
}

void Secrets::add(const ServerSpec& server) {
  for (const auto& secret : server.secrets)
    add(secret);
  if (const auto* http = std::get_if<HttpServer>(&server.link)) {
    add_url(http->url);
    add(http->headers);
    add(http->oauth.client_secret);
  } else if (const auto* stdio = std::get_if<StdioServer>(&server.link)) {
    add(stdio->env);
  }
}

void Secrets::add(const AgentSpec& agent) {
  add(agent.api_key);
  add(agent.env);
  add(agent.provider_env);
  add_url(agent.base_url);
  if (agent.provider)
    add(agent.provider->key);
}

std::string Secrets::mask(std::string_view text) const {
  return mask_from(text, 0, values_);
}

std::string Secrets::excerpt(std::string_view text) const {
  const auto tail = utf8_suffix(text, tail_bytes());
  const auto start = tail.size() - utf8_suffix(tail, excerpt_bytes).size();
  return (start > 0 ? "..." : "") + std::string{trim(printable(mask_from(tail, start, values_)))};
}

std::size_t Secrets::tail_bytes() const {
  return excerpt_bytes + longest_ + 4;
}

} // namespace roomhost
