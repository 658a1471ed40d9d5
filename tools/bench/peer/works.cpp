#include "tools/bench/peer/works.hpp"

namespace iwarp::tools::bench {

std::vector<Work> works() {
  std::vector<Work> all{{"tcp-polled", tcp_polled},         {"tcp-blocking", tcp_blocking},
                        {"tcp-stream", tcp_stream},         {"tcp-cycles", tcp_cycles},
                        {"memory-line", memory_cache_line}, {"memory-ring", memory_ring},
                        {"memory-writev", memory_writev},   {"rdma-crowd", rdma_crowd}};
  for (const Work& work : interface_works()) all.push_back(work);
  return all;
}

}  // namespace iwarp::tools::bench
