#pragma once

#include <roomhost/messages/spec.hpp>

#include <string_view>

namespace roomhost::omp {

/// What OMP is told to call the provider behind `agent.baseUrl` or the relay, and where it finds
/// its key.
inline constexpr std::string_view endpoint_provider = "endpoint";
inline constexpr std::string_view endpoint_key_name = "ROOMHOST_MODEL_API_KEY";

inline bool uses_endpoint(const AgentSpec& agent) {
  return agent.provider || !agent.base_url.empty();
}

/// The part of `provider/model` before the slash, in lower case. Empty if there is no slash.
std::string provider_of(std::string_view model);

/// The variables that can hold a provider's key, the usual one first.
std::vector<std::string> key_names(std::string_view provider);

/// The value that the spec gives a variable of the agent's, or an empty one.
std::string agent_variable(const AgentSpec& agent, std::string_view name);

/// The variable in which the spec gives a named provider its key. Empty if there is none.
std::string given_key_name(const AgentSpec& agent);

/// Every model provider that OMP has built in, but `kept`.
std::vector<std::string_view> providers_except(std::string_view kept);

Result<void> check_model(const AgentSpec& agent);

/// Without its key OMP would start, and fail only at the first prompt.
Result<void> check_provider_key(const AgentSpec& agent);

} // namespace roomhost::omp
