#include <roomhost/transport/message_buffer.hpp>

#include <roomhost/messages/json/validator.hpp>

#include <utility>

namespace roomhost {

void MessageBuffer::append(std::string_view piece) {
  if (!overflow_ && piece.size() > max_bytes_ - text_.size())
    overflow_.emplace().scan(std::exchange(text_, {}));
  if (overflow_)
    overflow_->scan(piece);
  else
    text_ += piece;
}

std::optional<Incoming> MessageBuffer::finish() {
  if (const auto scanner = std::exchange(overflow_, std::nullopt))
    return Unreadable{Unreadable::Cause::too_large, scanner->answers()};

  auto text = std::exchange(text_, {});
  const auto valid = validate_json(text, max_depth_);
  if (valid)
    return Json::trusted(std::move(text));

  IdScanner scanner;
  scanner.scan(text);
  if (!scanner.saw_object())
    return std::nullopt;
  const bool too_deep = valid.error().code == Errc::limit_exceeded;
  return Unreadable{too_deep ? Unreadable::Cause::too_deep : Unreadable::Cause::malformed,
                    scanner.answers()};
}

} // namespace roomhost
