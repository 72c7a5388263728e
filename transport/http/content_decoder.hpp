#pragma once

#include <roomhost/messages/error.hpp>

#include <memory>

namespace roomhost {

/// Undoes a response's `Content-Encoding` as its body arrives, in bounded memory. Checksums are not
/// compared: TCP and TLS already guard the bytes. An error's detail is a clause about the server.
class ContentDecoder {
public:
  /// Null if that value of the header names no compression.
  static std::unique_ptr<ContentDecoder> of(std::string_view content_encoding);

  explicit ContentDecoder(std::string coding);
  ~ContentDecoder();

  void add(std::string_view bytes);
  /// Says that no more bytes follow. `next` may still have some to give.
  void end();
  bool ended() const { return ended_; }
  /// The next decoded piece, valid until the next call. Empty when it needs more bytes.
  Result<std::string_view> next();
  /// Fails if the body cannot end here.
  Result<void> finish() const;

private:
  struct Inflater;
  enum class Part { header, data, trailer, plain, rest };

  std::string_view unread() const { return std::string_view{input_}.substr(read_); }
  /// False when it needs more bytes.
  Result<bool> take_header();
  Result<std::string_view> inflate();
  Error invalid() const;

  std::string coding_;
  std::string input_;
  std::size_t read_ = 0;
  Part part_ = Part::header;
  std::size_t trailer_bytes_ = 0;
  bool ended_ = false;
  /// Null until the first header has come.
  std::unique_ptr<Inflater> inflater_;
};

} // namespace roomhost
