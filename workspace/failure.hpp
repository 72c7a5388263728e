#pragma once

#include <roomhost/transport/files/folder.hpp>

#include <stop_token>

// The work in this layer blocks, and is long runs of calls that can each fail. So it throws, and
// `result_of` turns that back into a result at each way in.

namespace roomhost {

struct WorkFailed {
  Error error;
};

[[noreturn]] inline void throw_error(Error error) {
  throw WorkFailed{std::move(error)};
}

/// For a system call that has just set `errno`.
[[noreturn]] inline void fail_to(std::string_view verb, const Folder& folder,
                                 std::string_view name = {}) {
  const int cause = errno;
  throw_error(storage_error(verb, folder.path() / name, cause));
}

inline void fail_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested())
    throw_error({Errc::cancelled, "the work was given up"});
}

template <class T>
T value_of(Result<T> result) {
  if (!result)
    throw_error(std::move(result.error()));
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

/// The same, with nothing for `not_found`.
template <class T>
std::optional<T> if_found(Result<T> result) {
  if (!result && result.error().code == Errc::not_found)
    return std::nullopt;
  return value_of(std::move(result));
}

template <class Work>
auto result_of(const Work& work) -> Result<decltype(work())> {
  try {
    if constexpr (std::is_void_v<decltype(work())>)
      return work(), Result<void>{};
    else
      return work();
  } catch (WorkFailed& failed) {
    return std::move(failed.error);
  } catch (const std::bad_alloc&) {
    return Error{Errc::unavailable, "there is not enough memory", true};
  } catch (const std::exception&) {
    return Error{Errc::internal, "the work on the room's files threw an exception"};
  }
}

} // namespace roomhost
