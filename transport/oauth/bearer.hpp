#pragma once

#include <roomhost/transport/http/authorizer.hpp>
#include <roomhost/transport/oauth/code_flow.hpp>

#include <deque>

namespace roomhost::oauth {

/// The token of one connection. It does one thing at a time, so a refresh token is never spent
/// twice, and requests that were refused alike share one answer.
class Bearer final : public Authorizer, public std::enable_shared_from_this<Bearer> {
public:
  /// Without a `worker`, only client credentials work.
  Bearer(std::shared_ptr<Dialer> dialer, std::shared_ptr<VaultWorker> worker, SignInOptions options,
         Account account);

  bool ready() const override;
  void prepare(Handler<bool> done) override;
  std::string credential() const override;
  void answer(Refusal refusal, Handler<bool> done) override;
  const std::string& sign_in_url() const override { return sign_in_url_; }
  bool lacks_only_scope() const override { return lacks_only_scope_; }
  const std::vector<std::string>& tokens() const override { return tokens_; }
  void close(Millis grace, std::function<void()> done) override;

private:
  /// With no status, it is to get ready.
  struct Job {
    unsigned status = 0;
    Challenge challenge;
    std::string refused;
    std::string peer;
    bool final = false;

    bool operator==(const Job&) const = default;
  };

  /// What was discovered when that credential was refused.
  struct Finding {
    std::string refused;
    Challenge challenge;
    WallTime until;
    std::optional<Authority> authority;
  };

  void enqueue(Job job, Handler<bool> done);
  void run_next();
  void conclude(Result<bool> outcome);
  void adopt(std::optional<Session> session);
  bool is_due() const;
  bool is_machine() const;
  Error sign_in_error() const;

  Outcome<bool> get_ready();
  Outcome<bool> replace(Job job);
  Outcome<bool> replace_for_machine(const Job& job, const Authority& authority);
  Outcome<bool> replace_for_person(const Job& job, const Authority& authority);
  Outcome<bool> ask_for_sign_in(const Job& job, const Authority& authority, Hold held);
  Outcome<bool> grant_to_machine(Session session);
  Outcome<bool> refresh(Hold held);

  std::shared_ptr<Dialer> dialer_;
  std::shared_ptr<VaultWorker> worker_;
  SignInOptions options_;
  Account account_;

  bool loaded_;
  std::optional<Session> session_;
  std::vector<std::string> tokens_;
  std::optional<Finding> finding_;
  std::string sign_in_url_;
  bool lacks_only_scope_ = false;

  /// The first is under way, on `task_`.
  std::deque<std::pair<Job, std::vector<Handler<bool>>>> jobs_;
  std::shared_ptr<Task> task_;
  bool refreshing_ = false;
  bool closed_ = false;
  std::vector<std::function<void()>> closers_;
};

} // namespace roomhost::oauth
