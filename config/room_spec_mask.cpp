#include <roomhost/config/room_spec.hpp>

#include <roomhost/config/document.hpp>
#include <roomhost/config/spelling.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

// What a server, a resolver or an agent may show. Any other key is masked, so one that roomhost
// does not know is safe too, and so is an OAuth client's secret.
// clang-format off
const config::Keys shown_keys{
    "name", "description", "type", "transportType", "cwd", "caFile", "enabled", "disabled",
    "required", "prefix", "alwaysLoad", "startTimeoutMs", "callTimeoutMs", "timeout",
    "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "includeTools", "excludeTools",
    "enabled_tools", "disabled_tools", "allowedTools", "disabledTools", "tools", "autoApprove",
    "era", "sampling", "elicitation", "roots", "grant", "clientId", "scopes", "callbackPort",
    "model", "delivery", "approval", "recovery", "instructions", "builtinTools",
    "network", "api", "prices", "alsoModels", "allowTools", "kind", "ref",
    "contextWindow", "maxTokens", "images", "toolResults"};
const config::Keys keys_with_urls{
    "url", "serverUrl", "httpUrl", "baseUrl", "command", "path", "args", "issuer",
    "redirectUrl", "clientMetadataUrl"};
// clang-format on

/// An object or an array, with `change(key, value)` in place of each value.
template <class Change>
Json rewrite_values(JsonView container, Change change) {
  if (container.is_array()) {
    JsonArray array;
    for (const auto& element : container.elements())
      array.add(change(std::string{}, element));
    return array.json();
  }
  JsonObject object;
  for (const auto& member : container.members())
    if (const auto key = member.key.string(); !config::is_annotation(key))
      object.add(key, change(key, member.value));
  return object.json();
}

Json shown(JsonView value) {
  return Json::trusted(std::string{value.text()});
}

Json json_string(std::string_view text) {
  std::string json;
  append_json(json, text);
  return Json::trusted(std::move(json));
}

Json masked_whole(JsonView value, bool in_array = false) {
  if (!value.is_object() && !value.is_array())
    return value.missing() ? shown(value) : json_string("***");
  return rewrite_values(value, [&](const std::string& key, JsonView part) {
    const bool names_a_pair = in_array && key == "name" && part.is_string();
    return names_a_pair ? shown(part) : masked_whole(part, value.is_array());
  });
}

/// Works on the text, since a disabled server's URL, or one in an argument, need not be valid.
std::string masked_url(std::string text, bool is_url) {
  const auto scheme = text.find("://");
  if (scheme == std::string::npos && !is_url)
    return text;
  const auto host = scheme == std::string::npos ? 0 : scheme + 3;
  if (const auto query = text.find_first_of("?#", host); query != std::string::npos)
    text.replace(query, std::string::npos, "?***");
  if (const auto at = text.rfind('@', text.find('/', host)); at != std::string::npos && at >= host)
    text.replace(host, at - host, "***");
  return text;
}

Json masked_entry(JsonView entry);

Json masked_urls(JsonView value, bool is_url) {
  if (value.is_object())
    return masked_entry(value);
  if (value.is_array())
    return rewrite_values(value, [&](auto&&, JsonView part) { return masked_urls(part, is_url); });
  return value.is_string() ? json_string(masked_url(value.string(), is_url)) : shown(value);
}

Json masked_entry(JsonView entry) {
  if (!entry.is_object())
    return masked_whole(entry);
  return rewrite_values(entry, [](const std::string& key, JsonView value) {
    if (key == "oauth")
      return value.is_true() || value.is_false() ? shown(value) : masked_entry(value);
    if (key == "provider")
      return masked_entry(value);
    if (is_among(key, keys_with_urls))
      return masked_urls(value, key == "url" || key.ends_with("Url"));
    return is_among(key, shown_keys) ? shown(value) : masked_whole(value);
  });
}

Json masked_setting(const std::string& key, JsonView value) {
  if (value.missing())
    return shown(value);
  if (key == "mcpServers")
    return rewrite_values(value, [](auto&&, JsonView entry) { return masked_entry(entry); });
  if (key == "platform")
    return rewrite_values(value, [](const std::string& inner, JsonView part) {
      return inner == "server" ? masked_entry(part) : shown(part);
    });
  return is_among(key, {"resolver", "agent", "repository"}) ? masked_entry(value) : shown(value);
}

// -- Putting the secrets back ---------------------------------------------------------------------

bool is_mask(std::string_view text) {
  return text == "***" || text.starts_with("***@") || text.ends_with("?***") ||
         text.find("://***@") != std::string_view::npos;
}

/// One place in the stored spec. Both are absent if it has no such place.
struct StoredValue {
  JsonView secret;
  JsonView mask;
};

/// What tells an element from its neighbours, wherever it stands. A bare mask has nothing.
std::string identity_of(JsonView element) {
  if (element["name"].is_string())
    return "name " + element["name"].string();
  return element.equals("***") ? "" : std::string{element.text()};
}

/// By key or by identity. Elements that cannot be told apart have no value.
std::map<std::string, StoredValue> parts_of(const StoredValue& container) {
  std::map<std::string, StoredValue> parts;
  for (const auto& member : container.secret.members())
    parts[member.key.string()].secret = member.value;
  for (const auto& member : container.mask.members())
    parts[member.key.string()].mask = member.value;
  const auto secrets = container.secret.elements();
  const auto masks = container.mask.elements();
  for (std::size_t i = 0; i < masks.size(); ++i) {
    const auto [part, first] =
        parts.emplace(identity_of(masks[i]), StoredValue{secrets[i], masks[i]});
    if (part->first.empty() || (!first && part->second.secret.text() != secrets[i].text()))
      part->second = {};
  }
  return parts;
}

/// `unmatched` gets the path of the first mask that stands for nothing.
Json unmasked(JsonView sent, const StoredValue& stored, const std::string& path,
              std::string& unmatched) {
  if (sent.text() == stored.mask.text() || (sent.is_string() && stored.mask.equals(sent.string())))
    return shown(stored.secret);
  if (!sent.is_object() && !sent.is_array()) {
    if (unmatched.empty() && is_mask(sent.string()))
      unmatched = path;
    return shown(sent);
  }
  auto parts = parts_of(sent.is_array() == stored.mask.is_array() ? stored : StoredValue{});
  std::size_t index = 0;
  return rewrite_values(sent, [&](const std::string& key, JsonView part) {
    if (sent.is_array())
      return unmasked(part, parts[identity_of(part)], fmt::format("{}[{}]", path, index++),
                      unmatched);
    const auto name = printable(utf8_prefix(key, 100));
    return unmasked(part, parts[key], path.empty() ? name : path + '.' + name, unmatched);
  });
}

} // namespace

Result<std::string> unmask_room_spec(std::string_view body, std::string_view stored) {
  const auto sent = config::parse_document(body);
  if (!sent)
    return Error{Errc::invalid_config, "the room's spec: " + sent.error().detail};
  const auto secrets = config::parse_document(stored);
  const auto masks = Json::trusted(mask_room_spec(stored));
  std::string unmatched;
  const auto whole =
      unmasked(*sent, secrets ? StoredValue{*secrets, masks} : StoredValue{}, {}, unmatched);
  if (!unmatched.empty())
    return Error{Errc::invalid_config,
                 fmt::format("the room's spec: {} holds the mask ***, but no stored secret has "
                             "that mask in that place; send the secret itself",
                             unmatched)};
  return std::string{whole.text()};
}

std::string mask_room_spec(std::string_view body) {
  const auto document = config::parse_document(body);
  return document ? std::string{rewrite_values(*document, masked_setting).text()} : "{}";
}

} // namespace roomhost
