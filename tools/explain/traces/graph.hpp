// The little of libbabeltrace2's graph that is needed to get at a source's messages.
#pragma once

#include <babeltrace2/babeltrace.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "transport/system/owned.hpp"

namespace iwarp::tools {

using Message = Owned<const bt_message, bt_message_put_ref>;

// Its text is the deepest cause that the library gave.
class BabeltraceError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// The messages of one output port of a source.
class Port {
 public:
  explicit Port(bt_message_iterator* iterator) : iterator_{iterator} {}
  Port(Port&&) noexcept = default;
  ~Port();

  // Null at the end, and while a live source has nothing. Throws BabeltraceError.
  Message next();
  bool ended() const { return ended_; }
  // Whether next() will return a message without asking the source.
  bool has_more_at_hand() const { return !batch_.empty(); }
  // Lets the source clean up, which the destructor does not after a failed assertion.
  void close();

 private:
  void fetch();

  Owned<bt_message_iterator, bt_message_iterator_put_ref> iterator_;
  std::span<const bt_message*> batch_;
  std::optional<std::string> failure_;  // comes after the batch
  bool ended_ = false;
};

using PortsReader = std::function<void(std::span<Port>)>;

// There is a port for each stream. Throws BabeltraceError.
void read_ctf_directory(const std::filesystem::path& directory, const PortsReader& read);
// There is one port, in order of time. The interrupter ends a wait for the relay daemon.
void read_live_session(const std::string& url, const bt_interrupter& interrupter,
                       const PortsReader& read);

}  // namespace iwarp::tools
