#include "transport/link/keepalive.hpp"

#include <algorithm>
#include <utility>

namespace iwarp::link {
namespace {

constexpr int kProbesPerSilence = 5;
// Silence alone proves nothing, since the peer may not have been asked. Of three tries, two have
// had time to be answered.
constexpr unsigned kTriesInVain = 3;

// Waking costs more than looking does, so the looks of many connections fall together.
cm::Time on_the_second(cm::Time time) { return std::chrono::ceil<std::chrono::seconds>(time); }

}  // namespace

bool Keepalive::peer_has_vanished(const Socket& socket, cm::Time now) {
  if (!next_look_) next_look_ = on_the_second(now + probe_interval());
  if (now < *next_look_) return false;
  if (!std::exchange(is_probing_, true)) socket.probe_every(probe_interval());

  const Socket::Silence silence = socket.silence();
  next_look_ = on_the_second(
      now + std::max<cm::Duration>(longest_silence_ - silence.length, probe_interval()));
  return silence.length >= longest_silence_ && silence.tries >= kTriesInVain;
}

std::chrono::seconds Keepalive::probe_interval() const {
  return std::chrono::ceil<std::chrono::seconds>(longest_silence_ / kProbesPerSilence);
}

}  // namespace iwarp::link
