#include <roomhost/config/provider.hpp>

#include <roomhost/config/values.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <array>

namespace roomhost::config {
namespace {

const Keys api_names{"anthropic", "openai-chat", "openai-responses", "gemini"};

constexpr auto named_providers = std::to_array<NamedProvider>({
    {"anthropic", ProviderApi::anthropic, "ANTHROPIC_API_KEY"},
    {"openai", ProviderApi::openai_responses, "OPENAI_API_KEY"},
    {"openai", ProviderApi::openai_chat, "OPENAI_API_KEY"},
    {"google", ProviderApi::gemini, "GEMINI_API_KEY"},
});

constexpr double most_dollars = 1e9;
constexpr std::uint64_t most_budget_tokens = 1'000'000'000'000'000;

std::optional<double> read_dollars(const Field& field) {
  const auto dollars = field.json().number().value_or(-1);
  if (field && (dollars < 0 || dollars > most_dollars))
    field.fail("must be a number of US dollars from 0 to 1000000000, without quotes");
  return field ? std::optional{dollars} : std::nullopt;
}

std::optional<Prices> read_prices(const Section& section) {
  section.allow_only({"input", "output", "cacheRead", "cacheWrite"});
  if (section.blank())
    return std::nullopt;
  if (!section["input"] || !section["output"])
    section.fail(R"(needs "input" and "output", in US dollars for a million tokens)");
  const auto input = read_dollars(section["input"]).value_or(0);
  return Prices{input, read_dollars(section["output"]).value_or(0),
                read_dollars(section["cacheRead"]).value_or(input),
                read_dollars(section["cacheWrite"]).value_or(input)};
}

std::map<std::string, std::optional<Prices>> read_other_models(const Field& field) {
  std::map<std::string, std::optional<Prices>> models;
  if (field.json().is_array()) {
    for (const auto& element : field.elements())
      models[element.text()];
    return models;
  }
  const Section priced{field};
  for (const auto& model : priced.members())
    models[model.key()] = read_prices(Section{model});
  return models;
}

} // namespace

ProviderSpec read_provider(const Section& section) {
  section.allow_only(
      {"api", "key", "url", "headers", "caFile", "prices", "alsoModels", "allowTools"});
  return {.api = read_choice<ProviderApi>(section["api"], api_names),
          .key = std::string{trim(section["key"].text())},
          .url = section["url"] ? read_url(section["url"]) : "",
          .headers = read_headers(section["headers"], InRoom::no),
          .prices = read_prices(Section{section["prices"]}),
          .also_models = read_other_models(section["alsoModels"]),
          .allow_tools = section["allowTools"].literals(),
          .ca_file = read_path(section["caFile"])};
}

Budget read_budget(const Section& section) {
  section.allow_only(budget_keys);
  const auto tokens = [](const Field& field) {
    return field ? std::optional{field.whole_number(0, most_budget_tokens)} : std::nullopt;
  };
  return {tokens(section["turnTokens"]), read_dollars(section["turnCost"]),
          tokens(section["roomTokens"]), read_dollars(section["roomCost"])};
}

const NamedProvider* provider_of_model(std::string_view model) {
  const auto* found = std::find_if(named_providers.begin(), named_providers.end(), [&](auto& each) {
    return to_lower(model).starts_with(std::string{each.name} + '/');
  });
  return found == named_providers.end() ? nullptr : found;
}

std::string_view api_name(ProviderApi api) {
  return api_names.at(static_cast<std::size_t>(api));
}

void drop_provider_name(AgentSpec& agent) {
  const auto* named = provider_of_model(agent.model);
  // A gateway's own names for models do look like that.
  if (named == nullptr || !agent.provider || !agent.provider->url.empty())
    return;
  if (std::any_of(named_providers.begin(), named_providers.end(), [&](const auto& each) {
        return each.name == named->name && each.api == agent.provider->api;
      }))
    agent.model.erase(0, named->name.size() + 1);
}

} // namespace roomhost::config
