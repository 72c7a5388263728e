#include <roomhost/node/commands/install/recipe.hpp>

#include <roomhost/node/embedded_files.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace roomhost::install {

Recipe::Recipe(const AgentKind& kind) {
  for (const auto* name : {"package.json", "prepare.mjs", "check.mjs"})
    files_[name] = embedded_file(fmt::format("agents/{}/install/{}", kind.name, name)).value();
}

Result<void> Recipe::write_to(const std::filesystem::path& folder) const {
  for (const auto& [name, text] : files_)
    if (!(std::ofstream{folder / name} << text << std::flush))
      return Error{
          Errc::storage_failed,
          fmt::format("cannot write {}: {}", (folder / name).native(), system_message(errno))};
  return {};
}

bool Recipe::made(const std::filesystem::path& folder) const {
  return std::all_of(files_.begin(), files_.end(), [&](const auto& file) {
    std::ostringstream text;
    text << std::ifstream{folder / file.first}.rdbuf();
    return text.str() == file.second;
  });
}

} // namespace roomhost::install
