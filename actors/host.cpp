#include <roomhost/actors/host.hpp>
