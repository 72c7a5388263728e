#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace roomhost {

enum class ProviderApi { anthropic, openai_chat, openai_responses, gemini };

/// In US dollars for a million tokens.
struct Prices {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;

  bool operator==(const Prices&) const = default;
};

/// A model provider that the agent reaches through roomhost's relay, and so without its key.
struct ProviderSpec {
  ProviderApi api = ProviderApi::anthropic;
  /// Empty for a server that takes none.
  std::string key;
  /// The base that the provider's own SDK takes. Empty: the provider's.
  std::string url;
  std::map<std::string, std::string> headers;
  /// Of `agent.model`.
  std::optional<Prices> prices;
  /// The other models that the agent may use, with their prices.
  std::map<std::string, std::optional<Prices>> also_models;
  /// What the provider may run or fetch for a room whose network is restricted.
  std::vector<std::string> allow_tools;
  /// Trusted in place of the system's authorities.
  std::string ca_file;

  /// For `agent.model`, or one of `also_models`.
  const std::optional<Prices>& prices_of(const std::string& model) const {
    const auto other = also_models.find(model);
    return other == also_models.end() ? prices : other->second;
  }

  bool operator==(const ProviderSpec&) const = default;
};

/// What a room's models may use. Tokens are the sum of the four counts, and costs are in US
/// dollars.
struct Budget {
  std::optional<std::uint64_t> turn_tokens;
  std::optional<double> turn_cost;
  std::optional<std::uint64_t> room_tokens;
  std::optional<double> room_cost;

  bool operator==(const Budget&) const = default;
};

} // namespace roomhost
