#include <roomhost/messages/error.hpp>

#include <fmt/core.h>

#include <array>

namespace roomhost {
namespace {

struct ErrorCode {
  Errc code;
  std::string_view name;
  unsigned status;
};

constexpr auto error_codes = std::to_array<ErrorCode>({
    {Errc::invalid_request, "invalid_request", 400},
    {Errc::invalid_config, "invalid_config", 400},
    {Errc::unauthorized, "unauthorized", 401},
    {Errc::forbidden, "forbidden", 403},
    {Errc::not_found, "not_found", 404},
    {Errc::unknown_tool, "unknown_tool", 404},
    {Errc::workspace_busy, "workspace_busy", 409},
    {Errc::generation_retired, "generation_retired", 409},
    {Errc::native_delivery, "native_delivery", 409},
    {Errc::not_live, "not_live", 409},
    {Errc::sign_in_required, "sign_in_required", 409},
    {Errc::cancelled, "cancelled", 409},
    {Errc::limit_exceeded, "limit_exceeded", 413},
    {Errc::at_capacity, "at_capacity", 429},
    {Errc::close_failed, "close_failed", 500},
    {Errc::guard_lost, "guard_lost", 500},
    {Errc::storage_failed, "storage_failed", 500},
    {Errc::internal, "internal", 500},
    {Errc::resolver_failed, "resolver_failed", 502},
    {Errc::credentials_refused, "credentials_refused", 502},
    {Errc::reserved_name, "reserved_name", 502},
    {Errc::identity_mismatch, "identity_mismatch", 502},
    {Errc::server_failed, "server_failed", 502},
    {Errc::invalid_catalog, "invalid_catalog", 502},
    {Errc::agent_failed, "agent_failed", 502},
    {Errc::browser_no_host, "browser_no_host", 502},
    {Errc::browser_disabled, "browser_disabled", 502},
    {Errc::unavailable, "unavailable", 503},
    {Errc::timed_out, "timed_out", 504},
    {Errc::already_exists, "already_exists", 412},
    {Errc::not_running, "not_running", 409},
    {Errc::budget_exceeded, "budget_exceeded", 402},
    {Errc::unsupported, "unsupported", 409},
    {Errc::busy, "busy", 409},
    {Errc::conflict, "conflict", 409},
    {Errc::precondition_failed, "precondition_failed", 412},
    {Errc::repository_failed, "repository_failed", 502},
});

constexpr bool in_enum_order() {
  for (std::size_t i = 0; i < error_codes.size(); ++i)
    if (static_cast<std::size_t>(error_codes[i].code) != i)
      return false;
  return true;
}
static_assert(in_enum_order());

} // namespace

std::string_view name_of(Errc code) {
  return error_codes.at(static_cast<std::size_t>(code)).name;
}

std::optional<Errc> errc_named(std::string_view name) {
  for (const auto& entry : error_codes)
    if (entry.name == name)
      return entry.code;
  return std::nullopt;
}

unsigned http_status(Errc code) {
  return error_codes.at(static_cast<std::size_t>(code)).status;
}

std::string Error::message() const {
  return fmt::format("{}: {}", name_of(code), detail);
}

} // namespace roomhost
