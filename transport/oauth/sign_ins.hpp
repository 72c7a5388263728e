#pragma once

#include <roomhost/messages/sign_in.hpp>
#include <roomhost/messages/spec.hpp>

#include <set>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

class Authorizer;
class Dialer;

namespace oauth {
class Task;
struct VaultWorker;
} // namespace oauth

/// Holds the key to all sign-ins, in place of the one in the state folder.
inline constexpr const char* sign_in_key_variable = "ROOMHOST_SIGN_IN_KEY";
/// How long a sign-in URL can be used.
inline constexpr std::chrono::seconds sign_in_lifetime{900};

Result<void> check_sign_in_key(std::string_view key);

/// Whether roomhost gets tokens for it: it has no `Authorization` of its own, and allows that.
bool uses_oauth(const HttpServer& server);

/// The room that a callback with that query claims to be for.
std::optional<RoomId> room_of_callback(std::string_view query);
/// The one answer to every callback that nobody waits for.
Error unknown_sign_in();

/// The OAuth sign-ins of a host's rooms. All that outlasts a connection is on disk, so any host
/// with the same folder and key can finish a sign-in, or use it. It is made with
/// `std::make_shared`, is called on the loop, and answers there.
class SignIns : public std::enable_shared_from_this<SignIns> {
public:
  /// `state_dir` is the host's. The key is taken out of `environment`, so no resolver is given it.
  SignIns(boost::asio::io_context& loop, const std::filesystem::path& state_dir,
          Environment& environment, SignInOptions options);

  /// It has the environment's proxy.
  const std::shared_ptr<Dialer>& dialer() const { return dialer_; }

  /// For one connection to a server that `uses_oauth`. Any thread may call this.
  std::shared_ptr<Authorizer> authorizer(RoomId room, std::string name, HttpServer server) const;

  /// Yields the URL of a new sign-in. An error's detail has the server as "it".
  void begin(RoomId room, std::string name, HttpServer server, Handler<std::string> done);

  /// Takes the query of a callback, whose `state` is then spent.
  void finish(std::string_view query, Handler<SignedIn> done);

  /// Fails what `begin` and `finish` have under way. They are over once it is `idle`.
  void stop();
  bool idle() const { return tasks_.empty(); }

private:
  template <class T, class Work>
  void run(Work work, Handler<T> done);

  std::shared_ptr<Dialer> dialer_;
  /// Null without a state folder.
  std::shared_ptr<oauth::VaultWorker> worker_;
  SignInOptions options_;
  std::set<std::shared_ptr<oauth::Task>> tasks_;
};

} // namespace roomhost
