#include <roomhost/transport/egress/heads.hpp>

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace roomhost::egress {
namespace {

struct Field {
  /// In lower case.
  std::string name;
  std::string_view value;
  std::string_view line;
};

struct Head {
  std::string_view first_line;
  std::vector<Field> fields;
};

Error bad_request(std::string_view cause) {
  return {Errc::invalid_request, fmt::format("the proxy cannot serve this request: {}", cause)};
}

bool is_token(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return c > ' ' && c < 0x7F &&
           std::string_view{"\"(),/:;<=>?@[\\]{}"}.find(c) == std::string_view::npos;
  });
}

/// Refuses what the next reader could split in another way: control characters and folded lines.
std::optional<Head> split_head(std::string_view text) {
  Head head;
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    auto line = text.substr(0, end);
    text.remove_prefix(end + 1);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    if (line.empty())
      return head;
    if (std::any_of(line.begin(), line.end(),
                    [](unsigned char c) { return c == 0x7F || (c < ' ' && c != '\t'); }))
      break;
    const auto colon = line.find(':');
    if (head.first_line.empty())
      head.first_line = line;
    else if (colon != std::string_view::npos && is_token(line.substr(0, colon)))
      head.fields.push_back({to_lower(line.substr(0, colon)), trim(line.substr(colon + 1)), line});
    else
      break;
  }
  return std::nullopt;
}

/// The lines that are meant for the far end. The body passes as it is, so its framing does too.
std::string end_to_end_lines(const Head& head) {
  std::set<std::string> dropped{
      "connection",         "keep-alive",          "proxy-connection", "te",
      "proxy-authenticate", "proxy-authorization", "upgrade",          "host"};
  for (const auto& field : head.fields)
    if (field.name == "connection")
      for (auto& name : split_words(to_lower(field.value), ", \t"))
        if (name != "content-length" && name != "transfer-encoding")
          dropped.insert(std::move(name));
  std::string lines;
  for (const auto& field : head.fields)
    if (!dropped.contains(field.name))
      lines.append(field.line).append("\r\n");
  return lines;
}

Result<HostPort> read_target(std::string_view authority, std::uint16_t default_port) {
  // Neither a password nor a query may reach the journal.
  if (authority.find_first_of("@/?") != std::string_view::npos)
    return bad_request("its target must be a host and a port, with no user name");
  auto target = HostPort::parse(authority, default_port);
  if (!target)
    return Error{Errc::forbidden, fmt::format("{} is not on the sandbox's allow-list: {}",
                                              in_quotes(authority), target.error().detail)};
  if (target->port == 0)
    return bad_request("CONNECT needs a port");
  return target;
}

Result<void> read_framing(const Head& head, ProxyRequest& request) {
  bool framed = false;
  for (const auto& field : head.fields) {
    const bool is_length = field.name == "content-length";
    if (!is_length && field.name != "transfer-encoding")
      continue;
    const auto length = is_length ? whole_number(field.value, 10) : std::nullopt;
    request.chunked = !is_length && to_lower(field.value) == "chunked";
    request.body_bytes = length.value_or(0);
    if (std::exchange(framed, true) || (!length && !request.chunked))
      return bad_request("its body must have one Content-Length, or else be chunked");
  }
  return {};
}

} // namespace

Result<ProxyRequest> read_request_head(std::string_view text) {
  const auto head = split_head(text);
  const auto words = split_words(head ? head->first_line : "", " \t");
  if (!head || words.size() != 3 || !is_token(words[0]) ||
      (words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0"))
    return bad_request("it is not valid HTTP/1.1");
  const bool is_tunnel = words[0] == "CONNECT";
  constexpr std::string_view scheme = "http://";
  std::string_view authority = words[1];
  std::string_view path;
  if (!is_tunnel) {
    if (to_lower(authority.substr(0, scheme.size())) != scheme)
      return bad_request("it must name a whole http:// URL, or use CONNECT, as https does");
    authority.remove_prefix(scheme.size());
    path = authority.substr(std::min(authority.find_first_of("/?"), authority.size()));
    authority.remove_suffix(path.size());
  }
  auto target = read_target(authority, is_tunnel ? 0 : 80);
  if (!target)
    return target.error();
  ProxyRequest request{std::move(*target)};
  if (is_tunnel)
    return request;
  if (const auto framed = read_framing(*head, request); !framed)
    return framed.error();
  if (request.chunked && words[2] == "HTTP/1.0")
    return bad_request("HTTP/1.0 has no chunks");
  request.head = fmt::format("{} {}{} {}\r\nHost: {}\r\n{}Connection: close\r\n\r\n", words[0],
                             path.starts_with('/') ? "" : "/", path, words[2], authority,
                             end_to_end_lines(*head));
  return request;
}

std::optional<ProxyResponse> read_response_head(std::string_view text) {
  const auto head = split_head(text);
  const auto words = split_words(head ? head->first_line : "", " ");
  if (!head || words.size() < 2 || !words[0].starts_with("HTTP/1.") || words[1].size() != 3)
    return std::nullopt;
  const auto status = static_cast<unsigned>(whole_number(words[1], 10).value_or(0));
  if (status < 100)
    return std::nullopt;
  return ProxyResponse{status,
                       fmt::format("{}\r\n{}{}\r\n", head->first_line, end_to_end_lines(*head),
                                   status < 200 ? "" : "Connection: close\r\n")};
}

std::optional<std::uint64_t> read_chunk_size(std::string_view line) {
  return whole_number(line.substr(0, line.find_first_of("; \t\r\n")), 16);
}

std::string refusal(const Error& why) {
  const auto status = why.code == Errc::invalid_request  ? 400
                      : why.code == Errc::forbidden      ? 403
                      : why.code == Errc::limit_exceeded ? 431
                      : why.code == Errc::at_capacity    ? 503
                      : why.code == Errc::timed_out      ? 504
                                                         : 502;
  const auto reason = "roomhost: " + printable(why.detail);
  return fmt::format("HTTP/1.1 {0} {1}\r\nContent-Type: text/plain; charset=utf-8\r\n"
                     "Content-Length: {2}\r\nConnection: close\r\n\r\n{1}\n",
                     status, reason, reason.size() + 1);
}

} // namespace roomhost::egress
