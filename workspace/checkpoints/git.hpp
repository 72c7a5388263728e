#pragma once

#include <roomhost/messages/text.hpp>
#include <roomhost/workspace/failure.hpp>

#include <git2.h>

namespace roomhost::checkpoint {

/// Starts libgit2, once for the process.
inline void use_git() {
  static const int started = git_libgit2_init();
  if (started < 0)
    throw_error({Errc::internal, "libgit2 could not be started"});
}

inline void check_git(int status) {
  if (status >= 0)
    return;
  const auto* cause = git_error_last();
  throw_error({Errc::storage_failed,
               "libgit2: " + printable(cause != nullptr ? cause->message : "it failed")});
}

template <class T>
using GitPointer = std::unique_ptr<T, void (*)(T*)>;

/// Owns what `make(&object, arguments...)` makes.
template <class T, class Make, class... Arguments>
GitPointer<T> git_new(void (*free)(T*), Make make, Arguments... arguments) {
  use_git();
  T* object = nullptr;
  check_git(make(&object, arguments...));
  return {object, free};
}

} // namespace roomhost::checkpoint
