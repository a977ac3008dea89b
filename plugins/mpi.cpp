// The communicator for MPI. It is a plug-in, so that a plain run neither needs nor loads that library.

#include <mpi.h>

#include <algorithm>
#include <exception>

#include "ranks/communicator.hpp"

namespace orrery::ranks {
namespace {

std::size_t ask(int (*question)(MPI_Comm, int*), MPI_Comm processes) {
  int answer = 0;
  question(processes, &answer);
  return static_cast<std::size_t>(answer);
}

/// MPI's default handler ends the whole job on a fault in a call, so no result needs testing.
class Mpi : public Communicator {
 public:
  Mpi() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    rank_ = ask(MPI_Comm_rank, MPI_COMM_WORLD);
    size_ = ask(MPI_Comm_size, MPI_COMM_WORLD);
    MPI_Comm machine{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    neighbours_ = ask(MPI_Comm_size, machine);
    local_rank_ = ask(MPI_Comm_rank, machine);
    MPI_Comm_free(&machine);
  }
  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;
  ~Mpi() override {
    // It would wait for the others. Without it, the launcher ends them.
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  [[nodiscard]] std::size_t rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] std::size_t neighbours() const override { return neighbours_; }
  [[nodiscard]] std::size_t local_rank() const override { return local_rank_; }

  void start_exchange(std::span<std::byte> parts) override {
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, parts.data(), static_cast<int>(parts.size() / size_),
                   MPI_BYTE, MPI_COMM_WORLD, &exchange_);
  }

  bool has_exchanged() override {
    int is_done = 0;
    MPI_Test(&exchange_, &is_done, MPI_STATUS_IGNORE);
    return is_done != 0;
  }

  void broadcast(std::span<std::byte> bytes, std::size_t sender) override {
    constexpr std::size_t kLongest = 1 << 30;  // MPI counts in `int`
    for (std::size_t sent = 0; sent < bytes.size(); sent += kLongest) {
      MPI_Bcast(&bytes[sent], static_cast<int>(std::min(bytes.size() - sent, kLongest)), MPI_BYTE,
                static_cast<int>(sender), MPI_COMM_WORLD);
    }
  }

 private:
  std::size_t rank_;
  std::size_t size_;
  std::size_t neighbours_;
  std::size_t local_rank_;
  MPI_Request exchange_ = MPI_REQUEST_NULL;
};

}  // namespace
}  // namespace orrery::ranks

extern "C" [[gnu::visibility("default")]] orrery::ranks::Communicator* orrery_connect() {
  return new orrery::ranks::Mpi();
}
