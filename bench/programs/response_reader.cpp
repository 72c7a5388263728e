#include "response_reader.hpp"

#include <roomhost/messages/text.hpp>

#include <stdexcept>
#include <utility>

namespace roomhost::bench {

bool ResponseReader::take(std::string_view bytes) {
  while (!bytes.empty() && part_ != Part::complete) {
    if (part_ == Part::content) {
      const auto piece = bytes.substr(0, content_left_);
      body_ += piece;
      bytes.remove_prefix(piece.size());
      content_left_ -= piece.size();
      if (content_left_ == 0)
        part_ = chunked_ ? Part::chunk_size : Part::complete;
    } else if (!gather_until(part_ == Part::head ? "\r\n\r\n" : "\r\n", bytes)) {
      break;
    } else if (part_ == Part::head) {
      read_head();
    } else if (part_ == Part::last_line) {
      part_ = Part::complete;
    } else if (const auto line = std::exchange(framing_, {}); line != "\r\n") {
      content_left_ = std::stoul(line, nullptr, 16);
      part_ = content_left_ > 0 ? Part::content : Part::last_line;
    }
  }
  return part_ == Part::complete;
}

bool ResponseReader::gather_until(std::string_view end, std::string_view& bytes) {
  while (!bytes.empty()) {
    const auto line_break = bytes.find('\n');
    const auto line =
        line_break == std::string_view::npos ? bytes : bytes.substr(0, line_break + 1);
    framing_ += line;
    bytes.remove_prefix(line.size());
    if (framing_.ends_with(end))
      return true;
  }
  return false;
}

void ResponseReader::read_head() {
  constexpr std::string_view length_field = "\r\ncontent-length:";
  head_ = to_lower(framing_);
  framing_.clear();
  const auto length = head_.find(length_field);
  chunked_ = length == std::string::npos;
  content_left_ = chunked_ ? 0 : std::stoul(head_.substr(length + length_field.size(), 14));
  body_.reserve(content_left_);
  part_ = chunked_ ? Part::chunk_size : content_left_ > 0 ? Part::content : Part::complete;
}

std::string ResponseReader::finish() {
  constexpr std::string_view data_field = "\ndata:";
  part_ = Part::head;
  framing_.clear();
  auto body = std::exchange(body_, {});
  if (!head_.starts_with("http/1.1 200"))
    throw std::runtime_error{"a call was refused: " + head_ + body.substr(0, 400)};
  if (head_.find("text/event-stream") != std::string::npos)
    body.erase(0, body.rfind(data_field) + data_field.size());
  return body;
}

} // namespace roomhost::bench
