#include <roomhost/workspace/place.hpp>

#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace roomhost {
namespace {

/// As in Linux.
constexpr int most_links_followed = 40;

[[noreturn]] void refuse_way_out() {
  throw_error({Errc::forbidden, "a link in the path leads out of the workspace"});
}

class PathWalk {
public:
  PathWalk(const Folder& root, std::vector<std::string> names)
      : root_{root}, ahead_{std::move(names)} {
    std::reverse(ahead_.begin(), ahead_.end());
    folders_.push_back(value_of(root.find_child(".")));
  }

  Place finish(LastLink last_link) {
    while (!ahead_.empty()) {
      auto name = std::move(ahead_.back());
      ahead_.pop_back();
      if (name == ".")
        continue;
      if (name == "..")
        go_up();
      else if (const auto target =
                   missing_.empty() && (!ahead_.empty() || last_link == LastLink::follow)
                       ? link_target(folders_.back(), name)
                       : std::nullopt)
        follow(*target);
      else if (ahead_.empty())
        return {std::move(folders_.back()), std::move(missing_), std::move(name)};
      else
        go_down(std::move(name));
    }
    return {std::move(folders_.back()), std::move(missing_), "."};
  }

private:
  void go_up() {
    if (!missing_.empty())
      missing_.pop_back();
    else if (folders_.size() > 1)
      folders_.pop_back();
    else
      refuse_way_out();
  }

  void go_down(std::string name) {
    if (folders_.size() + missing_.size() > deepest_folder)
      throw_error(
          {Errc::invalid_request, fmt::format("the path is over {} folders deep", deepest_folder)});
    if (auto child = missing_.empty() ? if_found(folders_.back().find_child(name)) : std::nullopt)
      folders_.push_back(std::move(*child));
    else
      missing_.push_back(std::move(name));
  }

  void follow(std::string_view target) {
    if (++links_ > most_links_followed)
      throw_error({Errc::invalid_request, "the links in the path go round in a circle"});
    if (const auto& top = root_.path().native(); target.starts_with('/')) {
      if (target != top && !target.starts_with(top + '/'))
        refuse_way_out();
      target.remove_prefix(top.size());
      folders_.erase(folders_.begin() + 1, folders_.end());
    }
    const auto names = split_words(target, "/");
    ahead_.insert(ahead_.end(), names.rbegin(), names.rend());
  }

  const Folder& root_;
  /// The next is the last.
  std::vector<std::string> ahead_;
  std::vector<Folder> folders_;
  std::vector<std::string> missing_;
  int links_ = 0;
};

} // namespace

void Place::make_folders() {
  for (const auto& each : std::exchange(missing, {}))
    folder = ensure_folder(folder, each);
}

std::vector<std::string> names_in(std::string_view path) {
  const auto refuse = [&](std::string_view why) {
    throw_error({Errc::invalid_request, fmt::format("the path {} {}", in_quotes(path), why)});
  };
  if (path.size() >= PATH_MAX)
    refuse("is too long");
  if (path.find('\0') != std::string_view::npos)
    refuse("holds a NUL");
  if (path.starts_with('/'))
    refuse("is absolute, and must start at the workspace");
  auto names = split_words(path, "/");
  std::erase(names, ".");
  if (names.size() > deepest_folder)
    refuse(fmt::format("is over {} folders deep", deepest_folder));
  for (const auto& name : names)
    if (name == ".." || name.size() > NAME_MAX)
      refuse(name == ".." ? R"(holds "..")" : "has a name of over 255 bytes");
  return names;
}

Place locate(const Folder& root, std::vector<std::string> names, LastLink last_link) {
  return PathWalk{root, std::move(names)}.finish(last_link);
}

} // namespace roomhost
