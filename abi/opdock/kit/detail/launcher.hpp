// Gathers the jobs of a call, and queues one launch for each kernel that they need.
#pragma once

#include "opdock/kit/detail/samples.hpp"

namespace od::kit {

inline Address address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// The GPU code of one file of the kit.
struct Program {
  const void* (*find_cuda_kernel)(Variant);
  vulkan::Code shader;
};

// How an engine divides an image: a team of threads takes a piece in each round.
struct Cut {
  int64_t across, down;  // the pieces
  int teams;             // of a group
  int64_t rounds = 1;

  [[nodiscard]] int64_t groups() const { return divide_up(across * down, teams * rounds); }
};

// Without its place in a launch.
Job job_for(const Sample& sample, const Cut& cut);

class Launcher {
 public:
  Launcher(Call call, const Program& program, int jobs_for_a_sample)
      : call_(call),
        program_(program),
        table_(call),
        capacity_(jobs_for_a_sample * call.batch_size()) {}

  Table& table() { return table_; }

  // Which of a job's tensors lies at its scratch, whose address is not known until the launch.
  enum class InScratch : uint8_t { kNeither, kInput, kOutput };

  // Launches follow one another in the order of their `step`.
  void add(int step, Variant variant, const Job& job, int64_t images,
           InScratch in_scratch = InScratch::kNeither);

  // Returns the offset of that many bytes in device memory, for a job's `scratch`.
  Address reserve(int64_t bytes);

  void launch();

 private:
  struct Entry {
    int step;
    Variant variant;
    int64_t groups;
    Job* job;
    InScratch in_scratch;
  };

  void queue(Variant variant, uint32_t jobs_at, uint32_t jobs, uint32_t groups);
  void send_table();

  Call call_;
  const Program& program_;
  Table table_;
  int64_t capacity_, count_ = 0, scratch_bytes_ = 0;
  Entry* entries_ = nullptr;
  Job* free_jobs_ = nullptr;
  Launch launch_;
};

}  // namespace od::kit
