#include <roomhost/messages/version.hpp>

namespace roomhost {

std::string_view version() {
  return ROOMHOST_VERSION;
}

} // namespace roomhost
