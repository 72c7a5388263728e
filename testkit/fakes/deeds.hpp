#pragma once

#include <roomhost/testkit/stage.hpp>

#include <list>

namespace roomhost::testkit {

/// Something that the fake world has been asked to do, and has not yet done.
struct Deed {
  std::string name;
  std::function<void()> succeed;
  std::function<void()> fail;
};

/// All that the fakes do is a deed, so a test can hold, fail or release any step of it.
class Deeds {
public:
  explicit Deeds(Stage& stage) : stage_{stage} {}

  void add(Deed deed);

  /// In the order they were asked for.
  const std::vector<Deed>& waiting() const { return waiting_; }
  void release(std::size_t deed) { perform(deed, &Deed::succeed, "done: "); }
  void fail(std::size_t deed) { perform(deed, &Deed::fail, "failed: "); }
  /// It is never done.
  void drop(std::size_t deed);

  /// The oldest waiting deed whose name matches the glob.
  std::optional<std::size_t> find(std::string_view glob) const;
  /// How often a deed like that has been asked for.
  std::size_t count(std::string_view glob) const;
  const std::vector<std::string>& history() const { return history_; }

private:
  void perform(std::size_t deed, std::function<void()> Deed::*outcome, const char* label);

  Stage& stage_;
  std::vector<Deed> waiting_;
  std::vector<std::string> history_;
};

} // namespace roomhost::testkit
