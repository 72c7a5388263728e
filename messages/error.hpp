#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace roomhost {

/// Stable: a code's name is part of the API.
enum class Errc {
  invalid_request,
  invalid_config,
  unauthorized,
  forbidden,
  not_found,
  unknown_tool,
  workspace_busy,
  generation_retired,
  native_delivery,
  not_live,
  sign_in_required,
  cancelled,
  limit_exceeded,
  at_capacity,
  close_failed,
  guard_lost,
  storage_failed,
  internal,
  resolver_failed,
  credentials_refused,
  reserved_name,
  identity_mismatch,
  server_failed,
  invalid_catalog,
  agent_failed,
  browser_no_host,
  browser_disabled,
  unavailable,
  timed_out,
  already_exists,
  not_running,
  budget_exceeded,
  unsupported,
  busy,
  conflict,
  precondition_failed,
  repository_failed,
};

std::string_view name_of(Errc code);
std::optional<Errc> errc_named(std::string_view name);
unsigned http_status(Errc code);

/// A failure that can be expected. `detail` is for the operator, and never holds a secret.
struct Error {
  Errc code = Errc::internal;
  std::string detail;
  /// Whether asking again is both safe and may succeed.
  bool retryable = false;
  /// The JSON-RPC error object, as it came, when a server answered a call with one.
  std::string upstream;

  /// `code: detail`
  std::string message() const;
  bool operator==(const Error&) const = default;
};

/// A value, or the error that stands in its place.
template <class T>
class [[nodiscard]] Result {
public:
  Result() = default;
  Result(T value) : state_{std::move(value)} {}
  Result(Error error) : state_{std::move(error)} {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  Error& error() { return std::get<1>(state_); }
  const Error& error() const { return std::get<1>(state_); }

private:
  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
public:
  Result() = default;
  Result(Error error) : error_{std::move(error)} {}

  explicit operator bool() const { return !error_; }
  Error& error() { return error_.value(); }
  const Error& error() const { return error_.value(); }

private:
  std::optional<Error> error_;
};

/// Completes an asynchronous operation. It is called exactly once.
template <class T>
using Handler = std::function<void(Result<T>)>;

} // namespace roomhost
