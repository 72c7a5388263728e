#pragma once

#include <roomhost/transport/http_server/exchange.hpp>
#include <roomhost/workspace/files/workspace_files.hpp>

// Conditional and partial requests, as in RFC 9110.

namespace roomhost::serve {

/// Of `If-Match` and `If-None-Match`. It may outlive the exchange.
Precondition precondition_of(const httpd::Exchange& http);
bool passes_if_match(std::string_view header, std::string_view tag);
bool passes_if_none_match(std::string_view header, std::string_view tag);

struct ByteRange {
  std::size_t offset = 0;
  /// Zero: the file has no such bytes.
  std::size_t size = 0;
};

/// Nothing where the whole file is to be sent: also for several ranges, and for one that makes no
/// sense.
std::optional<ByteRange> range_of(const httpd::Exchange& http, const FileInfo& file);

} // namespace roomhost::serve
