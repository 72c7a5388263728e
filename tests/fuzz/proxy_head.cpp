#include "invariant.hpp"

#include <roomhost/transport/egress/heads.hpp>

#include <algorithm>

#include <arpa/inet.h>

namespace roomhost::fuzz {
namespace {

bool is_one_head(std::string_view head) {
  for (std::size_t at = 0; at < head.size(); ++at)
    if (head[at] == '\0' || (head[at] == '\r') != (at + 1 < head.size() && head[at + 1] == '\n'))
      return false;
  return head.find("\r\n\r\n") == head.size() - 4;
}

void check_spelling(const HostPort& target) {
  const auto again = HostPort::parse(target.text(), 0);
  invariant(again && *again == target, "a host has one spelling");
  in_addr address{};
  invariant(parse_address(target.host) || inet_aton(target.host.c_str(), &address) == 0,
            "the resolver takes no name for an address");
}

void try_entry(const std::string& entry) {
  const AllowList list{{entry}};
  const auto target = HostPort::parse(entry, 443);
  if (!target)
    return;
  check_spelling(*target);
  invariant(!list.check(*target) == !check_allow_entry(entry), "a sound entry allows itself");
  invariant(!list.check({"a." + target->host, target->port}), "only a pattern allows more");
}

void try_request(const std::string& input) {
  const auto request = egress::read_request_head(input);
  if (!request) {
    const auto response = egress::refusal(request.error());
    return invariant(std::count(response.begin(), response.end(), '\n') == 6,
                     "no request adds a line to its refusal");
  }
  check_spelling(request->target);
  if (request->is_tunnel())
    return;
  const std::string_view head = request->head;
  invariant(is_one_head(head), "what is passed on is one head");
  const auto host = head.substr(head.find("\r\nHost: ") + 8);
  const auto named = HostPort::parse(host.substr(0, host.find('\r')), 80);
  invariant(named && *named == request->target && host.find("\nHost:") == std::string::npos,
            "its only Host is the one that was checked");
}

} // namespace

void try_input(const std::string& input) {
  try_entry(input);
  try_request(input);
  if (const auto response = egress::read_response_head(input))
    invariant(is_one_head(response->head), "what is passed back is one head");
  (void)egress::read_chunk_size(input);
}

} // namespace roomhost::fuzz
