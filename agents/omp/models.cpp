#include <roomhost/agents/omp/models.hpp>

#include <roomhost/agents/omp/providers.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <algorithm>
#include <array>

namespace roomhost::omp {
namespace {

/// What OMP asks of a model that it knows nothing about.
constexpr std::uint64_t usual_max_tokens = 16'384;
constexpr std::string_view chat_api = "openai-completions";

/// A server that people run themselves, so that OMP has to ask it for its models.
struct ModelServer {
  std::string_view provider;
  std::string_view discovery;
  std::string_view api;
  std::string_view url_variable;
  std::string_view usual_url;
  /// Whether OMP asks it unbidden. It stops doing so once the file names the provider.
  bool asked_anyway;
};

constexpr auto model_servers = std::to_array<ModelServer>({
    {"litellm", "litellm", chat_api, "LITELLM_BASE_URL", "http://localhost:4000/v1", false},
    {"llama.cpp", "llama.cpp", "openai-responses", "LLAMA_CPP_BASE_URL", "http://127.0.0.1:8080",
     true},
    {"lm-studio", "lm-studio", chat_api, "LM_STUDIO_BASE_URL", "http://127.0.0.1:1234/v1", true},
    {"ollama", "ollama", "openai-responses", "OLLAMA_BASE_URL", "http://127.0.0.1:11434", true},
    {"vllm", "openai-models-list", chat_api, "VLLM_BASE_URL", "http://127.0.0.1:8000/v1", false},
});

/// Ollama's own variable is `[scheme://][host][:port]`.
std::string ollama_url(std::string host) {
  if (host.starts_with(':'))
    host.insert(0, "127.0.0.1");
  if (host.find("://") == std::string::npos)
    host.insert(0, "http://");
  host.erase(std::min(host.size(), host.find('/', host.find("://") + 3)));
  const bool has_port = host[host.find_last_not_of("0123456789")] == ':';
  return has_port || host.starts_with("https:") ? host : host + ":11434";
}

std::string server_url(const ModelServer& server, const AgentSpec& agent) {
  if (auto url = agent_variable(agent, server.url_variable); !url.empty())
    return url;
  const auto host = server.provider == "ollama" ? agent_variable(agent, "OLLAMA_HOST") : "";
  return host.empty() ? std::string{server.usual_url} : ollama_url(host);
}

/// The file only names the variable: a key written there that starts with `!` would be run.
void add_key(JsonObject& provider, std::string_view variable) {
  if (variable.empty())
    provider.add("auth", "none");
  else
    provider.add("apiKey", variable);
}

/// A server refuses a request that leaves no room for the reply that it asks for.
std::optional<std::uint64_t> server_max_tokens(const AgentSpec& agent) {
  if (agent.max_tokens || !agent.context_window)
    return agent.max_tokens;
  return std::clamp<std::uint64_t>(*agent.context_window / 4, 1, usual_max_tokens);
}

JsonObject model_facts(const AgentSpec& agent, std::optional<std::uint64_t> max_tokens,
                       std::optional<bool> images) {
  JsonObject model;
  model.add("contextWindow", agent.context_window).add("maxTokens", max_tokens);
  if (images)
    model.add("input", JsonView{*images ? R"(["text","image"])" : R"(["text"])"});
  return model;
}

std::string_view omp_api(const AgentSpec& agent) {
  constexpr auto names = std::to_array<std::string_view>(
      {"anthropic-messages", chat_api, "openai-responses", "google-generative-ai"});
  return agent.provider ? names.at(static_cast<std::size_t>(agent.provider->api)) : chat_api;
}

std::string endpoint_url(const AgentSpec& agent) {
  if (!agent.provider)
    return agent.base_url;
  // Google's SDK adds the version to its base, and OMP does not.
  return agent.provider->url + (agent.provider->api == ProviderApi::gemini ? "/v1beta" : "");
}

JsonObject endpoint_entry(const AgentSpec& agent) {
  auto model = model_facts(agent, server_max_tokens(agent), agent.images.value_or(true));
  // OMP would take the prices of any model with a like name.
  model.add("id", agent.model)
      .add("cost", JsonView{R"({"input":0,"output":0,"cacheRead":0,"cacheWrite":0})"});
  JsonObject provider;
  provider.add("baseUrl", endpoint_url(agent)).add("api", omp_api(agent));
  provider.add("models", JsonArray{}.add(model));
  add_key(provider, agent.provider || !agent.api_key.empty() ? endpoint_key_name : "");
  // Otherwise OMP poses as Claude Code to an endpoint in Anthropic's format.
  if (agent.provider)
    provider.add("auth", "apiKey");
  return provider;
}

JsonObject model_overrides(const AgentSpec& agent, bool is_server) {
  const auto id = agent.model.substr(agent.model.find('/') + 1);
  const auto facts =
      model_facts(agent, is_server ? server_max_tokens(agent) : agent.max_tokens, agent.images);
  JsonObject overrides;
  overrides.add(id, facts);
  // What follows a colon is either part of the name or a level of thinking.
  if (const auto colon = id.rfind(':'); colon != std::string::npos)
    overrides.add(id.substr(0, colon), facts);
  return overrides;
}

std::string providers_file(std::string_view id, const JsonObject& provider) {
  return JsonObject{}.add("providers", JsonObject{}.add(id, provider)).take();
}

} // namespace

std::string models_file(const AgentSpec& agent) {
  if (uses_endpoint(agent))
    return providers_file(endpoint_provider, endpoint_entry(agent));

  const auto id = provider_of(agent.model);
  const auto* server = std::find_if(model_servers.begin(), model_servers.end(),
                                    [&](const ModelServer& each) { return each.provider == id; });
  const bool is_server = server != model_servers.end();
  const bool described = agent.context_window || agent.max_tokens || agent.images.has_value();
  if (!described && (!is_server || server->asked_anyway))
    return {};
  JsonObject provider;
  if (described)
    provider.add("modelOverrides", model_overrides(agent, is_server));
  if (is_server) {
    provider.add("baseUrl", server_url(*server, agent)).add("api", server->api);
    provider.add("discovery", JsonObject{}.add("type", server->discovery));
    add_key(provider, given_key_name(agent));
  }
  return providers_file(id, provider);
}

} // namespace roomhost::omp
