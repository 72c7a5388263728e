#pragma once

#include <roomhost/messages/error.hpp>

#include <string>

namespace roomhost {

/// Checks `text` against RFC 8259 in one pass, with no recursion, and turns the line breaks between
/// its tokens into spaces. Numbers of any length and escaped halves of surrogate pairs are valid.
Result<void> validate_json(std::string& text, std::size_t max_depth);

} // namespace roomhost
