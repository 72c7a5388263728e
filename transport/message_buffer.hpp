#pragma once

#include <roomhost/messages/json/id_scanner.hpp>
#include <roomhost/messages/json/validator.hpp>
#include <roomhost/transport/channel.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace roomhost {

/// Gathers one message from its pieces. Past the limit it keeps nothing, and only looks for the id.
class MessageBuffer {
public:
  explicit MessageBuffer(const ChannelOptions& options)
      : max_bytes_{options.max_message_bytes}, max_depth_{options.max_depth} {}

  void append(std::string_view piece);

  /// Ends the message, and starts the next with no memory held. Yields `Json` or `Unreadable`, or
  /// nothing for text that is plainly not a message.
  std::optional<Incoming> finish();

private:
  std::size_t max_bytes_;
  std::size_t max_depth_;
  std::string text_;
  JsonValidator validator_{max_depth_};
  /// Set once the message is too large.
  std::optional<IdScanner> overflow_;
};

} // namespace roomhost
