#pragma once

#include <random>

namespace roomhost::simulation {

/// The standard's distributions differ between libraries, and its engine does not.
class Dice {
public:
  explicit Dice(std::uint64_t seed) : random_{seed} {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool chance(unsigned percent) { return below(100) < percent; }

  template <class List>
  auto& any_of(List& list) {
    return *std::next(list.begin(), static_cast<std::ptrdiff_t>(below(list.size())));
  }

private:
  std::mt19937_64 random_;
};

} // namespace roomhost::simulation
