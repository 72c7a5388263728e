#include <roomhost/messages/launch.hpp>

namespace roomhost {

std::string encode_process(const ProcessSpec& process) {
  std::string out;
  const auto field = [&](std::string_view text) { out.append(text).push_back('\0'); };
  field(process.cwd.native());
  field(std::to_string(process.argv.size()));
  for (const auto& argument : process.argv)
    field(argument);
  for (const auto& [name, value] : process.env) {
    out.append(name).push_back('=');
    field(value);
  }
  return out;
}

} // namespace roomhost
