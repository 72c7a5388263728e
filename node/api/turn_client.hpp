#pragma once

#include <roomhost/node/api/request.hpp>

namespace roomhost::serve {

/// Answers `POST …/turns` in the way that its headers ask for: at once, with the turn's events, or
/// with its outcome.
std::shared_ptr<TurnFollower> turn_client_for(const Request& request);

} // namespace roomhost::serve
