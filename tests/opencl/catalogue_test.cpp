#include "opencl/catalogue.hpp"

#include <gmock/gmock.h>

#include "syntax/source.hpp"

namespace orrery::opencl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::vector<Description> kMachine = {
    {.number = 0,
     .name = "pthread-haswell",
     .platform = "Portable Computing Language",
     .shares_host_memory = true},
    {.number = 1,
     .name = "Intel UHD 630",
     .platform = "Intel OpenCL",
     .is_gpu = true,
     .shares_host_memory = true},
    {.number = 2,
     .name = "Intel Arc",
     .platform = "Intel OpenCL",
     .is_gpu = true,
     .obstacle = "has no double precision"},
    {.number = 3, .name = "GeForce RTX 4090", .platform = "NVIDIA CUDA", .is_gpu = true},
    {.number = 4, .name = "A100", .platform = "NVIDIA CUDA", .is_gpu = true}};

std::vector<std::size_t> chosen(std::string_view choice, std::size_t devices = kMachine.size()) {
  std::vector<std::size_t> numbers;
  for (const Description& device : choose(choice, std::span(kMachine).first(devices)))
    numbers.push_back(device.number);
  return numbers;
}

TEST(Choice, PrefersGpusWithMemoryOfTheirOwn) {
  EXPECT_THAT(chosen("opencl"), ElementsAre(3, 4));
  EXPECT_THAT(chosen("opencl", 3), ElementsAre(1));
  EXPECT_THAT(chosen("opencl", 1), ElementsAre(0));
}

TEST(Choice, TakesNumbersAndPartsOfNames) {
  EXPECT_THAT(chosen("opencl:4,0"), ElementsAre(4, 0));
  EXPECT_THAT(chosen("opencl:nvidia"), ElementsAre(3, 4));
  EXPECT_THAT(chosen("opencl:4090"), ElementsAre(3));
  EXPECT_THAT(chosen("opencl:intel"), ElementsAre(1));
}

TEST(Choice, SaysWhatIsWrong) {
  for (const auto& [choice, message] :
       {std::pair{"opencl:2", "opencl:2 (Intel Arc) has no double precision"},
        std::pair{"opencl:9", "there is no OpenCL device '9'"},
        std::pair{"opencl:3,", "there is no OpenCL device ''"},
        std::pair{"opencl:", "'opencl:' is not a device"}, std::pair{"cuda", "'cuda' is not a device"}}) {
    EXPECT_THAT(std::bind_front(chosen, choice, kMachine.size()),
                ThrowsMessage<syntax::Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace orrery::opencl
