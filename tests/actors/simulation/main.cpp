#include "recovery.hpp"
#include "rewinding.hpp"
#include "simulation.hpp"
#include "spending.hpp"

#include <fmt/core.h>

#include <charconv>

namespace {

using roomhost::simulation::RecoverySimulation;
using roomhost::simulation::RewindSimulation;
using roomhost::simulation::Simulation;
using roomhost::simulation::SpendingSimulation;

constexpr auto usage =
    R"(usage: roomhost-simulate FIRST COUNT          run COUNT seeds from FIRST on
       roomhost-simulate --trace SEED         replay one seed and print all that happens
       roomhost-simulate --twice FIRST COUNT  check that each seed replays exactly
)";

struct Run {
  std::optional<std::string> failure;
  std::string trace;
  std::size_t steps = 0;
};

template <class Kind>
void add_run(Run& run, std::uint64_t seed, bool traced) {
  Kind simulation{seed, traced};
  try {
    simulation.run();
  } catch (const std::exception& failure) {
    run.failure = failure.what();
  }
  run.trace += simulation.trace();
  run.steps += simulation.steps();
}

Run run_seed(std::uint64_t seed, bool traced) {
  Run run;
  add_run<Simulation>(run, seed, traced);
  if (!run.failure)
    add_run<RecoverySimulation>(run, seed, traced);
  if (!run.failure)
    add_run<SpendingSimulation>(run, seed, traced);
  if (!run.failure)
    add_run<RewindSimulation>(run, seed, traced);
  return run;
}

int replay(std::uint64_t seed) {
  const auto run = run_seed(seed, true);
  fmt::print("{}seed {}: {}\n", run.trace, seed, run.failure.value_or("passed"));
  return run.failure ? 1 : 0;
}

int run_seeds(std::uint64_t first, std::uint64_t count, bool twice) {
  const auto start = std::chrono::steady_clock::now();
  std::size_t steps = 0;
  for (auto seed = first; seed < first + count; ++seed) {
    auto run = run_seed(seed, twice);
    if (twice && run.trace != run_seed(seed, true).trace)
      run.failure = "it did not replay exactly";
    if (run.failure) {
      fmt::print("seed {} failed: {}\nreplay it with: ./dev simulate --trace {}\n", seed,
                 *run.failure, seed);
      return 1;
    }
    steps += run.steps;
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  fmt::print("{} seeds passed, with {} steps, in {:.1f} s\n", count, steps, took.count());
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  std::string_view mode;
  std::vector<std::uint64_t> numbers;
  for (const std::string_view argument : std::span{argv + 1, argv + argc}) {
    std::uint64_t number = 0;
    if (std::from_chars(argument.begin(), argument.end(), number).ptr == argument.end())
      numbers.push_back(number);
    else
      mode = argument;
  }
  if (mode == "--trace" && numbers.size() == 1)
    return replay(numbers[0]);
  if ((mode.empty() || mode == "--twice") && numbers.size() == 2)
    return run_seeds(numbers[0], numbers[1], !mode.empty());
  fmt::print(stderr, usage);
  return 2;
}
