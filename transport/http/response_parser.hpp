#pragma once

#include <roomhost/transport/http/http_message.hpp>

#include <memory>
#include <span>

namespace roomhost {

/// Reads one HTTP/1.1 response from bytes that its caller puts into it. The body is handed out in
/// pieces where it lies, so there is no limit to its length.
class ResponseParser {
public:
  ResponseParser();
  /// Its buffer grows past `piece_bytes` only for a head that needs more.
  explicit ResponseParser(std::size_t piece_bytes);
  ~ResponseParser();

  /// Where to put the next bytes. It grows while they come in bulk, and shrinks when they do not.
  /// Earlier pieces are no longer valid.
  std::span<char> space();
  void commit(std::size_t bytes);
  /// The peer has closed, which ends a body that has no stated length.
  void end_of_input();

  /// Parses what it holds, as far as the end of the head or the next piece of the body. False when
  /// it needs more bytes first.
  Result<bool> advance();

  bool has_head() const;
  /// Whether an interim response has come.
  bool continued() const { return continued_; }
  HttpResponseHead take_head();
  /// What the last `advance` found of the body, if anything.
  std::string_view piece() const;
  bool done() const;
  /// Whether the connection is fit for another request.
  bool reusable() const;
  /// For how long it stays so. A request that crossed the server's close could not be sent again.
  Millis idle_lifetime() const;

private:
  class Grammar;

  std::unique_ptr<Grammar> grammar_;
  std::size_t piece_bytes_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool continued_ = false;
};

} // namespace roomhost
