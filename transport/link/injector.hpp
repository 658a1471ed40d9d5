// Injects the faults of one connection into its link. A connection with no fault coming has none.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cm/context.hpp"
#include "transport/faults/plan.hpp"
#include "transport/link/faulty_stream.hpp"

namespace iwarp::link {

class Link;

class Injector {
 public:
  Injector(Link& link, std::shared_ptr<faults::Plan> plan);

  // Harmless if repeated. False if it is too late, or too early, for that fault.
  bool adopt(const faults::Fault& fault);

  // The link tells it of each step, ahead of the step's commands.
  void observe(const cm::Step& step);
  // Takes a command that is to wait until the link is no longer muted.
  bool holds_back(cm::Command command);
  // A request that is about to be rejected is not the application's to answer.
  bool hides(cm::IwEvent event) const;
  // What the data path is to run on.
  ByteStream& stand_before(ByteStream& tcp);
  void stream_stopped();
  // How often a segment is to be sent: 0, 1 or 2 times.
  unsigned copies_of(faults::Segment segment);

  // Injects one fault that is due. False if there was none.
  bool act();
  std::optional<cm::Time> deadline() const;
  // A muted link neither sends nor reads.
  bool mutes() const { return muted_; }
  // How much later than usual the node is to time out.
  cm::Duration patience() const;

 private:
  bool can_take(const faults::Fault& fault) const;
  cm::Time time_of(const faults::Fault& timed) const;
  void mute_stream(bool muted);
  void trigger(const faults::Fault& fault);
  void collect_due(cm::Time now);
  // These return false if the connection has not come far enough yet.
  bool inject(const faults::Fault& fault);
  bool reject(const faults::Fault& fault);
  bool close(const faults::Fault& fault);
  bool tear_down(const faults::Fault& fault, int error);
  void terminate(const faults::Fault& fault);
  bool follow_outage();
  void mute(std::optional<cm::Time> until);
  void unmute();
  void record(const faults::Fault& fault) const;
  cm::State state() const;

  Link& link_;
  std::shared_ptr<faults::Plan> plan_;
  std::vector<const faults::Fault*> adopted_;
  std::vector<const faults::Fault*> waiting_;
  std::vector<const faults::Fault*> due_;
  std::vector<const faults::Fault*> segment_faults_;  // once for each time that they have acted
  unsigned outages_seen_;
  cm::Time established_at_;  // or long ago, if that was before the first fault came

  bool muted_ = false;
  std::optional<cm::Time> muted_until_;
  std::vector<cm::Command> held_;
  std::optional<FaultyStream> stream_;
};

}  // namespace iwarp::link
