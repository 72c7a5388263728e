// Calls a tool through the C++ API, as the plan on stdin says, in a room with the plan's `spec`.
// It checks every answer, and prints what it measured, with the CPU time of the whole process.

#include "program.hpp"
#include "workload.hpp"

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/config/room_spec.hpp>

#include <boost/asio/io_context.hpp>

#include <ctime>

namespace roomhost::bench {
namespace {

class Embedder {
public:
  explicit Embedder(JsonView plan) : tool_{plan["tool"].string()} {
    auto spec = parse_room_spec(plan["spec"].text(), std::make_shared<const RoomSettings>(), "/");
    if (const auto put = host_.put(room_, value_or_throw(std::move(spec))); !put)
      throw std::runtime_error{put.error().message()};
  }

  JsonObject measure(JsonView plan) {
    const auto cpu_before = std::clock();
    workload_.emplace(plan);
    for (std::size_t count = 0; count < workload_->in_flight(); ++count)
      call();
    while (pending_ > 0)
      loop_.run_one();
    const auto cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
    if (failure_)
      std::rethrow_exception(failure_);
    return workload_->report().add("cpuSeconds", cpu_seconds);
  }

private:
  void call() {
    if (failure_ || !workload_->wants_more())
      return;
    ++pending_;
    const auto made = workload_->begin();
    auto arguments = value_or_throw(Json::parse(workload_->arguments(made)));
    host_.call(room_, {tool_, std::move(arguments)}, [this, made](Result<ToolResult> answer) {
      --pending_;
      try {
        workload_->end(made, value_or_throw(std::move(answer)).result, Clock::now());
      } catch (const std::runtime_error&) {
        failure_ = std::current_exception();
      }
      call();
    });
  }

  RoomId room_{"bench"};
  std::string tool_;
  std::optional<Workload> workload_;
  std::size_t pending_ = 0;
  std::exception_ptr failure_;
  boost::asio::io_context loop_{1};
  Host host_{loop_, HostOptions{}};
};

} // namespace
} // namespace roomhost::bench

int main() {
  using namespace roomhost::bench;
  return run_program([] {
    const auto plan = read_plan();
    Embedder embedder{plan};
    embedder.measure(plan["warmUp"]);
    std::puts(embedder.measure(plan).take().c_str());
  });
}
