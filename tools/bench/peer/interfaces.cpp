// The same works on the verbs interface and on the C++ API.

#include "tools/bench/peer/api_station.hpp"
#include "tools/bench/peer/station.hpp"

namespace iwarp::tools::bench {
namespace {

template <typename AnyStation, Waiting waiting>
void ping_pong(const Part& part) {
  AnyStation station{part, waiting};
  Messages messages{station, part};
  const double latency = median_latency(part.count, [&] { messages.exchange(); });
  if (!part.is_server) print_reading("median", latency);
  station.close();
}

template <typename AnyStation, int batch>
void stream_of_sends(const Part& part) {
  AnyStation station{part};
  Messages messages{station, part};
  const int batches = part.count / batch;
  messages.stream(batches / 10, batch);  // to warm up
  const double seconds = seconds_taken([&] { messages.stream(batches, batch); });
  if (!part.is_server) print_reading("time", seconds / (batches * batch) * 1e9);
  station.close();
}

template <typename AnyStation>
void open_and_close(const Part& part) {
  AnyStation station{part};
  // The next connection may open before the server hears of the last one's end.
  if (part.is_server) return station.await_closed(kWarmUpCycles + part.count);
  const double rate = cycles_per_second(part.count, [&] {
    station.open();
    station.close();
  });
  print_reading("rate", rate);
  print_reading("time", 1e6 / rate);
}

}  // namespace

std::vector<Work> interface_works() {
  using enum Waiting;
  return {{"verbs-polling", ping_pong<Station, polling>},
          {"api-polling", ping_pong<ApiStation, polling>},
          {"verbs-blocking", ping_pong<Station, blocking>},
          {"api-blocking", ping_pong<ApiStation, blocking>},
          {"verbs-epoll", ping_pong<Station, epoll>},
          {"api-epoll", ping_pong<ApiStation, epoll>},
          {"verbs-stream", stream_of_sends<Station, 1>},
          {"api-stream", stream_of_sends<ApiStation, 1>},
          {"verbs-batches", stream_of_sends<Station, kLongestBatch>},
          {"api-batches", stream_of_sends<ApiStation, kLongestBatch>},
          {"verbs-cycles", open_and_close<Station>},
          {"api-cycles", open_and_close<ApiStation>}};
}

}  // namespace iwarp::tools::bench
