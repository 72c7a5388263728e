#include <roomhost/transport/system_world.hpp>
