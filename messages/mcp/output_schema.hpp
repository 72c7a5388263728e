#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost::mcp {

/// The official TypeScript SDK compiles each `outputSchema` with Ajv as it lists tools, and one
/// that does not compile fails the whole list. This fails, with a noun phrase for the cause, unless
/// the schema is sure to compile, whatever other schemas are in that list.
Result<void> check_output_schema(JsonView schema);

} // namespace roomhost::mcp
