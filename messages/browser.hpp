#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/spec.hpp>

// Opening an authorization URL with the platform's browser tool. No error quotes the URL.

namespace roomhost {

/// The tool's arguments, if `url` is http or https with no user or password.
Result<Json> browser_arguments(const PlatformSpec& platform, std::string_view url);

/// What the tool's answer means.
Result<void> browser_outcome(const Result<Json>& answer);

} // namespace roomhost
