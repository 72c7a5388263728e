#include <roomhost/transport/sandbox/program_files.hpp>

#include <roomhost/transport/files/paths.hpp>

#include <array>
#include <fstream>
#include <optional>
#include <sstream>

#include <unistd.h>

namespace roomhost {
namespace {

class ProgramSearch {
public:
  using Path = std::filesystem::path;

  ProgramSearch(const ProcessSpec& process, const std::function<Place(const Path&)>& place_of)
      : process_{process}, place_of_{place_of} {}

  ProgramFiles run() {
    add_command(process_.argv.front());
    for (auto argument = std::next(process_.argv.begin()); argument != process_.argv.end();
         ++argument)
      if (const auto script = follow(*argument); script && script->place == Place::hidden &&
                                                 is_file(script->real) &&
                                                 !installation_of(script->real).empty())
        show(*script);
    return std::move(files_);
  }

private:
  /// As Linux has it.
  static constexpr int most_links = 40;
  static constexpr std::size_t first_line_bytes = 256;
  /// What npm's programs are run by.
  static constexpr std::array runtimes{"node", "bun"};

  /// Where a name leads. If that is through a writable folder, `real` is only the way so far.
  struct Found {
    Path real = "/";
    Place place = Place::hidden;
    std::map<Path, Path> links;
    int links_followed = 0;
  };

  static bool is_file(const Path& path) {
    std::error_code error;
    return is_regular_file(path, error);
  }

  static bool is_program(const Path& path) {
    return is_file(path) && access(path.c_str(), X_OK) == 0;
  }

  /// The part of `path` up to the first folder of that name. Empty if there is none.
  static Path up_to(const Path& path, const char* folder) {
    Path above;
    for (const auto& name : path.parent_path())
      if (above /= name; name == folder)
        return above;
    return {};
  }

  /// The folders that were installed with a file.
  static std::vector<Path> installation_of(const Path& real) {
    // Volta's programs are links to one that picks from its other folders.
    for (const auto* folder : {".volta", "node_modules"})
      if (auto found = up_to(real, folder); !found.empty())
        return {std::move(found)};
    std::vector<Path> folders;
    // The rest of a folder in /opt may be its settings and its data.
    if (is_below(real.parent_path(), "/opt"))
      for (const auto* part : {"bin", "lib", "lib64", "libexec", "share", "node_modules"})
        folders.push_back("/opt" / *std::next(real.begin(), 2) / part);
    return folders;
  }

  /// Goes on from `found.real`, one name at a time. False if there is nothing, or a stop.
  bool walk(const Path& path, Found& found) const {
    for (const auto& name : path) {
      const auto next = normal_path(found.real / name);
      std::error_code error;
      found.place = place_of_(next);
      const auto status = symlink_status(next, error);
      if (found.place == Place::writable || found.place == Place::forbidden || !exists(status))
        return false;
      if (!is_symlink(status)) {
        found.real = next;
        continue;
      }
      if (++found.links_followed > most_links || !walk(read_symlink(next, error), found))
        return false;
      found.links[next] = found.real;
    }
    return true;
  }

  std::optional<Found> follow(const Path& name) const {
    Found found;
    if (name.native().size() < PATH_MAX && walk(process_.cwd / name, found))
      return found;
    return found.place == Place::writable ? std::optional{Found{.place = Place::writable}}
                                          : std::nullopt;
  }

  /// The first on `PATH`, but a hidden one that may need more than is shown with it, such as a
  /// version manager's shim, gives way to one that the sandbox has anyway.
  std::optional<Found> look_up(const std::string& command) const {
    if (command.find('/') != std::string::npos)
      return follow(command);
    const auto path = process_.env.find("PATH");
    std::istringstream entries{path == process_.env.end() ? "/usr/local/bin:/usr/bin:/bin"
                                                          : path->second};
    std::optional<Found> last_resort;
    for (std::string entry; std::getline(entries, entry, ':');) {
      const auto file = process_.cwd / entry / command;
      auto found = !entry.empty() && is_program(file) ? follow(file) : std::nullopt;
      if (found && (found->place != Place::hidden || is_complete(found->real)))
        return found;
      if (!last_resort)
        last_resort = std::move(found);
    }
    return last_resort;
  }

  static bool is_complete(const Path& real) {
    return !installation_of(real).empty() || (real.parent_path().filename() == "bin" &&
                                              std::ranges::count(runtimes, real.filename()) > 0);
  }

  void add_command(const std::string& command) {
    if (!commands_.insert(command).second)
      return;
    const auto found = look_up(command);
    if (!found || (found->place != Place::writable && !is_program(found->real)))
      return;
    // What a room could have written is not read, so it gets what such a program is likely to name.
    if (found->place == Place::writable) {
      for (const auto* runtime : runtimes)
        add_command(runtime);
      return;
    }
    show(*found);
    add_interpreter(found->real);
    // pnpm's programs are shell scripts that run it.
    if (found->real.parent_path().filename() == ".bin")
      add_command("node");
  }

  void add_interpreter(const Path& script) {
    std::array<char, first_line_bytes + 1> start{};
    std::ifstream{script}.get(start.data(), start.size());
    if (start[0] != '#' || start[1] != '!')
      return;
    std::istringstream words{&start[2]};
    std::string word;
    if (!(words >> word) || !word.starts_with('/'))
      return;
    add_command(word);
    if (!word.ends_with("/env"))
      return;
    while (words >> word)
      if (!word.starts_with('-') && word.find('=') == std::string::npos)
        return add_command(word);
  }

  void show(const Found& found) {
    files_.links.insert(found.links.begin(), found.links.end());
    if (found.place != Place::hidden)
      return;
    files_.paths.insert(found.real);
    for (const auto& folder : installation_of(found.real))
      show_folder(folder);
    // Node's own npm and npx, and the packages that they have installed.
    if (const auto bin = found.real.parent_path();
        found.real.filename() == "node" && bin.filename() == "bin")
      if (const auto packages = bin.parent_path() / "lib/node_modules"; show_folder(packages))
        show_links(bin, packages);
  }

  /// Only if it is no link.
  bool show_folder(const Path& folder) {
    const auto found = follow(folder);
    if (!found || found->real != folder || found->place != Place::hidden)
      return false;
    files_.paths.insert(folder);
    return true;
  }

  void show_links(const Path& bin, const Path& packages) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry{bin, error}; entry != end(entry);
         entry.increment(error))
      if (const auto found = follow(*entry); found && is_below(found->real, packages))
        files_.links.insert(found->links.begin(), found->links.end());
  }

  const ProcessSpec& process_;
  const std::function<Place(const Path&)>& place_of_;
  std::set<std::string> commands_;
  ProgramFiles files_;
};

} // namespace

ProgramFiles program_files(const ProcessSpec& process,
                           const std::function<Place(const std::filesystem::path&)>& place_of) {
  return ProgramSearch{process, place_of}.run();
}

} // namespace roomhost
