#pragma once

#include <roomhost/transport/descriptor.hpp>

#include <array>
#include <cstring>

#include <sys/socket.h>

namespace roomhost::guard {

/// One byte with room for one descriptor, for a Unix socket.
struct DescriptorMessage {
  DescriptorMessage() = default;
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

inline bool send_descriptor(int socket, const Descriptor& descriptor) {
  DescriptorMessage message;
  auto* const rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = descriptor.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  return sendmsg(socket, &message.header, MSG_NOSIGNAL) == 1;
}

/// Does not wait. If there is none, `errno` says why: `EPIPE` once the other end is closed.
inline Descriptor receive_descriptor(int socket) {
  DescriptorMessage message;
  const auto size = recvmsg(socket, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  const auto* const rights = size > 0 ? CMSG_FIRSTHDR(&message.header) : nullptr;
  int number = -1;
  if (rights != nullptr)
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  else if (size > 0)
    errno = EMFILE; // Linux drops a descriptor that it has no number for.
  else if (size == 0 || errno == ECONNRESET)
    errno = EPIPE;
  return Descriptor{number};
}

} // namespace roomhost::guard
