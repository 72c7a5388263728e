#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/limits.hpp>

namespace roomhost::config {

inline constexpr std::size_t max_document_bytes = 4 * mib;
inline constexpr std::size_t max_document_depth = 64;

/// `bytes` without a byte-order mark. Refuses UTF-16, and more than `max_document_bytes`.
Result<std::string_view> document_text(std::string_view bytes);

/// Turns JSON with comments and trailing commas into plain JSON with no white space. A repeated key
/// is refused. An error gives the line, and quotes no value.
Result<Json> plain_json(std::string_view text);

/// Both of those, for a document that must be one object.
Result<Json> parse_document(std::string_view bytes);

/// Whether it is a key that people use to annotate JSON, such as `//`.
bool is_annotation(std::string_view key);

} // namespace roomhost::config
