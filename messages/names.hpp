#pragma once

#include <roomhost/messages/error.hpp>

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace roomhost {

/// Lower case, with each run of other characters than `a-z0-9` as one `_`, and none at either end.
/// `fallback` if nothing is left.
std::string safe_name(std::string_view text, std::string_view fallback);

/// The first 12 hex digits of SHA-256.
std::string name_digest(std::string_view text);

/// The names that one generation has given out, in one space. A name stays with its
/// tool, also after the tool has gone.
class NameTable {
public:
  explicit NameTable(std::size_t max_bytes) : max_bytes_{max_bytes} {}

  void reserve(std::string_view name) { taken_.emplace(name); }

  /// The tool's name so far, else `wanted`, else `wanted` cut and made unique with a digest.
  Result<std::string> assign(const std::string& server, const std::string& tool,
                             std::string wanted);

  std::size_t size() const { return given_.size(); }

private:
  std::size_t max_bytes_;
  std::set<std::string> taken_;
  /// By server name, a NUL, and tool name.
  std::map<std::string, std::string> given_;
};

} // namespace roomhost
