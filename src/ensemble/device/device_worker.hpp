#pragma once

#include "ensemble/device/assignment.hpp"
#include "ensemble/device/chunk_cache.hpp"
#include "ensemble/device/device_tally.hpp"
#include "ensemble/device/shared_arrays.hpp"
#include "ensemble/worker.hpp"
#include "runtime/pacer.hpp"

namespace orrery::ensemble {

/// Runs all of a rank's members on an OpenCL device, a chunk at a time, in launches of a few hundredths of a
/// second. It runs the same kernel as the threads do, with a work item in place of each lane.
class DeviceWorker : public Worker {
 public:
  /// Throws if the device cannot run the kernel.
  DeviceWorker(Batch& batch, const runtime::Context& context);

  /// Call once the MemberStore and the Tally have started theirs.
  void start_run(bool has_batches);
  void start_batch() override;
  void work(const Poll& poll, const Heed& heed) override;
  /// Brings the script's variables up to date. Until then, members may be on the device alone.
  void publish();
  /// Publishes, and frees the device's memory.
  void end_run();

  /// Why a member may have to leave the device.
  [[nodiscard]] std::string reason_for_solos() const;

 private:
  /// What chores.cl finds in the chunk.
  struct Survey {
    // Sums over the members.
    double unretired = 0;
    double asking = 0;  ///< For an implicit step
    double waiting = 0;
    double progress = 0;  ///< Through the batch
    double steps = 0;
    double rejections = 0;
    double events = 0;
    double divisions = 0;
    // Maxima.
    double rows = 0;
    double time = -HUGE_VAL;
    double negated_failure = -HUGE_VAL;  ///< The first member that has failed, counted within the chunk
    std::array<double, 5> padding{};     ///< To a multiple of a double8

    void merge(const Survey& other);
  };

  /// The device's memory.
  struct Run {
    explicit Run(DeviceWorker& worker);

    Tiles tiles;
    ChunkCache cache;
    SharedArrays arrays;
    DeviceTally tally;
    Chunks chunks;
    opencl::Buffer constants;
    opencl::Buffer transfers;
    std::size_t transfer_count = 0;
    opencl::Buffer surveys;
  };

  void build(bool with_solver);
  void check_arithmetic();
  void allocate(Run& run, bool has_batches) const;
  /// Those of the chunk's places that are worth running.
  [[nodiscard]] Range wanted_places() const;
  void launch(Range places, const opencl::Buffer& values, double budget);
  Survey advance(Range places);
  /// Copies the tile that starts at that place into the arena.
  void read_tile(std::size_t place);
  void serve_implicit_steps(Range places, const Heed& heed);
  void retire(Range places, const Survey& survey);

  runtime::Context context_;
  std::optional<implicit::SolverCode> solver_;
  TileLayout layout_;
  Assignment assignment_;
  opencl::Queue queue_;
  std::size_t longest_chunk_;
  opencl::Kernel run_members_;
  bool has_solver_ =
      false;  ///< In `run_members_`. It takes registers and time to compile, so it waits for a need
  opencl::Kernel survey_;
  opencl::Kernel fill_tiles_;
  DeviceTally::Kernels tally_kernels_;

  std::optional<Run> run_;
  std::size_t chunk_ = 0;
  bool is_chunk_started_ = false;
  // Later launches have fewer members left, so the first of each chunk keeps a pace of its own.
  runtime::Pacer first_pacer_;
  runtime::Pacer pacer_;
};

}  // namespace orrery::ensemble
