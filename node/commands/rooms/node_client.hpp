#pragma once

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/spec.hpp>

#include <memory>

namespace roomhost {

/// How to reach a node. An empty string is a flag that was not given.
struct NodeAddress {
  std::string url;
  std::string token_file;
  std::string state;
  std::string ca_file;
};

/// The HTTP API from outside. Every call blocks, and a refusal comes back as the node's own error.
class NodeClient {
public:
  struct Call {
    std::string method;
    std::string path;
    std::string body;
    Headers headers;
    /// In place of `body`: gives each piece of it, and then an empty one.
    std::function<Result<std::string>()> upload;
    std::optional<std::size_t> upload_length;
  };

  static Result<std::shared_ptr<NodeClient>> make(const NodeAddress& address,
                                                  const Environment& environment);
  virtual ~NodeClient() = default;

  /// Absent for an answer with no body.
  virtual Result<Json> ask(Call call) = 0;

  /// Gives the answer's media type to `begin`, which may be empty, and its bytes to `take`.
  virtual Result<void> download(Call call,
                                const std::function<Result<void>(const std::string&)>& begin,
                                const std::function<Result<void>(std::string_view)>& take) = 0;

  /// Reads a stream of events until it ends or `take` fails. `take` may `ask`.
  virtual Result<void> follow(Call call, const std::function<Result<void>(const Json&)>& take) = 0;
};

/// From `{code, detail}`.
Error error_in(JsonView problem);

} // namespace roomhost
