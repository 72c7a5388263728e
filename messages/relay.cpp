#include <roomhost/messages/relay.hpp>

#include <algorithm>
#include <array>
#include <atomic>

namespace roomhost {
namespace {

constexpr auto method_names = std::to_array<std::string_view>(
    {"tools/call", "prompts/get", "resources/read", "completion/complete", "prompts/list",
     "resources/list", "resources/templates/list", "resources/subscribe", "resources/unsubscribe"});

constexpr auto severity_names = std::to_array<std::string_view>(
    {"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"});

constexpr auto notice_names = std::to_array<std::string_view>(
    {"notifications/tools/list_changed", "notifications/prompts/list_changed",
     "notifications/resources/list_changed", "notifications/resources/updated",
     "notifications/message", "notifications/elicitation/complete"});

template <class Enum, class Names>
std::optional<Enum> enumerator_named(const Names& names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

} // namespace

std::string_view name_of(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

std::optional<Method> method_named(std::string_view name) {
  return enumerator_named<Method>(method_names, name);
}

std::string_view name_of(Severity level) {
  return severity_names.at(static_cast<std::size_t>(level));
}

std::optional<Severity> severity_named(std::string_view name) {
  return enumerator_named<Severity>(severity_names, name);
}

std::string_view name_of(Notice::Kind kind) {
  return notice_names.at(static_cast<std::size_t>(kind));
}

std::optional<Notice::Kind> notice_named(std::string_view method) {
  return enumerator_named<Notice::Kind>(notice_names, method);
}

ClientId new_client_id() {
  static std::atomic<std::uint64_t> last{0};
  return {++last};
}

} // namespace roomhost
