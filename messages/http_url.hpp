#pragma once

#include <roomhost/messages/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace roomhost {

/// An http or https URL, in the parts that a request needs. Only `origin()` is safe to show.
struct HttpUrl {
  bool secure = false;
  /// A name in lower case, or an address without brackets.
  std::string host;
  std::uint16_t port = 0;
  /// The path and the query, as they go on the request line.
  std::string target;
  /// The user info as a `Basic` credential, or empty.
  std::string authorization;

  /// Fails with `invalid_config`.
  static Result<HttpUrl> parse(std::string_view text);

  /// Where a reference leads from here. One that leaves the origin fails, with the detail "another
  /// origin (...)"; one that makes no sense fails with "an invalid URL".
  Result<HttpUrl> follow(std::string_view reference) const;

  /// The value of a `Host` header.
  std::string authority() const;
  std::string origin() const;
};

/// The parts of `text` between any of `separators`, apart from empty ones.
std::vector<std::string> split_words(std::string_view text, std::string_view separators);

} // namespace roomhost
