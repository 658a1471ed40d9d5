#include "tools/probe/session.hpp"

#include <fmt/format.h>

#include <thread>

#include "tools/common/words.hpp"

namespace iwarp::tools::probe {
namespace {

// Within what every known stack allows.
constexpr std::uint16_t kUsualDepth = 16;
// Closing is the application's to do, and it may be in no hurry.
constexpr std::chrono::milliseconds kLongestClose{250};

constexpr std::string_view kPersistenceAdvice =
    "the probe needs a persistent listener, which takes one connection after another";

}  // namespace

cm::MpaFrame peer_to_peer_request(bool crc, RtrTypes rtr) {
  return {.revision = 2,
          .crc = crc,
          .enhanced = cm::MpaFrame::Enhancement{
              .peer_to_peer = rtr.any(), .rtr = rtr, .ird = kUsualDepth, .ord = kUsualDepth}};
}

cm::MpaFrame client_server_request(bool crc) { return peer_to_peer_request(crc, {}); }

cm::MpaFrame plain_request(bool crc, std::uint8_t revision) {
  return {.revision = revision, .crc = crc};
}

void Session::find_control() {
  for (const cm::MpaFrame& request :
       {peer_to_peer_request(true), client_server_request(true), plain_request(true),
        peer_to_peer_request(false), client_server_request(false), plain_request(false)}) {
    const Opening opening = exchange({request}).opening;
    if (!has_spoken_mpa_) require_iwarp(opening);
    if (opening.answer == Answer::accepted ||
        (opening.answer == Answer::rejected && !control_answer_)) {
      control_ = request;
      control_answer_ = opening.answer;
    }
    if (accepts()) return;
  }
  if (!has_spoken_mpa_) {
    throw std::runtime_error{target_.text +
                             " closes every connection without an MPA reply: it is not an iWARP "
                             "listener, or its application drops every request"};
  }
  if (!control_answer_) throw Stopped{"the listener gave no reply that could be used"};
  report_.note(
      "Every request was rejected, most likely by the application, which may want private data of "
      "its own. What only an accepted connection shows is unknown.");
}

// A close says nothing yet: it is how a revision 1 listener answers an enhanced request.
void Session::require_iwarp(const Opening& opening) const {
  if (opening.answer == Answer::closed) return;
  if (opening.bytes.empty()) {
    throw std::runtime_error{fmt::format(
        "{} sent no MPA reply within {} ms: it is not an iWARP listener, or its application is "
        "slow (see --timeout-ms)",
        target_.text, settings_.timeout.count())};
  }
  throw std::runtime_error{fmt::format("{} is not an iWARP listener: it answered with {}",
                                       target_.text, quoted(opening.bytes))};
}

Exchange Session::repeat_control() {
  Exchange repeated = exchange({control_});
  const Answer answer = repeated.opening.answer;
  if (answer == control_answer_) return repeated;
  const std::string now = answer == Answer::silent
                              ? fmt::format("not answered within {} ms", settings_.timeout.count())
                              : std::string{name_of(answer)};
  throw Stopped{fmt::format("a request that was {} at first was {} on connection {}; {}",
                            name_of(*control_answer_), now, report_.connections,
                            kPersistenceAdvice)};
}

Trial Session::attempt(const Plan& plan) {
  Trial trial{exchange(plan)};
  const Answer first = trial.opening.answer;
  if (is_refusal(first)) trial = Trial{exchange(plan)};
  const Answer answer = trial.opening.answer;
  if (answer == Answer::accepted || answer == control_answer_) return trial;

  repeat_control();
  if (is_refusal(answer) && answer == first) trial.refusal = answer;
  if (answer == Answer::silent) {
    report_.note(fmt::format("A request got no reply within {} ms, so what it asked is unknown.",
                             settings_.timeout.count()));
  }
  return trial;
}

bool Session::is_refusal(Answer answer) const {
  return answer == Answer::closed || (answer == Answer::rejected && accepts());
}

Opening Session::attempt_malformed(Bytes request) {
  Channel channel = connect();
  channel.send(request);
  Opening opening = receive_reply(channel, Clock::now() + settings_.timeout);
  channel.send_fin();
  channel.discard_until_end(closing_deadline());
  return opening;
}

Channel Session::connect() {
  try {
    Channel channel{target_, settings_.timeout};
    ++report_.connections;
    return channel;
  } catch (const std::system_error& error) {
    if (report_.connections == 0) {
      if (error.code() != std::errc::connection_refused) throw;
      throw std::runtime_error{"nothing listens at " + target_.text};
    }
    const std::string message = fmt::format("the listener went away after {} ({}); {}",
                                            counted(report_.connections, "connection"),
                                            error.code().message(), kPersistenceAdvice);
    if (has_spoken_mpa_) throw Stopped{message};
    throw std::runtime_error{target_.text + " sent no MPA reply, and " + message};
  }
}

Exchange Session::exchange(const Plan& plan) {
  const auto began = Clock::now();
  Channel channel = connect();
  send_request(channel, plan);
  Exchange result{.opening = receive_reply(channel, Clock::now() + settings_.timeout),
                  .setup_time = Clock::now() - began};
  has_spoken_mpa_ = has_spoken_mpa_ || result.opening.has_header();
  judge_reply(plan.request, result.opening, report_);
  observe(plan.request, result.opening);

  if (result.opening.answer == Answer::accepted) {
    exchange_fpdus(channel, plan, result);
  } else {
    channel.send_fin();
    channel.discard_until_end(closing_deadline());
  }
  return result;
}

void Session::send_request(const Channel& channel, const Plan& plan) const {
  const Buffer request = plan.request.emit();
  Bytes rest = request;
  if (plan.split) {
    // Inside the key, and before the last byte.
    for (const std::size_t size : {std::size_t{8}, request.size() - 9}) {
      channel.send(rest.first(size));
      rest = rest.subspan(size);
      std::this_thread::sleep_for(settings_.pause);
    }
  }
  channel.send(rest);
}

void Session::exchange_fpdus(Channel& channel, const Plan& plan, Exchange& exchange) {
  Stream stream{channel, plan.request, *exchange.opening.reply, settings_.timeout, report_};
  // A plain reply tells no IRD, so a Read is risked there only for want of any other connection.
  const bool reads_elsewhere = !plan.request.enhanced && accepts() && control_.enhanced;
  exchange.reads_answered = stream.start(settings_.pause, reads_elsewhere ? 0 : plan.reads);
  if (stream.ending() == Answer::silent) {
    report_.note(
        fmt::format("A zero-length Read got no response within {} ms.", settings_.timeout.count()));
  } else if (stream.ending() == Answer::closed) {
    report_.note("The listener closed a connection before it had answered a zero-length Read.");
  }
  if (exchange.reads_answered && plan.then) plan.then(stream);
  stream.finish(closing_deadline());
}

// Whatever a reply shows is kept, whichever check caused it: there may be no second connection.
void Session::observe(const cm::MpaFrame& request, const Opening& opening) {
  if (!opening.reply) return;
  const cm::MpaFrame& reply = *opening.reply;
  if (request.revision == 1) report_.revision_1 = true;
  if (request.revision == 2 && reply.revision == 2) report_.revision_2 = true;
  if (request.enhanced && reply.enhanced) report_.enhanced = true;
  if (opening.answer != Answer::accepted) return;

  report_.markers_demanded = reply.markers;
  if (!request.crc) report_.crc_demanded = reply.crc;
  if (request.enhanced && reply.enhanced) observe_mpa_parameters(request, reply);
}

void Session::observe_mpa_parameters(const cm::MpaFrame& request, const cm::MpaFrame& reply) {
  const cm::MpaFrame::Enhancement& mpa_parameters = *reply.enhanced;
  (mpa_parameters.peer_to_peer ? report_.peer_to_peer : report_.client_server) = true;
  if (mpa_parameters.rtr.send) report_.send_rtr = true;
  if (mpa_parameters.rtr.write) report_.write_rtr = true;
  if (mpa_parameters.rtr.read) report_.read_rtr = true;
  if (report_.depths.empty()) {
    report_.depths.push_back({.offered = {request.enhanced->ird, request.enhanced->ord},
                              .answer = Answer::accepted,
                              .answered = Depths{mpa_parameters.ird, mpa_parameters.ord}});
  }
}

Clock::time_point Session::closing_deadline() const {
  return Clock::now() + std::min(settings_.timeout, kLongestClose);
}

}  // namespace iwarp::tools::probe
