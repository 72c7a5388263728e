#pragma once

#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/secrets.hpp>

namespace roomhost::omp {

/// A message's parts of that type, `text` or `thinking`, joined.
std::string parts_of(JsonView message, std::string_view type);

/// Adds what a frame tells the journal, apart from tools, usage and streamed text.
void read_transcript(std::string_view type, JsonView frame, const Secrets& secrets, Steps& out);

} // namespace roomhost::omp
