#include "tools/bench/trials.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "tools/bench/capture.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/loopback_port.hpp"
#include "tools/common/output_file.hpp"

namespace iwarp::tools::bench {
namespace {

namespace fs = std::filesystem;
using std::to_string;

constexpr std::uint64_t kSpareDescriptors = 100;

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::istringstream directories{path != nullptr ? path : "/bin:/usr/bin"};
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (access((fs::path{directory} / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

void check_traces(Rig& rig, const fs::path& directory, const Traced& traced) {
  const TraceCounts counts = read_trace_counts(
      rig.run({"babeltrace2", directory, "--component=sink.utils.counter", "--params=step=+0"}));
  if (counts.losses != 0) throw std::runtime_error{"the trace lost events"};
  if (counts.events < traced.least_events) {
    throw std::runtime_error{fmt::format("the trace holds {} events, but should hold at least {}",
                                         counts.events, traced.least_events)};
  }
}

Arguments launcher(const std::optional<Traced>& traced, const fs::path& trace,
                   Carrier carrier = Carrier::tcp) {
  Arguments words{fs::read_symlink("/proc/self/exe"), "run"};
  if (carrier == Carrier::tcp) words.emplace_back("--no-shared-memory");
  if (traced) words = words + Arguments{"--trace", trace};
  if (traced && traced->messages) words.emplace_back("--trace-messages");
  return words + Arguments{"--"};
}

Rig::Printed run_on_iwarp(Rig& rig, const Arguments& server, const Arguments& client,
                          const std::optional<Traced>& traced, Carrier carrier = Carrier::tcp) {
  const fs::path traces = traced ? rig.fresh_directory() : "";
  Rig::Printed printed = rig.run_pair(launcher(traced, traces / "server", carrier) + server,
                                      launcher(traced, traces / "client", carrier) + client);
  if (traced) check_traces(rig, traces, *traced);
  return printed;
}

std::vector<Prerequisite> prerequisites_of(const std::optional<Traced>& traced) {
  if (!traced) return {};
  return {{"lttng-sessiond", "lttng-tools"}, {"babeltrace2", "babeltrace2"}};
}

Trial perftest(const std::string& program, int size, int count, const Arguments& options,
               const std::optional<Traced>& traced, Carrier carrier,
               Readings (*read)(const std::string&)) {
  // -F only silences a warning about the CPU's frequency.
  const Arguments server =
      Arguments{program, "-R", "-F", "-s", to_string(size), "-n", to_string(count)} + options +
      Arguments{"-p", Rig::kPort};
  Trial trial{.take =
                  [=](Rig& rig) {
                    const Arguments client = server + Arguments{LoopbackPort::kHost};
                    return read(run_on_iwarp(rig, server, client, traced, carrier).client);
                  },
              .prerequisites = prerequisites_of(traced)};
  trial.prerequisites.push_back({program, "perftest"});
  return trial;
}

Arguments peer(const std::string& work, const char* end, int count,
               const char* helper = "libexec/iwarp-bench-peer") {
  return {installed(helper), work, end, Rig::kPort, to_string(count)};
}

Readings read_both(const Rig::Printed& printed) {
  return read_peer(printed.server + printed.client);
}

// The time counts only if the reader's output has `proof` this often.
Readings time_reading(Rig& rig, const Arguments& reader, int writes, const std::string& proof,
                      int times) {
  const fs::path file = rig.fresh_directory() / "roce.pcap";
  OutputFile{file}.write(roce_capture(writes));
  const auto start = std::chrono::steady_clock::now();
  const std::string printed = rig.run(reader + Arguments{file});
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  int found = 0;
  for (std::size_t at = 0; (at = printed.find(proof, at)) != std::string::npos; ++at) ++found;
  if (found != times) throw std::runtime_error{reader.front() + " did not read the whole capture"};
  return {{"time", taken.count()}};
}

}  // namespace

std::optional<std::string> obstacle_to(const Trial& trial) {
  for (const auto& [program, package] : trial.prerequisites) {
    if (!is_on_path(program)) return fmt::format("{} is missing (package {})", program, package);
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max < trial.descriptors) {
    return fmt::format("the hard limit on open files (ulimit -Hn) is {}, and {} are needed",
                       limit.rlim_max, trial.descriptors);
  }
  return std::nullopt;
}

Trial perftest_latency(const std::string& program, int size, int count, const Arguments& options,
                       std::optional<Traced> traced, Carrier carrier) {
  return perftest(program, size, count, options, traced, carrier, read_perftest_latency);
}

Trial perftest_bandwidth(const std::string& program, int size, int count, Carrier carrier) {
  // -N skips the search for the peak, which takes longer than the run.
  return perftest(program, size, count, {"-N"}, std::nullopt, carrier, read_perftest_bandwidth);
}

Trial rdma_peer(const std::string& work, int count, std::optional<Traced> traced, Carrier carrier) {
  const auto take = [=](Rig& rig) {
    return read_both(run_on_iwarp(rig, peer(work, "server", count), peer(work, "client", count),
                                  traced, carrier));
  };
  return {.take = take, .prerequisites = prerequisites_of(traced)};
}

Trial rdma_crowd_peer(int connections) {
  Trial trial = rdma_peer("rdma-crowd", connections);
  trial.descriptors = connections + kSpareDescriptors;
  return trial;
}

Trial rds_peer(const std::string& work, int count) {
  return {.take = [=](Rig& rig) {
    const auto end = [&](const char* name) {
      return peer(work, name, count, "libexec/iwarp-bench-rds");
    };
    return read_both(run_on_iwarp(rig, end("server"), end("client"), std::nullopt));
  }};
}

Trial process_starts(std::optional<Traced> traced) {
  const auto take = [=](Rig& rig) {
    return read_peer(rig.run(launcher(traced, traced ? rig.fresh_directory() : "") +
                             Arguments{installed("libexec/iwarp-bench-starts")}));
  };
  return {.take = take, .prerequisites = prerequisites_of(traced)};
}

Trial explain_capture(int writes) {
  return {.take = [=](Rig& rig) {
    return time_reading(rig, {fs::read_symlink("/proc/self/exe"), "explain", "--json"}, writes,
                        fmt::format(R"("write":{},)", writes), kCapturedQueuePairs);
  }};
}

Trial tcp_peer(const std::string& work, int count) {
  return {.take = [=](Rig& rig) {
    return read_both(rig.run_pair(peer(work, "server", count), peer(work, "client", count)));
  }};
}

Trial memory_limit(const std::string& work, int count) {
  return {.take = [=](Rig& rig) {
    return read_peer(
        rig.run({installed("libexec/iwarp-bench-peer"), work, "client", "1", to_string(count)}));
  }};
}

Trial ucx_perftest(const std::string& test, int size, int count, Carrier carrier) {
  const auto take = [=](Rig& rig) {
    // Built with MPI, as on Debian 13, it wants to be started by mpirun unless it has a terminal.
    const Arguments server =
        Arguments{"sh", "-c", R"(exec "$@" </dev/ptmx)", "sh"} +
        (carrier == Carrier::tcp ? Arguments{"env", "UCX_TLS=tcp", "UCX_NET_DEVICES=lo"}
                                 : Arguments{"env", "UCX_TLS=posix,cma"}) +
        Arguments{"ucx_perftest", "-p", Rig::kPort};
    const Arguments work{LoopbackPort::kHost, "-t", test, "-s", to_string(size), "-n",
                         to_string(count),    "-f"};
    return read_ucx_perftest(rig.run_pair(server, server + work).client);
  };
  return {.take = take, .prerequisites = {{"ucx_perftest", "ucx-utils"}}, .is_rival = true};
}

Trial fi_pingpong(int size, int count) {
  const auto take = [=](Rig& rig) {
    const Arguments both =
        Arguments{"env", "FI_TCP_IFACE=lo", "fi_pingpong", "-p", "tcp", "-e", "msg", "-d", "lo"} +
        Arguments{"-S", to_string(size), "-I", to_string(count)};
    return read_fi_pingpong(rig.run_pair(both + Arguments{"-B", Rig::kPort},
                                         both + Arguments{"-P", Rig::kPort, LoopbackPort::kHost})
                                .client);
  };
  return {.take = take, .prerequisites = {{"fi_pingpong", "libfabric-bin"}}, .is_rival = true};
}

// It prints only the last acknowledgements, so that the time is that of reading.
Trial tshark(int writes) {
  const auto take = [=](Rig& rig) {
    return time_reading(
        rig, {"tshark", "-n", "-Y", fmt::format("infiniband.aeth.msn == {}", writes), "-r"}, writes,
        "RC Acknowledge", kCapturedQueuePairs);
  };
  return {.take = take, .prerequisites = {{"tshark", "tshark"}}, .is_rival = true};
}

}  // namespace iwarp::tools::bench
