#include <roomhost/node/commands/first_agent.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/provider.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace roomhost {
namespace {

struct UsualModel {
  const char* name;
  std::string_view prices;
};

constexpr auto usual_models = std::to_array<UsualModel>({
    {"anthropic/claude-sonnet-4-5", R"({"input":3,"output":15,"cacheRead":0.3,"cacheWrite":3.75})"},
    {"openai/gpt-5", R"({"input":1.25,"output":10,"cacheRead":0.125})"},
    {"google/gemini-2.5-pro", R"({"input":1.25,"output":10,"cacheRead":0.125})"},
});

/// The variable that holds the model's key in this environment. Empty if none does.
std::string key_variable_for(std::string_view model, const Environment& environment) {
  for (const auto& name : kind_of({}).key_names(model))
    if (const auto key = environment.find(name); key != environment.end() && !key->second.empty())
      return name;
  return {};
}

bool speaks_to(const AgentKind& kind, std::string_view model) {
  const auto* named = config::provider_of_model(model);
  return named != nullptr && std::ranges::count(kind.apis, named->api) > 0;
}

/// The first that the kind can use and whose key is set, or else the first that it can use.
std::string usual_model_for(const AgentKind& kind, const Environment& environment) {
  for (const bool needs_key : {true, false})
    for (const auto& model : usual_models)
      if (speaks_to(kind, model.name) &&
          (!needs_key || !key_variable_for(model.name, environment).empty()))
        return model.name;
  return {};
}

JsonObject provider_section(const config::NamedProvider& named, std::string_view model) {
  JsonObject provider;
  provider.add("api", config::api_name(named.api));
  provider.add("key", fmt::format("${{{}}}", named.key_name));
  for (const auto& usual : usual_models)
    if (usual.name == model)
      provider.add("prices", JsonView{usual.prices});
  return provider;
}

JsonObject omp_section(const std::string& model, const Environment& environment) {
  auto key = key_variable_for(model, environment);
  if (key.empty() && !kind_of({}).check_key({.model = model}))
    key = kind_of({}).key_names(model).front();
  JsonObject agent;
  // Only the agent knows the other providers, other kinds of key, and a `:level` of thinking.
  const auto* named = config::provider_of_model(model);
  if (named != nullptr && key == named->key_name && model.find(':') == std::string::npos) {
    agent.add("model", model.substr(named->name.size() + 1));
    agent.add("provider", provider_section(*named, model));
  } else {
    agent.add("model", model);
    if (!key.empty())
      agent.add("providerEnv", JsonObject{}.add(key, "${" + key + "}"));
  }
  return agent;
}

/// A kind that has one provider needs no name for it before the model's.
Result<JsonObject> acp_section(const AgentKind& kind, std::string model,
                               const Environment& environment) {
  const auto usual = usual_model_for(kind, environment);
  if (kind.apis.size() == 1 && model.find('/') == std::string::npos)
    model.insert(0, usual.substr(0, usual.find('/') + 1));
  if (!speaks_to(kind, model))
    return Error{Errc::invalid_request,
                 fmt::format("init cannot set up {} for kind {}: name a model such as {}, or "
                             "leave out --model and then edit agent.provider",
                             in_quotes(model), kind.name, usual)};
  const auto& named = *config::provider_of_model(model);
  JsonObject agent;
  agent.add("kind", kind.name);
  if (kind.program.empty())
    agent.add("command", JsonView{R"(["your-agent","--acp"])"})
        .add("env", JsonView{R"({"MODEL_URL":"{relayUrl}","MODEL_KEY":"{relayKey}"})"});
  agent.add("model", model.substr(named.name.size() + 1));
  return agent.add("provider", provider_section(named, model));
}

} // namespace

Result<FirstAgent> first_agent(const InitOptions& options, const Environment& environment) {
  const auto id = options.agent.empty() ? AgentKindId::omp : kind_named(options.agent);
  const auto& kind = kind_of({.kind = id});
  const auto model = options.model.empty() ? usual_model_for(kind, environment) : options.model;
  if (const auto valid = id == AgentKindId::omp ? kind.check({.model = model}) : Result<void>{};
      !valid)
    return valid.error();
  auto section = id == AgentKindId::omp ? omp_section(model, environment)
                                        : acp_section(kind, model, environment);
  if (!section)
    return section.error();
  return FirstAgent{section->add("toolResults", "full").add("recovery", "resume").json(),
                    !options.agent.empty() || !options.model.empty() ||
                        !key_variable_for(model, environment).empty()};
}

} // namespace roomhost
