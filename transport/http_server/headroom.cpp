#include <roomhost/transport/http_server/headroom.hpp>

#include <string>
#include <vector>

#include <sys/resource.h>

namespace roomhost::httpd {
namespace {

bool is_capped(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

} // namespace

void require_headroom(std::size_t blocks, std::size_t bytes) {
  if (!is_capped(RLIMIT_AS) && !is_capped(RLIMIT_DATA))
    return;
  for (std::vector<std::string> trial(blocks); auto& block : trial)
    block.reserve(bytes);
}

} // namespace roomhost::httpd
