#include <roomhost/node/config/config_file.hpp>
