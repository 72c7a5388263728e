#include <roomhost/node/commands/install/recipe.hpp>

#include <roomhost/node/embedded_files.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace roomhost::install {

Recipe::Recipe(const AgentKind& kind) {
  const auto add = [&](std::string_view folder, const char* name) {
    files_[name] = embedded_file(fmt::format("agents/{}/install/{}", folder, name)).value();
  };
  add(kind.name, "package.json");
  for (const auto* script : {"prepare.mjs", "check.mjs"})
    add(kind.has_fast_form ? kind.name : "acp", script);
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
