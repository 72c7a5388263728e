#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

inline const Keys budget_keys{"turnTokens", "turnCost", "roomTokens", "roomCost"};

ProviderSpec read_provider(const Section& section);
Budget read_budget(const Section& section);

/// A provider that roomhost knows by the first part of `provider/model`.
struct NamedProvider {
  std::string_view name;
  ProviderApi api;
  /// The variable that usually holds its key.
  std::string_view key_name;
};

/// Null unless the relay speaks that provider's own API.
const NamedProvider* provider_of_model(std::string_view model);
std::string_view api_name(ProviderApi api);

/// Where the agent's provider is the one that `provider/model` names, the model loses that part.
void drop_provider_name(AgentSpec& agent);

} // namespace roomhost::config
