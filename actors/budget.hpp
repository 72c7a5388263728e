#pragma once

#include <roomhost/messages/provider.hpp>
#include <roomhost/messages/turn.hpp>

namespace roomhost {

/// With the cost that the provider's prices for that model give it.
Usage priced(Usage usage, const ProviderSpec& provider, const std::string& model);

/// Each fails with `budget_exceeded` once a budget is reached.
Result<void> check_turn_budget(const Budget& budget, const Usage& spent);
Result<void> check_room_budget(const Budget& budget, const Usage& spent);

} // namespace roomhost
