#include <roomhost/transport/http/address_policy.hpp>

namespace roomhost {

bool AddressPolicy::admits(const HttpUrl& url, const std::string& dialled) const {
  const auto theirs = parse_address(dialled);
  const auto own = parse_address(address);
  if (url.origin() == trusted_origin)
    return true;
  return theirs && (is_public(*theirs) || theirs == own ||
                    (own && is_localhost_address(*own) && is_localhost_address(*theirs)));
}

bool AddressPolicy::is_safe_for_secrets(const HttpUrl& url) const {
  const auto literal = parse_address(url.host);
  return url.secure || url.origin() == origin || url.origin() == trusted_origin ||
         url.host == "localhost" || (literal && is_loopback(*literal));
}

} // namespace roomhost
