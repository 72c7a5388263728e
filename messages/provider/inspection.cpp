#include <roomhost/messages/provider/inspection.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::provider {
namespace {

/// Each level reads all that is below it once more. Providers' own blocks go half as deep.
constexpr std::size_t deepest_block = 24;
/// About what providers count for a large image.
constexpr std::uint64_t tokens_of_an_image = 1600;
/// Of a document or a recording, in base64.
constexpr std::size_t media_bytes_per_token = 32;

/// A type such as `web_search_20250305` or `web_search_2025_08_26`, without its date.
std::string_view undated(std::string_view type) {
  for (const std::string_view date : {"_20??????", "_20??_??_??"}) {
    const auto at = type.size() - std::min(type.size(), date.size());
    if (glob_matches(date, type.substr(at)) &&
        type.find_first_not_of("_0123456789", at) == std::string_view::npos)
      return type.substr(0, at);
  }
  return type;
}

std::vector<JsonView> each_of(JsonView value) {
  if (value.missing())
    return {};
  return value.is_array() ? value.elements() : std::vector{value};
}

bool is_set(JsonView value) {
  return !value.missing() && !value.is_false() && value.text() != "[]";
}

/// With no prices, a request's cost is not counted at all.
bool costs_no_more(const std::optional<Prices>& other, const std::optional<Prices>& own) {
  return !own || (other && other->input <= own->input && other->output <= own->output &&
                  other->cache_read <= own->cache_read && other->cache_write <= own->cache_write);
}

} // namespace

Inspection::Inspection(const Rules& rules, std::string model)
    : rules_{rules}, format_{format_of(rules.provider.api)}, model_{std::move(model)} {}

/// Gateways add keys of their own to whichever formats they serve.
void Inspection::body(const Fields& body) {
  for (const auto* key : {"background", "deferred"})
    if (is_set(body[key]))
      refuse({Errc::forbidden,
              fmt::format("a request with \"{}\" is not relayed, since its usage would not be in "
                          "its reply; leave that out",
                          key)});
  for (const auto* key :
       {"model", "models", "fallbacks", "context_window_fallbacks", "content_policy_fallbacks"})
    other_models(body[key]);
  for (const auto* key : {"web_search_options", "search_parameters", "enable_search"})
    if (is_set(body[key]))
      provider_tool("web_search", key);
  for (const auto* key : {"plugins", "preset", "data_sources"})
    if (is_set(body[key]))
      provider_tool(key);
  if (is_set(body["mcp_servers"]))
    provider_tool("mcp", "mcp_servers");
  tools(body["tools"]);
  format_.inspect(*this, body);
}

void Inspection::tools(JsonView value) {
  if (!may_go_deeper())
    return;
  ++depth_;
  for (const auto& each : each_of(value)) {
    const Fields tool{each, *this};
    other_models(tool["model"]);
    format_.inspect_tool(*this, tool);
  }
  --depth_;
}

void Inspection::typed_tool(const Fields& tool, const Names& run_by_client) {
  if (tool["type"].missing() && tool["name"].is_string())
    return;
  const auto type = tool["type"].missing() ? "untyped" : tool["type"].string();
  if (!is_among(undated(type), run_by_client))
    provider_tool(undated(type), type);
}

bool Inspection::allows(std::string_view name) const {
  const auto& allowed = rules_.provider.allow_tools;
  return !rules_.sealed ||
         (!name.empty() && std::find(allowed.begin(), allowed.end(), name) != allowed.end());
}

void Inspection::provider_tool(std::string_view kind, std::string_view exactly) {
  if (!refusal() && !allows(kind) && !allows(exactly))
    refuse({Errc::forbidden,
            fmt::format("the room's network is restricted, so the provider may not run {0} for it; "
                        "to allow that, add {0} to agent.provider.allowTools",
                        in_quotes(kind))});
}

void Inspection::other_models(JsonView value) {
  for (const auto& each : each_of(value)) {
    if (refusal())
      return;
    const auto name = each.is_object() ? Fields{each, *this}["model"] : each;
    const auto model = rules_.find_model(name.string());
    if (!model)
      refuse(model.error());
    else if (!costs_no_more(rules_.provider.prices_of(*model), rules_.provider.prices_of(model_)))
      refuse({Errc::forbidden,
              fmt::format("a request for {} cannot also use {}, whose prices are higher or "
                          "unknown: all of a request is counted at its own model's prices",
                          in_quotes(model_), in_quotes(*model))});
  }
}

void Inspection::answers(JsonView count) {
  several_answers = several_answers || (!count.missing() && count.text() != "1");
}

bool Inspection::may_go_deeper() {
  if (depth_ > deepest_block)
    refuse({Errc::limit_exceeded,
            fmt::format("the request's messages or tools are nested over {} deep", deepest_block)});
  return !refusal();
}

void Inspection::descend(JsonView value, std::string_view key) {
  if (!may_go_deeper())
    return;
  ++depth_;
  if (value.is_object())
    block(Fields{value, *this});
  else if (value.is_array())
    for (const auto& element : value.elements())
      descend(element, key);
  else if (value.is_string() && (key.ends_with("url") || key.ends_with("uri") || key == "filedata"))
    reference(value, key);
  --depth_;
}

void Inspection::block(const Fields& block) {
  const bool is_record = is_among(block["type"].string(), format_.record_types);
  for (const auto& [key, letters, value] : block.all()) {
    const auto is_key = [&name = key](std::string_view each) { return name.equals(each); };
    if (std::any_of(format_.inert_keys.begin(), format_.inert_keys.end(), is_key))
      continue;
    if (letters == "tools" || letters == "definition") {
      tools(value);
    } else if (letters == "data" && value.is_string() && block["data"].present()) {
      const auto type = block["mediaType"].string() + block["mimeType"].string();
      if (!type.empty() || block["format"].present())
        media(type, value.text().size());
    } else if (letters != "url" || !is_record) {
      descend(value, letters);
    }
    if (refusal())
      return;
  }
}

void Inspection::reference(JsonView url, std::string_view key) {
  constexpr std::string_view inline_start = "\"data:";
  const auto text = url.text();
  if (text.starts_with(inline_start))
    media(text.substr(inline_start.size()), text.size());
  else if (key == "filedata" && url.string().find(':') == std::string::npos)
    media({}, text.size());
  else if (!url.equals("") && !allows("url"))
    refuse({Errc::forbidden, "the room's network is restricted, so the provider may not fetch a "
                             "URL for it; send the data itself, or add \"url\" to "
                             "agent.provider.allowTools"});
}

void Inspection::media(std::string_view type, std::size_t bytes) {
  if (type.starts_with("text"))
    return;
  media_bytes_ += bytes;
  media_tokens_ += type.starts_with("image")
                       ? tokens_of_an_image
                       : std::max<std::uint64_t>(tokens_of_an_image, bytes / media_bytes_per_token);
}

std::uint64_t Inspection::estimate(std::size_t bytes) const {
  return tokens_in_text(bytes - media_bytes_) + media_tokens_;
}

} // namespace roomhost::provider
