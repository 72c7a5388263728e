#include <roomhost/node/commands/input.hpp>

#include <roomhost/messages/limits.hpp>

#include <boost/asio/io_context.hpp>
#include <unistd.h>

namespace roomhost {
namespace {

constexpr std::size_t input_chunk_bytes = 64 * kib;

} // namespace

Input::Input(boost::asio::io_context& loop)
    : readable_{loop, STDIN_FILENO, Readiness::For::reading}, buffer_(input_chunk_bytes, '\0') {}

void Input::read(std::function<void(std::string_view)> take) {
  readable_.wait([this, take = std::move(take)] {
    const auto count = ::read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
      read(take);
    else
      take({buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
  });
}

std::string argument_or_stdin(const std::string& argument, std::size_t limit) {
  if (argument != "-")
    return argument;
  boost::asio::io_context loop{1};
  Input input{loop};
  std::string text;
  std::function<void(std::string_view)> take = [&](std::string_view bytes) {
    text += bytes;
    if (!bytes.empty() && text.size() <= limit)
      input.read(take);
  };
  input.read(take);
  loop.run();
  return text;
}

} // namespace roomhost
