#include "world_rig.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

/// A home folder with secrets, and a Node of its own that is a shell.
struct InstalledPrograms {
  InstalledPrograms() {
    for (const auto* secret :
         {"home/.npmrc", "home/project/.env", "home/.nvm/v22/etc/npmrc", "home/.local/bin/mine"})
      program(secret, "secret");
    program("home/.nvm/v22/bin/node", "#!/bin/sh\nOWN_NODE=1 exec sh \"$@\"");
    package("home/.nvm/v22/lib", "npm", "../bin/npx");
  }

  std::filesystem::path program(const std::string& name, const std::string& text) const {
    auto path = rig.folder.write(name, text);
    permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  void link(const std::string& name, const std::filesystem::path& target) const {
    const auto path = (rig.folder / name).lexically_normal();
    create_directories(path.parent_path());
    create_symlink(target, path);
  }

  /// Its program needs another package, and says whether it ran on the right Node and saw no
  /// secret.
  void package(const std::string& folder, const std::string& name,
               const std::string& command) const {
    const auto modules = rig.folder / folder / "node_modules";
    rig.folder.write(folder + "/node_modules/needed/index.js", "");
    const auto main = program(fmt::format("{}/node_modules/{}/cli.js", folder, name),
                              fmt::format(R"sh(#!/usr/bin/env node
      test -n "$OWN_NODE" -a -e {0}/needed/index.js && ! grep -Rqsx secret {1} && echo true)sh",
                                          modules.native(), rig.folder.path().native()));
    const auto from = (rig.folder / folder / command).lexically_normal().parent_path();
    link(folder + '/' + command, main.lexically_relative(from));
  }

  /// The first thing that it says, or how it ended.
  std::string run(std::vector<std::string> command, const std::string& path = "home/.nvm/v22/bin") {
    std::string folders;
    std::istringstream entries{path};
    for (std::string entry; entries >> entry;)
      folders += (rig.folder / entry).native() + ':';
    RigPeer peer{rig,
                 {std::move(command),
                  {{"PATH", folders + "/usr/bin:/bin"}, {"HOME", rig.folder / "home"}},
                  claim->workspace()},
                 {claim, SandboxSpec{}}};
    const auto said = peer.next();
    const auto* ended = std::get_if<ChannelEnded>(&said);
    return ended != nullptr ? ended->detail : std::string{std::get<Json>(said).text()};
  }

  WorldRig rig;
  std::shared_ptr<Claim> claim = *rig.claim(rig.folder / "work");
};

} // namespace

TEST_CASE_METHOD(InstalledPrograms, "a sandbox shows a program where npm put it, and no more",
                 "[sandbox]") {
  CHECK(run({"npx"}) == "true");

  link("home/.local/state/fnm/4711", rig.folder / "home/.nvm/v22");
  CHECK(run({"npx"}, "home/.local/state/fnm/4711/bin") == "true");

  package("home/.local/lib", "global", "../bin/global");
  CHECK(run({"global"}, "home/.local/bin home/.nvm/v22/bin") == "true");

  package("home/project", "local", "node_modules/.bin/local");
  CHECK(run({rig.folder / "home/project/node_modules/.bin/local"}) == "true");
  CHECK(run({"node", "-e", rig.folder / "home/project/node_modules/local/cli.js"}) == "true");

  package("work", "own", "node_modules/.bin/own");
  CHECK(run({"node_modules/.bin/own"}) == "true");

  program("home/.volta/bin/volta-shim", "#!/bin/sh\n. ~/.volta/tools/image/node");
  rig.folder.write("home/.volta/tools/image/node", "OWN_NODE=1 exec sh \"$@\"");
  link("home/.volta/bin/node", "volta-shim");
  CHECK(run({rig.folder / "home/.local/bin/global"}, "home/.volta/bin") == "true");
}

TEST_CASE_METHOD(InstalledPrograms, "a shim gives way to the system's program", "[sandbox]") {
  program("home/.pyenv/shims/sh", "#!/bin/sh\nexec ~/.pyenv/libexec/pyenv");
  CHECK(run({"sh", "-c", "echo true"}, "home/.pyenv/shims") == "true");
}

TEST_CASE_METHOD(InstalledPrograms, "nothing that a room can write makes a sandbox show more",
                 "[sandbox]") {
  const auto mine = program("home/.local/bin/tool", "#!/bin/sh\necho true");
  CHECK(run({mine}) == "true");

  link("work/tool", mine);
  link("work/folder", mine.parent_path());
  link("home/through", rig.folder / "work/tool");
  program("work/script", "#!" + mine.native());
  program("work/with-env", "#!/usr/bin/env tool");
  const auto kept = program("state/rooms/other/tool", "#!/bin/sh\necho true");
  for (const std::string command :
       {"./tool", "folder/tool", "../home/through", "./script", "./with-env", kept.c_str()}) {
    CAPTURE(command);
    CHECK_THAT(run({command}, "home/.local/bin"),
               Contains("not found") || Contains("No such file"));
  }

  link("work/server.js", rig.folder / "home/.nvm/v22/lib/node_modules/npm/cli.js");
  for (const std::string argument : {"server.js", "../home/.npmrc"})
    CHECK_THAT(run({"cat", argument}), Contains("No such file"));
  link("home/loop", "loop");
  CHECK_THAT(run({"../home/loop"}), Contains("not found"));
}
