// What a node answers to one input.
#pragma once

#include <boost/container/static_vector.hpp>
#include <cstddef>
#include <optional>

#include "cm/states.hpp"
#include "cm/table_listing.hpp"
#include "iwarp/outcome.hpp"

namespace iwarp::cm {

// What the driver is to do, in order. It also lets go of the connection once the node is CLOSED.
enum class Command : std::uint8_t {
  send_syn,
  send_syn_ack,
  send_ack,
  send_frame,      // Node::own_frame()
  send_terminate,  // for Node::disagreement(), framed by Node::terms()
  send_fin,
  send_rst,
  start_stream,  // give the bytes to the data path, under Node::terms()
  stop_stream,   // take them back, and flush
};

// How a connection ended and why.
struct EndStatus {
  Outcome outcome = Outcome::open;
  int error = 0;  // an errno value; 0 for an orderly close
  const char* reason = "";
};

struct Step {
  Input input{};
  State from{};
  State to{};
  Disposition disposition = Disposition::taken;
  std::optional<std::size_t> row;  // in table_rows()

  boost::container::static_vector<Command, 3> commands;
  std::optional<CmEvent> cm_event;
  boost::container::static_vector<IwEvent, 2>
      iw_events;                // their status is -Node::end_status().error
  bool new_end_status = false;  // Node::end_status() was decided in this step
};

}  // namespace iwarp::cm
