#include "tools/status/query.hpp"

#include <fmt/format.h>

#include <csignal>
#include <map>

#include "cm/parse_number.hpp"
#include "tools/common/terminal.hpp"
#include "transport/system/user_socket.hpp"

namespace iwarp::tools::live {
namespace {

using Clock = user_socket::Call::Clock;

// So many calls are open at a time.
constexpr std::size_t kCallsAtOnce = 256;
// For a long answer, which has had to wait for a silent process's time to run out.
constexpr std::chrono::milliseconds kLeastTimeToAnswer{250};

struct Socket {
  pid_t pid;
  std::string name;
};

std::vector<Socket> sockets_of(const std::vector<pid_t>& processes) {
  const std::string prefix = user_socket::prefix_for(status::kService);
  std::vector<Socket> sockets;
  for (const std::string& rest : user_socket::names_after(prefix)) {
    const pid_t pid = parse_number<pid_t>(rest.substr(0, rest.find('/'))).value_or(0);
    if (pid > 0 && (processes.empty() || std::ranges::count(processes, pid) != 0))
      sockets.push_back({pid, prefix + rest});
  }
  return sockets;
}

// The name is in parentheses and may hold any byte. The state follows it.
Program look_at(pid_t pid) {
  std::string stat;
  std::getline(std::ifstream{fmt::format("/proc/{}/stat", pid)}, stat, '\0');
  const std::size_t begin = stat.find('(');
  const std::size_t end = stat.rfind(") ");
  if (end == std::string::npos || begin > end) return {pid};
  const bool is_stopped = stat[end + 2] == 'T' || stat[end + 2] == 't';
  return {pid, stat.substr(begin + 1, end - begin - 1),
          is_stopped ? Program::NoAnswer::stopped : Program::NoAnswer::none};
}

class Round {
 public:
  Round(const status::Request& request, std::chrono::milliseconds timeout)
      : question_{status::encode(request)}, timeout_{timeout} {}

  void call(const Socket& socket) {
    const Program program = look_at(socket.pid);
    attempt(program, [&] {
      user_socket::Call call{socket.name, "cannot ask " + program.label()};
      // In another PID namespace, the same number is another process's.
      if (call.process() != socket.pid) return;
      if (program.no_answer == Program::NoAnswer::stopped) {
        entry_of(program).no_answer = program.no_answer;
        return;
      }
      call.ask(question_);
      open_.emplace_back(program, std::move(call));
    });
    if (open_.size() == kCallsAtOnce) collect();
  }

  std::vector<Program> finish() {
    collect();
    std::vector<Program> programs;
    programs.reserve(programs_.size());
    for (auto& [pid, program] : programs_) programs.push_back(std::move(program));
    return programs;
  }

 private:
  void collect() {
    const Clock::time_point deadline = Clock::now() + timeout_;
    for (const auto& entry : std::exchange(open_, {})) {
      const Program& program = entry.first;
      attempt(program, [&] {
        const auto least = std::min(timeout_, kLeastTimeToAnswer);
        keep(program, entry.second.answer(std::max(deadline, Clock::now() + least)));
      });
    }
  }

  void keep(const Program& program, Bytes answer) {
    if (answer.empty()) return;  // it is exiting
    std::optional<status::Reply> reply = status::decode_reply(answer);
    if (!reply) reply = {.refusal = "its answer is cut short, or from another release of iwarp"};
    entry_of(program).replies.push_back(std::move(*reply));
  }

  void attempt(const Program& program, const auto& step) {
    try {
      step();
    } catch (const std::system_error& failure) {
      const int error = failure.code().value();
      if (error == ETIMEDOUT) {
        Program& silent = entry_of(program);
        if (silent.no_answer == Program::NoAnswer::none)
          silent.no_answer = Program::NoAnswer::timed_out;
      } else if (error != ECONNREFUSED && error != ECONNRESET && error != EPIPE &&
                 error != EACCES) {
        throw;  // those are of a process that has ended, or is another user's
      }
    }
  }

  Program& entry_of(const Program& program) {
    return programs_.try_emplace(program.pid, program).first->second;
  }

  std::vector<std::byte> question_;
  std::chrono::milliseconds timeout_;
  std::vector<std::pair<Program, user_socket::Call>> open_;
  std::map<pid_t, Program> programs_;
};

}  // namespace

std::string Program::label() const { return fmt::format("{} (pid {})", escaped(name), pid); }

std::vector<Program> query(const std::vector<pid_t>& processes, const status::Request& request,
                           std::chrono::milliseconds timeout) {
  Round round{request, timeout};
  for (const Socket& socket : sockets_of(processes)) round.call(socket);
  return round.finish();
}

void require_all(const std::vector<pid_t>& processes, const std::vector<Program>& programs) {
  for (const pid_t pid : processes) {
    if (std::ranges::count(programs, pid, &Program::pid) != 0) continue;
    if (::kill(pid, 0) != 0 && errno == ESRCH)
      throw std::runtime_error{fmt::format("there is no process {}", pid)};
    throw std::runtime_error{
        look_at(pid).label() +
        " has made no queue pair or rdma_cm id under iwarp, or is of another user or network "
        "namespace; 'iwarp status' lists those that answer"};
  }
}

}  // namespace iwarp::tools::live
