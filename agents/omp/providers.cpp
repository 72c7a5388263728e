#include <roomhost/agents/omp/providers.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/url.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace roomhost::omp {
namespace {

enum class Key { required, optional };

struct Provider {
  std::string_view id;
  /// With spaces between them. Empty where the credentials are not one variable.
  std::string_view key_names;
  Key key = Key::required;
};

// Those of OMP 18.2 and 18.3. One that is left enabled may probe a port or fetch a list of models
// at the start, and OMP has no wildcard for switching them off.
constexpr auto known_providers = std::to_array<Provider>({
    {"abliteration", "ABLITERATION_API_KEY ABLIT_KEY"},
    {"aiand", "AIAND_API_KEY"},
    {"aimlapi", "AIMLAPI_API_KEY"},
    {"alibaba-coding-plan", "ALIBABA_CODING_PLAN_API_KEY"},
    {"alibaba-token-plan", "ALIBABA_TOKEN_PLAN_API_KEY BAILIAN_TOKEN_PLAN_API_KEY"},
    {"amazon-bedrock"},
    {"anthropic", "ANTHROPIC_API_KEY ANTHROPIC_OAUTH_TOKEN ANTHROPIC_FOUNDRY_API_KEY"},
    {"apple"},
    {"azure", "AZURE_OPENAI_API_KEY"},
    {"baseten", "BASETEN_API_KEY"},
    {"bedrock-mantle", "AWS_BEARER_TOKEN_BEDROCK", Key::optional},
    {"cerebras", "CEREBRAS_API_KEY"},
    {"charm-hyper", "CHARM_HYPER_API_KEY HYPER_API_KEY"},
    {"cline-pass", "CLINE_API_KEY"},
    {"cloudflare-ai-gateway", "CLOUDFLARE_AI_GATEWAY_API_KEY"},
    {"commandcode", "COMMAND_CODE_API_KEY COMMANDCODE_API_KEY"},
    {"coreweave", "COREWEAVE_API_KEY WANDB_API_KEY"},
    {"cursor", "CURSOR_ACCESS_TOKEN"},
    {"deepinfra", "DEEPINFRA_API_KEY"},
    {"deepseek", "DEEPSEEK_API_KEY"},
    {"devin", "DEVIN_API_KEY"},
    {"firepass", "FIREPASS_API_KEY"},
    {"fireworks", "FIREWORKS_API_KEY"},
    {"github-copilot", "COPILOT_GITHUB_TOKEN"},
    {"gitlab-duo", "GITLAB_TOKEN"},
    {"gitlab-duo-agent", "GITLAB_TOKEN"},
    {"gmi-cloud", "GMI_API_KEY"},
    {"google", "GEMINI_API_KEY"},
    {"google-antigravity"},
    {"google-gemini-cli"},
    {"google-vertex"},
    {"groq", "GROQ_API_KEY"},
    {"huggingface", "HUGGINGFACE_HUB_TOKEN HF_TOKEN"},
    {"kilo", "KILO_API_KEY"},
    {"kimi-code"},
    {"litellm", "LITELLM_API_KEY", Key::optional},
    {"llama.cpp"},
    {"lm-studio", "LM_STUDIO_API_KEY", Key::optional},
    {"local"},
    {"meta", "MODEL_API_KEY META_API_KEY"},
    {"minimax", "MINIMAX_API_KEY"},
    {"minimax-cn"},
    {"minimax-code", "MINIMAX_CODE_API_KEY"},
    {"minimax-code-cn", "MINIMAX_CODE_CN_API_KEY"},
    {"mistral", "MISTRAL_API_KEY"},
    {"moonshot", "MOONSHOT_API_KEY KIMI_API_KEY"},
    {"muse-code"},
    {"nanogpt", "NANO_GPT_API_KEY"},
    {"novita", "NOVITA_API_KEY"},
    {"nvidia", "NVIDIA_API_KEY"},
    {"ollama", "OLLAMA_API_KEY", Key::optional},
    {"ollama-cloud", "OLLAMA_CLOUD_API_KEY"},
    {"openai", "OPENAI_API_KEY"},
    {"openai-codex", "OPENAI_CODEX_OAUTH_TOKEN"},
    {"opencode-go", "OPENCODE_API_KEY"},
    {"opencode-zen", "OPENCODE_API_KEY"},
    {"openrouter", "OPENROUTER_API_KEY"},
    {"qianfan", "QIANFAN_API_KEY"},
    {"qwen-portal", "QWEN_OAUTH_TOKEN QWEN_PORTAL_API_KEY"},
    {"sakana", "SAKANA_API_KEY FUGU_API_KEY"},
    {"siliconflow", "SILICONFLOW_API_KEY"},
    {"siliconflow-cn", "SILICONFLOW_CN_API_KEY"},
    {"singularityapi-dev"},
    {"singularityapi-tech"},
    {"stepfun"},
    {"synthetic", "SYNTHETIC_API_KEY"},
    {"together", "TOGETHER_API_KEY"},
    {"typesafe"},
    {"umans", "UMANS_AI_CODING_PLAN_API_KEY"},
    {"venice", "VENICE_API_KEY"},
    {"vercel-ai-gateway", "AI_GATEWAY_API_KEY"},
    {"vllm", "VLLM_API_KEY", Key::optional},
    {"wafer-serverless", "WAFER_SERVERLESS_API_KEY"},
    {"web"},
    {"xai", "XAI_API_KEY"},
    {"xai-oauth", "XAI_OAUTH_TOKEN XAI_API_KEY"},
    {"xiaomi", "XIAOMI_API_KEY"},
    {"xiaomi-token-plan-ams", "XIAOMI_TOKEN_PLAN_AMS_API_KEY"},
    {"xiaomi-token-plan-cn", "XIAOMI_TOKEN_PLAN_CN_API_KEY"},
    {"xiaomi-token-plan-sgp", "XIAOMI_TOKEN_PLAN_SGP_API_KEY"},
    {"yolo-auto", "YOLO_AUTO_API_KEY"},
    {"zai", "ZAI_API_KEY"},
    {"zenmux", "ZENMUX_API_KEY"},
    {"zhipu-coding-plan", "ZHIPU_API_KEY"},
});

Provider provider_named(std::string_view id) {
  const auto* found = std::find_if(known_providers.begin(), known_providers.end(),
                                   [&](const Provider& each) { return each.id == id; });
  return found == known_providers.end() ? Provider{id} : *found;
}

Result<void> check_base_url(std::string_view text) {
  const auto url = parse_url(text);
  if (url && !url->encoded_host().empty() &&
      (url->scheme_id() == boost::urls::scheme::http ||
       url->scheme_id() == boost::urls::scheme::https))
    return {};
  return Error{Errc::invalid_config,
               "agent.baseUrl must be an http or https URL, such as http://127.0.0.1:11434/v1"};
}

} // namespace

std::string provider_of(std::string_view model) {
  const auto slash = model.find('/');
  return slash == std::string_view::npos ? std::string{} : to_lower(model.substr(0, slash));
}

std::vector<std::string> key_names(std::string_view provider) {
  std::vector<std::string> names;
  for (auto rest = provider_named(provider).key_names; !rest.empty();) {
    names.emplace_back(rest.substr(0, rest.find(' ')));
    rest = trim(rest.substr(names.back().size()));
  }
  return names;
}

std::string agent_variable(const AgentSpec& agent, std::string_view name) {
  for (const auto* source : {&agent.provider_env, &agent.env})
    if (const auto found = source->find(std::string{name}); found != source->end())
      return std::string{trim(found->second)};
  return {};
}

std::string given_key_name(const AgentSpec& agent) {
  for (const auto& name : key_names(provider_of(agent.model)))
    if (!agent_variable(agent, name).empty())
      return name;
  return {};
}

std::vector<std::string_view> providers_except(std::string_view kept) {
  std::vector<std::string_view> ids;
  ids.reserve(known_providers.size());
  for (const auto& provider : known_providers)
    if (provider.id != kept)
      ids.push_back(provider.id);
  return ids;
}

Result<void> check_model(const AgentSpec& agent) {
  if (trim(agent.model).empty())
    return Error{Errc::invalid_config, "agent.model is missing: set it to provider/model, such as "
                                       "\"anthropic/claude-sonnet-4-5\""};
  if (agent.context_window == 0U || agent.max_tokens == 0U)
    return Error{Errc::invalid_config, "agent.contextWindow and agent.maxTokens cannot be 0"};
  if (agent.context_window && agent.max_tokens >= agent.context_window)
    return Error{Errc::invalid_config, "agent.maxTokens must be less than agent.contextWindow, "
                                       "which holds the conversation as well as the reply"};
  if (uses_endpoint(agent))
    return agent.provider ? Result<void>{} : check_base_url(agent.base_url);
  if (provider_of(agent.model).empty() || agent.model.ends_with('/'))
    return Error{Errc::invalid_config,
                 fmt::format("agent.model {} must be provider/model, unless agent.provider or "
                             "agent.baseUrl says where it is",
                             in_quotes(agent.model))};
  if (!agent.api_key.empty())
    return Error{Errc::invalid_config, "agent.apiKey goes with agent.baseUrl: a named provider's "
                                       "key belongs in agent.providerEnv"};
  return {};
}

Result<void> check_provider_key(const AgentSpec& agent) {
  const auto provider = provider_of(agent.model);
  if (uses_endpoint(agent) || provider_named(provider).key == Key::optional)
    return {};
  const auto names = key_names(provider);
  if (names.empty() || !given_key_name(agent).empty())
    return {};
  return Error{Errc::agent_failed,
               fmt::format("the model {0} needs a key: export {1}, and pass it on with "
                           "\"providerEnv\": {{\"{1}\": \"${{{1}}}\"}} under \"agent\"",
                           in_quotes(agent.model), names.front())};
}

} // namespace roomhost::omp
