#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roomhost {

/// ASCII only, whatever the locale.
constexpr bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
void replace_all(std::string& text, std::string_view from, std::string_view to);

bool is_among(std::string_view name, const std::vector<std::string_view>& names);

/// The number that all of `text` spells, with no sign.
std::optional<std::uint64_t> whole_number(std::string_view text, int base = 10);

/// The length of the valid UTF-8 character that starts `text`, or 0.
std::size_t utf8_length(std::string_view text);

bool is_utf8(std::string_view text);

/// At most the first, or the last, `bytes` of `text`, cut between UTF-8 characters.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);
std::string_view utf8_suffix(std::string_view text, std::size_t bytes);

/// `text` as one line that is safe on a terminal or in a log: control characters and bytes that are
/// not UTF-8 become spaces.
std::string printable(std::string_view text);

/// Someone else's name for something, in quotes and of bounded length, for a message.
std::string in_quotes(std::string_view name);

/// Whether all of `text` matches `pattern`, in which `*` is any run of bytes and `?` is any one.
bool glob_matches(std::string_view pattern, std::string_view text);

/// The 64 hex digits of SHA-256.
std::string sha256_hex(std::string_view bytes);

} // namespace roomhost
