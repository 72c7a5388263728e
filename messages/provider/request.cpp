#include <roomhost/messages/provider/request.hpp>

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/provider/inspection.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::provider {
namespace {

/// Looking at a value takes far more memory than its text may. A full context has a tenth of this.
constexpr std::size_t most_values = 1'000'000;

bool has_too_many_values(std::string_view json) {
  if (json.size() <= most_values)
    return false;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size() && values <= most_values; ++at) {
    const char c = json[at];
    if (c == '\\')
      ++at;
    else if (c == '"')
      in_string = !in_string;
    else if (!in_string && (c == ',' || c == '[' || c == '{'))
      ++values;
  }
  return values > most_values;
}

Result<Json> parse_body(const std::string& body) {
  if (has_too_many_values(body))
    return Error{Errc::limit_exceeded, fmt::format("the request has over {} values", most_values)};
  auto json = Json::parse(body);
  if (!json)
    json.error().detail.insert(0, "the request's body cannot be read: ");
  else if (!json->is_object())
    return Error{Errc::invalid_request, "the request's body is not a JSON object"};
  return json;
}

} // namespace

Result<std::string> Rules::find_model(const std::string& name) const {
  std::vector spellings{name};
  if (constexpr std::string_view prefix = "models/"; provider.api == ProviderApi::gemini)
    spellings.push_back(name.starts_with(prefix) ? name.substr(prefix.size())
                                                 : std::string{prefix} + name);
  for (const auto& spelling : spellings)
    if (spelling == model || provider.also_models.contains(spelling))
      return spelling;
  return Error{Errc::forbidden,
               fmt::format("the model {} is not this room's, which is {}; to allow it, add it to "
                           "agent.provider.alsoModels",
                           in_quotes(name), in_quotes(model))};
}

Result<Target> check_target(const Format& format, std::string_view method,
                            std::string_view target) {
  const auto path = target.substr(0, target.find('?'));
  const auto below = path.starts_with(format.base_path) ? path.substr(format.base_path.size()) : "";
  auto route = method == "POST" ? format.route(below) : std::nullopt;
  if (!route)
    return Error{Errc::not_found,
                 fmt::format("{} is not relayed; agent.provider.api allows only a POST to {}",
                             in_quotes(fmt::format("{} {}", method, path)), format.routes)};
  Target checked{std::move(*route), std::string{below}};
  for (auto& pair : split_words(target.substr(std::min(target.size(), path.size() + 1)), "&")) {
    if (is_among(pair, format.queries))
      checked.query.push_back(std::move(pair));
    else if (!pair.starts_with("key="))
      return Error{Errc::invalid_request,
                   fmt::format("the query parameter {} is not relayed with that value; if the "
                               "provider needs it, put it in agent.provider.url",
                               in_quotes(pair.substr(0, pair.find('='))))};
  }
  return checked;
}

Result<CheckedBody> check_body(const Rules& rules, const Route& route, std::string body) {
  const auto json = parse_body(body);
  if (!json)
    return json.error();
  const auto name = route.model.empty() ? (*json)["model"].string() : route.model;
  if (name.empty())
    return Error{Errc::invalid_request, "the request names no model"};
  const auto model = rules.find_model(name);
  if (!model)
    return model.error();

  Inspection inspection{rules, *model};
  inspection.body(Fields{*json, inspection});
  if (inspection.refusal())
    return *inspection.refusal();
  const auto estimate = inspection.estimate(body.size());
  // The parsed copy differs from the body only in its line breaks, so offsets are the same in both.
  if (const auto& edit = inspection.edit)
    body.replace(body.find('{') + (edit->part.data() - json->text().data()), edit->part.size(),
                 edit->text);
  return CheckedBody{std::move(body), *model, estimate, inspection.several_answers};
}

} // namespace roomhost::provider
