#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost {

/// `schema` with the top that OpenAI and Anthropic insist on: `"type": "object"`, `properties`, and
/// no reference or combination. Alternatives are merged, so it may allow more than `schema` does.
/// Its references still point into `schema`. One that needs no change is given back as it is.
Json as_object_schema(const Json& schema);

} // namespace roomhost
