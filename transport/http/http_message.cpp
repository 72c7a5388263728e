#include <roomhost/transport/http/http_message.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/version.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

bool is_http_token(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return is_alphanumeric(c) || std::string_view{"!#$%&'*+-.^_`|~"}.find(c) != std::string::npos;
  });
}

bool is_http_field_value(std::string_view value) {
  return std::none_of(value.begin(), value.end(),
                      [](unsigned char c) { return (c < 0x20 && c != '\t') || c == 0x7F; });
}

bool frames_the_message(std::string_view name) {
  return name == "content-length" || name == "transfer-encoding" || name == "connection" ||
         name == "accept-encoding";
}

void append_header(std::string& head, std::string_view name, std::string_view value) {
  head.append(name).append(": ").append(value).append("\r\n");
}

bool has_header(const Headers& headers, std::string_view lower_case_name) {
  return std::any_of(headers.begin(), headers.end(),
                     [&](const auto& header) { return to_lower(header.first) == lower_case_name; });
}

} // namespace

void HttpRequest::set(std::string name, std::string value) {
  const auto key = to_lower(name);
  std::erase_if(headers, [&](const auto& header) { return to_lower(header.first) == key; });
  headers.emplace(std::move(name), std::move(value));
}

Result<std::string> request_head(const HttpRequest& request) {
  auto head = fmt::format("{} {} HTTP/1.1\r\n", request.method, request.url.target);
  if (!has_header(request.headers, "host"))
    append_header(head, "Host", request.url.authority());
  if (!has_header(request.headers, "user-agent"))
    append_header(head, "User-Agent", fmt::format("roomhost/{}", version()));
  if (!request.url.authorization.empty() && !has_header(request.headers, "authorization"))
    append_header(head, "Authorization", request.url.authorization);
  for (const auto& [name, value] : request.headers) {
    if (!is_http_token(name))
      return Error{Errc::invalid_config, "cannot be sent a header whose name is not an HTTP token"};
    if (!is_http_field_value(value))
      return Error{Errc::invalid_config,
                   fmt::format("cannot be sent the header {}, whose value has a control character",
                               in_quotes(name))};
    if (!frames_the_message(to_lower(name)))
      append_header(head, name, value);
  }
  append_header(head, "Accept-Encoding", "identity");
  if (request.upload)
    append_header(head, "Expect", "100-continue");
  if (request.upload && request.upload->length)
    append_header(head, "Content-Length", std::to_string(*request.upload->length));
  else if (request.upload)
    append_header(head, "Transfer-Encoding", "chunked");
  else if (!request.body.empty() || (request.method != "GET" && request.method != "DELETE"))
    append_header(head, "Content-Length", std::to_string(request.body.size()));
  return head + "\r\n";
}

std::string HttpResponseHead::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? std::string{} : found->second;
}

std::string HttpResponseHead::media_type() const {
  const auto value = header("content-type");
  return to_lower(trim(std::string_view{value}.substr(0, value.find(';'))));
}

} // namespace roomhost
