#include "transport/dropin/verbs/work_builder.hpp"

#include "transport/dropin/verbs/posting.hpp"

namespace iwarp::dropin {

// Its vectors keep their room, so building allocates nothing after the first lists.
class WorkBuilder {
 public:
  explicit WorkBuilder(ExtendedQp& qp) : qp_{qp}, cap_{qp.cap} {}

  void start() { mutex_.lock(); }

  // The calls that build return nothing, so a mistake is kept for complete().
  template <typename Fill>
  void add(ibv_wr_opcode opcode, Fill fill) {
    attempt([&] {
      if (requests_.size() == cap_.max_send_wr) throw_error(ENOMEM, "the send queue is full");
      requests_.push_back({.request = {.wr_id = qp_.wr_id,
                                       .opcode = opcode,
                                       .send_flags = qp_.wr_flags & ~IBV_SEND_INLINE}});
      fill(requests_.back().request);
    });
  }

  void set_slices(std::span<const ibv_sge> list) {
    attempt([&] {
      if (list.size() > cap_.max_send_sge) throw_error(EINVAL, "too many scatter/gather entries");
      set_list(last(), list);
    });
  }

  void set_destination(ibv_ah* ah, std::uint32_t queue_pair, std::uint32_t qkey) {
    attempt([&] { last().request.wr.ud = {ah, queue_pair, qkey}; });
  }

  // The bytes are copied now: the program may reuse them before it completes the list.
  void set_inline(std::span<const ibv_data_buf> buffers) {
    attempt([&] {
      Built& built = last();
      const std::size_t begin = bytes_.size();
      for (const ibv_data_buf& buffer : buffers) {
        if (buffer.length > cap_.max_inline_data - (bytes_.size() - begin))
          throw_error(EINVAL, "too much inline data");
        const auto* data = static_cast<const std::byte*>(buffer.addr);
        bytes_.insert(bytes_.end(), data, data + buffer.length);
      }
      const ibv_sge offset_in_bytes{.addr = begin,
                                    .length = static_cast<std::uint32_t>(bytes_.size() - begin)};
      set_list(built, {&offset_in_bytes, 1});
      built.request.send_flags |= IBV_SEND_INLINE;
    });
  }

  int complete() {
    attempt([&] {
      // Either the whole list is posted or none of it.
      if (requests_.size() > qp_.core->send_queue_room())
        throw_error(ENOMEM, "the send queue is full");
      for (Built& built : requests_) {
        built.request.sg_list = slices_.data() + built.first_slice;
        if ((built.request.send_flags & IBV_SEND_INLINE) != 0) {
          built.request.sg_list->addr += reinterpret_cast<std::uintptr_t>(bytes_.data());
        }
        check(qp_, built.request);
      }
      for (const Built& built : requests_) post(qp_, built.request);
    });
    const int transmit_error = error_of([&] { qp_.core->transmit(); });
    const int error = error_ != 0 ? error_ : transmit_error;
    abort();
    return error;
  }

  void abort() {
    requests_.clear();
    slices_.clear();
    bytes_.clear();
    error_ = 0;
    mutex_.unlock();
  }

 private:
  struct Built {
    ibv_send_wr request;
    std::size_t first_slice = 0;
  };

  template <typename Step>
  void attempt(Step step) {
    if (error_ == 0) error_ = error_of("ibv_wr_complete", step);
  }

  Built& last() {
    if (requests_.empty()) throw_error(EINVAL, "data was set before any request");
    return requests_.back();
  }

  void set_list(Built& built, std::span<const ibv_sge> list) {
    built.first_slice = slices_.size();
    built.request.num_sge = static_cast<int>(list.size());
    slices_.insert(slices_.end(), list.begin(), list.end());
  }

  ExtendedQp& qp_;
  ibv_qp_cap cap_;
  std::mutex mutex_;  // from start() to complete() or abort()
  std::vector<Built> requests_;
  std::vector<ibv_sge> slices_;
  std::vector<std::byte> bytes_;
  int error_ = 0;
};

namespace {

using std::uint32_t;
using std::uint64_t;

constexpr uint64_t kSupported =
    IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_SEND |
    IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
    IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW |
    IBV_QP_EX_WITH_SEND_WITH_INV | IBV_QP_EX_WITH_ATOMIC_WRITE;

WorkBuilder& builder(ibv_qp_ex* qp) { return *self(qp).builder; }

// The immediate data and the key to invalidate share a field.
void add_with_word(ibv_qp_ex* qp, ibv_wr_opcode opcode, uint32_t word, uint32_t key = 0,
                   uint64_t address = 0) {
  builder(qp).add(opcode, [&](ibv_send_wr& request) {
    request.imm_data = word;
    request.wr.rdma = {address, key};
  });
}

void add_atomic(ibv_qp_ex* qp, ibv_wr_opcode opcode, uint32_t key, uint64_t address,
                uint64_t compare_or_add, uint64_t swap) {
  builder(qp).add(opcode, [&](ibv_send_wr& request) {
    request.wr.atomic = {address, compare_or_add, swap, key};
  });
}

}  // namespace

void check_work_operations(uint64_t operations) {
  if ((operations & ~kSupported) != 0) unsupported("an operation of the ibv_wr interface");
}

void add_work_builder(ExtendedQp& qp) {
  qp.builder = std::make_shared<WorkBuilder>(qp);
  ibv_qp_ex& ex = qp;
  ex.wr_start = [](ibv_qp_ex* q) { builder(q).start(); };
  ex.wr_complete = [](ibv_qp_ex* q) { return builder(q).complete(); };
  ex.wr_abort = [](ibv_qp_ex* q) { builder(q).abort(); };

  ex.wr_send = [](ibv_qp_ex* q) { add_with_word(q, IBV_WR_SEND, 0); };
  ex.wr_send_imm = [](ibv_qp_ex* q, __be32 data) { add_with_word(q, IBV_WR_SEND_WITH_IMM, data); };
  ex.wr_send_inv = [](ibv_qp_ex* q, uint32_t key) { add_with_word(q, IBV_WR_SEND_WITH_INV, key); };
  ex.wr_local_inv = [](ibv_qp_ex* q, uint32_t key) { add_with_word(q, IBV_WR_LOCAL_INV, key); };
  ex.wr_rdma_read = [](ibv_qp_ex* q, uint32_t key, uint64_t address) {
    add_with_word(q, IBV_WR_RDMA_READ, 0, key, address);
  };
  ex.wr_rdma_write = [](ibv_qp_ex* q, uint32_t key, uint64_t address) {
    add_with_word(q, IBV_WR_RDMA_WRITE, 0, key, address);
  };
  ex.wr_rdma_write_imm = [](ibv_qp_ex* q, uint32_t key, uint64_t address, __be32 data) {
    add_with_word(q, IBV_WR_RDMA_WRITE_WITH_IMM, data, key, address);
  };
  ex.wr_atomic_write = [](ibv_qp_ex* q, uint32_t key, uint64_t address, const void* value) {
    add_with_word(q, IBV_WR_ATOMIC_WRITE, 0, key, address);
    const ibv_data_buf buffer{const_cast<void*>(value), sizeof(uint64_t)};
    builder(q).set_inline({&buffer, 1});
  };
  ex.wr_atomic_fetch_add = [](ibv_qp_ex* q, uint32_t key, uint64_t address, uint64_t add) {
    add_atomic(q, IBV_WR_ATOMIC_FETCH_AND_ADD, key, address, add, 0);
  };
  ex.wr_atomic_cmp_swp = [](ibv_qp_ex* q, uint32_t key, uint64_t address, uint64_t compare,
                            uint64_t swap) {
    add_atomic(q, IBV_WR_ATOMIC_CMP_AND_SWP, key, address, compare, swap);
  };
  ex.wr_bind_mw = [](ibv_qp_ex* q, ibv_mw* mw, uint32_t key, const ibv_mw_bind_info* info) {
    builder(q).add(IBV_WR_BIND_MW,
                   [&](ibv_send_wr& request) { request.bind_mw = {mw, key, *info}; });
  };

  ex.wr_set_ud_addr = [](ibv_qp_ex* q, ibv_ah* ah, uint32_t queue_pair, uint32_t qkey) {
    builder(q).set_destination(ah, queue_pair, qkey);
  };
  ex.wr_set_sge = [](ibv_qp_ex* q, uint32_t key, uint64_t address, uint32_t length) {
    const ibv_sge entry{address, length, key};
    builder(q).set_slices({&entry, 1});
  };
  ex.wr_set_sge_list = [](ibv_qp_ex* q, std::size_t count, const ibv_sge* list) {
    builder(q).set_slices({list, count});
  };
  ex.wr_set_inline_data = [](ibv_qp_ex* q, void* data, std::size_t length) {
    const ibv_data_buf buffer{data, length};
    builder(q).set_inline({&buffer, 1});
  };
  ex.wr_set_inline_data_list = [](ibv_qp_ex* q, std::size_t count, const ibv_data_buf* list) {
    builder(q).set_inline({list, count});
  };
}

}  // namespace iwarp::dropin
