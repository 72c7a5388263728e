#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace roomhost::bench {

/// Reads the HTTP responses of one connection in turn, with a length or in chunks.
class ResponseReader {
public:
  /// Whether the response is complete with these bytes.
  bool take(std::string_view bytes);

  /// The response's JSON-RPC message: its body, or the data of its last event. Throws unless the
  /// status is 200. The reader is then ready for the next response.
  std::string finish();

private:
  enum class Part { head, chunk_size, content, last_line, complete };

  bool gather_until(std::string_view end, std::string_view& bytes);
  void read_head();

  Part part_ = Part::head;
  std::string framing_;
  std::string head_;
  std::string body_;
  bool chunked_ = false;
  std::size_t content_left_ = 0;
};

} // namespace roomhost::bench
