#include <roomhost/transport/guard/tool_client.hpp>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include <netinet/in.h>
#include <pthread.h>
#include <unistd.h>

namespace roomhost::guard {
namespace {

template <class Take>
void for_each_line(FILE* stream, const Take& take) {
  char* line = nullptr;
  std::size_t capacity = 0;
  for (ssize_t size = 0; (size = getline(&line, &capacity, stream)) > 0;)
    take(std::string_view{line, static_cast<std::size_t>(size)});
  std::free(line);
}

/// One `fwrite` is whole among threads.
void* print_events(void* response) {
  constexpr std::string_view data = "data: ";
  for_each_line(static_cast<FILE*>(response), [&](std::string_view line) {
    if (line.starts_with(data) && line.ends_with('\n')) {
      std::fwrite(line.data() + data.size(), 1, line.size() - data.size(), stdout);
      std::fflush(stdout);
    }
  });
  std::fclose(static_cast<FILE*>(response));
  return nullptr;
}

/// HTTP/1.0 has no chunks, so the response is a head and plain events.
bool send_request(std::uint16_t port, std::string head, std::string_view body) {
  const int peer = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  if (peer < 0 || connect(peer, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return false;
  head.append("Content-Length: ").append(std::to_string(body.size())).append("\r\n\r\n");
  head.append(body);
  FILE* response = fdopen(peer, "r");
  pthread_t reader{};
  return response != nullptr &&
         send(peer, head.data(), head.size(), MSG_NOSIGNAL) == static_cast<ssize_t>(head.size()) &&
         (errno = pthread_create(&reader, nullptr, print_events, response)) == 0 &&
         pthread_detach(reader) == 0;
}

} // namespace

void relay_stdio_to(const char* url) {
  constexpr std::string_view origin = "http://127.0.0.1:";
  const char* token = std::getenv("ROOMHOST_TOOLS_TOKEN");
  errno = EINVAL;
  if (token == nullptr || !std::string_view{url}.starts_with(origin))
    return;
  char* path = nullptr;
  const auto port = static_cast<std::uint16_t>(std::strtoul(url + origin.size(), &path, 10));
  const auto head =
      std::string{" "} + path + " HTTP/1.0\r\nAuthorization: Bearer " + token + "\r\n";
  if (!send_request(port, "GET" + head, ""))
    return;
  for_each_line(stdin, [&](std::string_view message) {
    // Ending tells the agent, which would otherwise wait for an answer.
    if (!send_request(port, "POST" + head, message))
      _exit(EXIT_FAILURE);
  });
  _exit(EXIT_SUCCESS);
}

} // namespace roomhost::guard
