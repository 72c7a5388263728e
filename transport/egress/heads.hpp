#pragma once

#include <roomhost/messages/allow_list.hpp>

/// What the proxy reads and writes of HTTP, with no I/O.
namespace roomhost::egress {

struct ProxyRequest {
  HostPort target;
  /// For the target, which is told to close after its answer. Empty for `CONNECT`.
  std::string head;
  std::uint64_t body_bytes = 0;
  bool chunked = false;

  bool is_tunnel() const { return head.empty(); }
};

/// Fails with `forbidden` for a host that no list can allow, and otherwise with `invalid_request`.
Result<ProxyRequest> read_request_head(std::string_view head);

struct ProxyResponse {
  unsigned status = 0;
  /// For the sandboxed program. A final one says that the connection serves no other request.
  std::string head;
};

std::optional<ProxyResponse> read_response_head(std::string_view head);

/// From the line that starts a chunk.
std::optional<std::uint64_t> read_chunk_size(std::string_view line);

/// A whole response. Some programs show only its reason phrase and some only its body, so both say
/// why.
std::string refusal(const Error& why);

} // namespace roomhost::egress
