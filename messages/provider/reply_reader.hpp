#pragma once

#include <roomhost/messages/provider/part_scanner.hpp>
#include <roomhost/messages/sse_parser.hpp>

namespace roomhost::provider {

/// An error in a reply's body.
struct ReplyError {
  /// The HTTP status that it amounts to: 401, 429 or 500. Zero for any other.
  unsigned status = 0;
  /// As the provider wrote it, so it may hold a secret.
  std::string message;
};

/// Follows a reply, streamed or whole and cut anywhere, in bounded memory.
class ReplyReader final : SseConsumer, PartScanner::Consumer {
public:
  /// `estimate` is of the request's tokens.
  ReplyReader(const Format& format, std::uint64_t estimate, bool several_answers = false);

  void feed(std::string_view bytes);
  /// The body has come in full.
  void end();

  /// The provider's figures where it has given them, and else estimates. Once it is no longer
  /// `estimated`, it does not change.
  Usage usage() const;
  /// Set as soon as an error begins, and filled in at its end.
  const std::optional<ReplyError>& error() const { return error_; }

private:
  enum class Framing { unknown, events, object, array };

  void on_data(std::string_view piece) override;
  void on_event(std::string_view type) override;
  void on_part(ReplyPart::Role role, std::string_view piece, bool last) override;
  void on_object() override;
  void take(ReplyPart::Role role, JsonView value);
  bool has_input() const { return reported_.tokens() > reported_.output; }

  const Format& format_;
  std::uint64_t estimate_;
  bool several_answers_;
  Framing framing_ = Framing::unknown;
  SseParser events_;
  PartScanner scanner_;
  /// The part that is being read.
  std::string part_;

  Usage reported_;
  std::size_t text_bytes_ = 0;
  /// How much of that there was when the last usage came.
  std::size_t counted_bytes_ = 0;
  bool usage_in_object_ = false;
  unsigned code_in_object_ = 0;
  bool finished_ = false;
  bool final_ = false;
  std::optional<ReplyError> error_;
};

} // namespace roomhost::provider
