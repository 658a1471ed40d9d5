#include "tools/probe/opening.hpp"

namespace iwarp::tools::probe {
namespace {

Answer answer_in(const Opening& opening, Channel::Arrival last) {
  // A reject says no, however badly the rest of it is formed.
  if (opening.has_header() && (opening.flags() & mpa::kRejectFlag) != 0) return Answer::rejected;
  if (opening.reply) return Answer::accepted;
  if (last == Channel::Arrival::nothing) return Answer::silent;
  return opening.bytes.empty() ? Answer::closed : Answer::garbled;
}

}  // namespace

Opening receive_reply(Channel& channel, Clock::time_point deadline) {
  Opening opening;
  cm::MpaReader reader{cm::MpaFrame::Kind::reply, 2};
  auto arrival = Channel::Arrival::bytes;
  while (!reader.frame() && !reader.error() && arrival == Channel::Arrival::bytes) {
    arrival = channel.receive(deadline);
    Bytes rest = channel.unread();
    reader.read(rest);
    const Bytes taken = channel.unread().first(channel.unread().size() - rest.size());
    opening.bytes.insert(opening.bytes.end(), taken.begin(), taken.end());
    channel.consume(taken.size());
  }
  opening.reply = reader.frame();
  opening.error = reader.error();
  opening.answer = answer_in(opening, arrival);
  return opening;
}

}  // namespace iwarp::tools::probe
