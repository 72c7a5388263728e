#include <roomhost/actors/budget.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// Ten costs of 0.1 reach a budget of 1, although their sum falls just short of it.
constexpr double cost_rounding = 1e-10;

Result<void> check_spending(std::string_view whose, const Usage& spent,
                            std::optional<std::uint64_t> tokens, std::optional<double> cost) {
  if (tokens && spent.tokens() >= *tokens)
    return Error{Errc::budget_exceeded,
                 fmt::format("the {0} has used {1} tokens (budget.{0}Tokens is {2})", whose,
                             spent.tokens(), *tokens)};
  if (cost && spent.cost + cost_rounding >= *cost)
    return Error{
        Errc::budget_exceeded,
        fmt::format("the {0} has cost ${1:.6g} (budget.{0}Cost is {2})", whose, spent.cost, *cost)};
  return {};
}

} // namespace

Usage priced(Usage usage, const ProviderSpec& provider, const std::string& model) {
  const auto [input, output, cache_read, cache_write] =
      provider.prices_of(model).value_or(Prices{});
  const auto at = [](double price, std::uint64_t tokens) {
    return price * static_cast<double>(tokens);
  };
  usage.cost = (at(input, usage.input) + at(output, usage.output) +
                at(cache_read, usage.cache_read) + at(cache_write, usage.cache_write)) /
               1e6;
  return usage;
}

Result<void> check_turn_budget(const Budget& budget, const Usage& spent) {
  return check_spending("turn", spent, budget.turn_tokens, budget.turn_cost);
}

Result<void> check_room_budget(const Budget& budget, const Usage& spent) {
  return check_spending("room", spent, budget.room_tokens, budget.room_cost);
}

} // namespace roomhost
