#pragma once

#include <roomhost/messages/ids.hpp>

namespace roomhost {

/// How people sign in to the servers of a host's rooms.
struct SignInOptions {
  /// Where their browser is sent afterwards. Empty: no sign-in is offered, but one that was made
  /// elsewhere is used.
  std::string callback_url;
  /// Without a callback URL: what an error tells them to do about that server.
  std::function<std::string(const std::string& server)> advice;
};

struct SignedIn {
  RoomId room;
  std::string server;
};

} // namespace roomhost
