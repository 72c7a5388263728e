#pragma once

#include <roomhost/transport/http_server/server.hpp>

namespace roomhost::httpd {

/// Why a request is not served. The connection closes after it.
struct Refusal {
  unsigned status;
  Error error;
};

/// The reason phrase of a status.
std::string_view reason_for(unsigned status);

/// Parses one request from bytes, with no I/O.
class RequestReader {
public:
  explicit RequestReader(const ServerLimits& limits,
                         decltype(ServerHooks::is_upload) is_upload = nullptr);
  ~RequestReader();

  /// Takes what it can from the front of `bytes`, and stops once at the end of the head.
  std::optional<Refusal> take(std::string& bytes);

  bool has_head() const;
  bool complete() const;

  std::string_view method() const;
  std::string_view target() const;
  std::string_view header(std::string_view name) const;
  HeaderList headers() const;
  /// HTTP/1.1 and not 1.0: it knows chunks and `100 Continue`.
  bool is_current_version() const;
  bool keep_alive() const;
  std::string& body();

private:
  class Parser;

  std::unique_ptr<Parser> parser_;
  ServerLimits limits_;
  std::size_t head_bytes_ = 0;
};

} // namespace roomhost::httpd
