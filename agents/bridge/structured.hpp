#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost {

/// Whether the text blocks of a result's `content` say all that its `structuredContent` does: as
/// JSON in any layout, or as the one value that servers wrap in an object. False when in doubt.
bool text_repeats(const JsonView& content, const JsonView& structured);

} // namespace roomhost
