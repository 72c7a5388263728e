#include <roomhost/messages/limits.hpp>

#include <roomhost/messages/overloaded.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace roomhost {
namespace {

constexpr std::uint64_t most_items = 1'000'000;
constexpr std::uint64_t most_bytes = 1024 * mib;
constexpr std::uint64_t most_space = most_bytes * mib;
constexpr std::uint64_t hour_ms = 3'600'000;
constexpr std::uint64_t year_ms = hour_ms * 24 * 365;

constexpr auto all_limit_keys = std::to_array<LimitKey>({
    {"servers", &Limits::servers, 1, most_items},
    {"toolPages", &Limits::tool_pages, 1, most_items},
    {"toolsPerServer", &Limits::tools_per_server, 1, most_items},
    {"tools", &Limits::tools, 1, most_items},
    {"toolNameBytes", &Limits::tool_name_bytes, 16, 256},
    {"descriptionBytes", &Limits::description_bytes, 1, most_bytes},
    {"schemaBytes", &Limits::schema_bytes, 1, most_bytes},
    {"catalogBytes", &Limits::catalog_bytes, 1, most_bytes},
    {"agentFrameBytes", &Limits::agent_frame_bytes, 1024, most_bytes},
    {"jsonDepth", &Limits::json_depth, 8, 100'000},
    {"resultBytes", &Limits::result_bytes, 1, most_bytes},
    {"structuredTextBytes", &Limits::structured_text_bytes, 1, most_bytes},
    {"pendingCalls", &Limits::pending_calls, 1, most_items},
    {"pendingBytes", &Limits::pending_bytes, 1, most_bytes},
    {"bufferedResultBytes", &Limits::buffered_result_bytes, 1, most_bytes},
    {"browserCalls", &Limits::browser_calls, 1, most_items},
    {"queuedTurns", &Limits::queued_turns, 1, most_items},
    {"listedItems", &Limits::listed_items, 1, most_items},
    {"subscriptions", &Limits::subscriptions, 1, most_items},
    {"inputRequests", &Limits::input_requests, 1, most_items},
    {"journalValueBytes", &Limits::journal_value_bytes, 64, most_bytes},
    {"memoryBytes", &Limits::memory_bytes, 0, most_space},
    {"processes", &Limits::processes, 0, most_items},
    {"diskBytes", &Limits::disk_bytes, 0, most_space},
    {"uploadBytes", &Limits::upload_bytes, 1, most_space},
    {"archiveEntries", &Limits::archive_entries, 1, 10 * most_items},
    {"checkpointFileBytes", &Limits::checkpoint_file_bytes, 1, most_bytes},
    {"checkpointFiles", &Limits::checkpoint_files, 1, 10 * most_items},
    {"diffBytes", &Limits::diff_bytes, 1, most_bytes},
    {"startTimeoutMs", &Limits::start_timeout, 1, 24 * hour_ms},
    {"callTimeoutMs", &Limits::call_timeout, 1, hour_ms},
    {"browserTimeoutMs", &Limits::browser_timeout, 1, hour_ms},
    {"closeTimeoutMs", &Limits::close_timeout, 1, hour_ms},
    {"idleTimeoutMs", &Limits::idle_timeout, 0, year_ms},
    {"turnTimeoutMs", &Limits::turn_timeout, 1, year_ms},
    {"questionTimeoutMs", &Limits::question_timeout, 1, year_ms},
    {"agentWaitTimeoutMs", &Limits::agent_wait_timeout, 1, year_ms},
    {"checkpointTimeoutMs", &Limits::checkpoint_timeout, 1, 24 * hour_ms},
    {"cloneTimeoutMs", &Limits::clone_timeout, 1, 24 * hour_ms},
});

} // namespace

std::span<const LimitKey> limit_keys() {
  return all_limit_keys;
}

Error over_limit(Errc code, std::string_view what, const Limits& limits, LimitMember member) {
  const auto* key = std::find_if(all_limit_keys.begin(), all_limit_keys.end(),
                                 [&](const LimitKey& each) { return each.member == member; });
  const auto value = std::visit(
      Overloaded{[&](std::size_t Limits::*size) -> std::uint64_t { return limits.*size; },
                 [&](Millis Limits::*time) -> std::uint64_t { return (limits.*time).count(); }},
      member);
  return {code, fmt::format("{} (limits.{} is {})", what, key->name, value),
          code == Errc::at_capacity || member == LimitMember{&Limits::start_timeout}};
}

} // namespace roomhost
