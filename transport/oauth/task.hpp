#pragma once

#include <roomhost/transport/blocking_pool.hpp>
#include <roomhost/transport/http/http_client.hpp>
#include <roomhost/transport/oauth/vault.hpp>

#include <boost/asio/co_spawn.hpp>

namespace roomhost::oauth {

template <class T>
using Outcome = boost::asio::awaitable<Result<T>>;

/// The vault, and the thread that it is used on.
struct VaultWorker {
  VaultWorker(boost::asio::io_context& loop, Vault kept) : thread{loop}, vault{std::move(kept)} {}

  BlockingPool thread;
  Vault vault;
};

struct Reply {
  unsigned status = 0;
  /// Absent unless the body is a JSON object.
  Json document;
  /// A GET was redirected, and that could not be followed. There is no status then.
  bool moved_away = false;

  bool ok() const { return status / 100 == 2; }
  /// Whether it says nothing about the request, which may succeed later.
  bool passing() const {
    return status == 408 || status == 429 || (status >= 500 && status != 501);
  }
};

/// One piece of OAuth work: its requests and its use of the vault, under one scope.
class Task : public CancelScope, public std::enable_shared_from_this<Task> {
public:
  /// Without a `worker`, the vault is not used.
  Task(std::shared_ptr<Dialer> dialer, std::shared_ptr<VaultWorker> worker);

  /// `done` keeps alive whatever the work refers to, apart from this task.
  template <class T>
  void run(Outcome<T> work, Handler<T> done) {
    cancel_within(longest);
    boost::asio::co_spawn(loop_, std::move(work),
                          [self = shared_from_this(), done = std::move(done)](
                              const std::exception_ptr& thrown, Result<T> result) {
                            if (thrown)
                              std::rethrow_exception(thrown);
                            self->finish();
                            done(std::move(result));
                          });
  }

  /// Must come before any request. Only a request to the server itself goes without a policy.
  void aim(const std::string& ca_file, std::optional<AddressPolicy> address_policy);
  HttpExchange& exchange() { return *exchange_; }

  /// For a URL that was discovered. An error's detail has `what`, such as "its token endpoint", as
  /// its subject.
  Outcome<Reply> fetch(std::string what, std::string url, HttpRequest request);
  /// The same checks, for a URL that a browser will be sent to.
  Outcome<void> vet(std::string what, std::string url);

  Outcome<Record> read(Account account);
  /// Each waits for whoever holds the record.
  Outcome<Hold> hold(Account account);
  Outcome<Hold> hold(Slot slot);
  /// It is saved even if the task has been cancelled.
  Outcome<void> save(Hold held);

private:
  static constexpr Millis longest{30'000};

  void finish();
  Result<HttpUrl> check(std::string_view what, std::string_view url) const;
  Outcome<Hold> wait_to_hold(const std::function<Result<Hold>()>& attempt);
  template <class T>
  Outcome<T> off_loop(const std::function<Result<T>()>& work);

  std::shared_ptr<Dialer> dialer_;
  boost::asio::io_context& loop_;
  std::shared_ptr<VaultWorker> worker_;
  std::shared_ptr<const AddressPolicy> address_policy_;
  std::optional<HttpClient> client_;
  std::optional<HttpExchange> exchange_;
};

} // namespace roomhost::oauth
