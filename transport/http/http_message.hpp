#pragma once

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/spec.hpp>

#include <functional>

namespace roomhost {

/// A body that is not in memory. None of it is asked for until the server says `100 Continue`.
struct HttpUpload {
  std::optional<std::size_t> length;
  /// Yields the next piece, on the loop. After the last, that is empty.
  std::function<void(Handler<std::string>)> next;
};

struct HttpRequest {
  std::string method = "GET";
  HttpUrl url;
  /// Those that frame the message are the client's own, and are ignored here.
  Headers headers;
  std::string body;
  /// Called when all of the request has left.
  std::function<void()> on_written;
  /// For a request that is passed on for another. It is sent once, wherever it is redirected, and
  /// its body is then freed. Its response is read in small pieces, since many may be held up.
  bool relayed = false;
  /// In place of `body`.
  std::optional<HttpUpload> upload;

  /// Replaces the header, however its name was capitalised.
  void set(std::string name, std::string value);
};

/// The request line and the headers. Fails with `invalid_config` when a header would not stay one.
Result<std::string> request_head(const HttpRequest& request);

struct HttpResponseHead {
  unsigned status = 0;
  /// By lower-case name. Of a repeated header the first, but all challenges.
  Headers headers;

  bool ok() const { return status / 100 == 2; }
  /// Empty when there is none.
  std::string header(const std::string& lower_case_name) const;
  /// The content type in lower case, without its parameters.
  std::string media_type() const;
};

} // namespace roomhost
