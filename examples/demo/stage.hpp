#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

// What the demo needs around roomhost: a scratch folder, two local servers, a look at processes.

namespace demo {

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& content);

/// The ids of all processes below this one.
std::vector<pid_t> descendants();

/// A private folder that goes with this object.
class Scratch {
public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

/// A script of this folder that serves HTTP on loopback for as long as this object lives.
class LocalServer {
public:
  LocalServer(const std::string& script, const std::string& argument);
  ~LocalServer();
  LocalServer(const LocalServer&) = delete;
  LocalServer& operator=(const LocalServer&) = delete;

  const std::string& url() const { return url_; }

private:
  pid_t pid_ = -1;
  std::string url_;
};

} // namespace demo
