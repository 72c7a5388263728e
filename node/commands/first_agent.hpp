#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/spec.hpp>
#include <roomhost/node/commands/options.hpp>

namespace roomhost {

/// The `agent` of a config that `roomhost init` writes.
struct FirstAgent {
  Json section;
  /// If not, none was asked for and no key is set, so it is only an example.
  bool usable = true;
};

Result<FirstAgent> first_agent(const InitOptions& options, const Environment& environment);

} // namespace roomhost
