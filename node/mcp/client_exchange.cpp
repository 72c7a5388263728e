#include <roomhost/node/mcp/client_exchange.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// A batch has this limit in place of its results' receipts: holding those could pause the reading
/// of the very results that it waits for.
constexpr std::size_t most_batch_answer_bytes = 32 * mib;

} // namespace

void ClientSession::Exchange::settle(JsonView id, std::string answer, Receipt receipt) {
  if (!batch_)
    return sink_.on_reply({.text = std::move(answer), .receipt = std::move(receipt)});
  if (!answer.empty())
    collect(id, answer);
  if (--unsettled_ == 0)
    sink_.on_reply(
        {.text = answers_.empty() ? "" : answers_.take(), .receipt = std::move(receipt)});
}

void ClientSession::Exchange::refuse(JsonView id, mcp_answer::Code code, std::string_view why) {
  settle(id, mcp_answer::refusal(id, code, why));
}

void ClientSession::Exchange::collect(JsonView id, std::string_view answer) {
  if (bytes_ + answer.size() <= most_batch_answer_bytes) {
    bytes_ += answer.size();
    answers_.add(JsonView{answer});
    return;
  }
  const Error too_large{Errc::limit_exceeded,
                        fmt::format("the request ran, but the answers to its batch are over {} MiB",
                                    most_batch_answer_bytes / mib)};
  answers_.add(JsonView{mcp_answer::refusal(id, mcp_answer::Code::internal_error, too_large)});
}

} // namespace roomhost
