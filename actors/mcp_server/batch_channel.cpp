#include <roomhost/actors/mcp_server/batch_channel.hpp>

#include <roomhost/actors/mcp_server/answers.hpp>
#include <roomhost/messages/limits.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// A batch has this limit in place of its results' receipts: holding those could pause the reading
/// of the very results that it waits for.
constexpr std::size_t most_batch_answer_bytes = 32 * mib;

} // namespace

void BatchChannel::send(std::string message, Urgency urgency) {
  client_->send(std::move(message), urgency);
}

void BatchChannel::reply(ClientReply reply) {
  if (!reply.text.empty())
    collect(JsonView{reply.take_whole()});
  if (--unanswered_ == 0)
    client_->reply(
        {.text = answers_.empty() ? "" : answers_.take(), .receipt = std::move(reply.receipt)});
}

void BatchChannel::collect(JsonView answer) {
  if (bytes_ + answer.text().size() <= most_batch_answer_bytes) {
    bytes_ += answer.text().size();
    answers_.add(answer);
    return;
  }
  const Error too_large{Errc::limit_exceeded,
                        fmt::format("the request ran, but the answers to its batch are over {} MiB",
                                    most_batch_answer_bytes / mib)};
  answers_.add(JsonView{
      mcp_answer::refusal(answer["id"], mcp_answer::Code::internal_error, too_large).text});
}

} // namespace roomhost
