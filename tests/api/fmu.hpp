#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "../support/folder.hpp"
#include "orrery/blocks.hpp"

namespace orrery::testing {

enum FmiStatus : int {
  kOk,
  kWarning,
  kDiscard,
  kError
};  // NOLINT(performance-enum-size): as in the standard

/// The last block of a program as an FMU, unpacked and loaded.
class Fmu {
 public:
  explicit Fmu(const std::string& program, const std::string& file = "p.src") {
    folder_.write(file, program);
    write_file(folder_ / "p.fmu", Blocks::load(folder_ / file).fmu(""));
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    EXPECT_EQ(std::system(("cd '" + folder_.path().string() + "' && cmake -E tar xf p.fmu").c_str()), 0);
    description = folder_.read("modelDescription.xml");
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_ / "binaries")) {
      if (entry.is_regular_file()) library_ = dlopen(entry.path().c_str(), RTLD_NOW);
    }
  }

  /// The value of the attribute that `opening` leads up to.
  [[nodiscard]] std::string attribute(const std::string& opening) const {
    const std::size_t begin = description.find(opening + "=\"") + opening.size() + 2;
    return description.substr(begin, description.find('"', begin) - begin);
  }

  template <class Result = FmiStatus, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

  std::string description;

 private:
  Folder folder_;
  void* library_ = nullptr;
};

/// An instance, as its importer sees it.
class Unit {
 public:
  explicit Unit(const Fmu& fmu, const char* guid = nullptr) : fmu_(fmu) {
    const Callbacks callbacks{.logger = note, .environment = this};
    const std::string own = fmu.attribute(" guid");
    instance = fmu.call<void*>("fmi2Instantiate", "unit", 1, guid != nullptr ? guid : own.c_str(), "",
                               &callbacks, 0, 0);
  }
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  ~Unit() { fmu_.call<void>("fmi2FreeInstance", instance); }

  template <class... Arguments>
  FmiStatus call(const char* name, Arguments... arguments) const {
    return fmu_.call(name, instance, arguments...);
  }

  FmiStatus initialise(double start = 0, double stop = 1e9) {
    time = start;
    EXPECT_EQ(call("fmi2SetupExperiment", 0, 0.0, start, 1, stop), kOk);
    EXPECT_EQ(call("fmi2EnterInitializationMode"), kOk);
    return call("fmi2ExitInitializationMode");
  }

  [[nodiscard]] unsigned reference(const std::string& name) const {
    return std::stoul(fmu_.attribute("name=\"" + name + "\" valueReference"));
  }
  void set(const std::string& name, double value) const {
    const unsigned number = reference(name);
    EXPECT_EQ(call("fmi2SetReal", &number, std::size_t{1}, &value), kOk);
  }
  [[nodiscard]] double get(const std::string& name) const {
    const unsigned number = reference(name);
    double value = 0;
    EXPECT_EQ(call("fmi2GetReal", &number, std::size_t{1}, &value), kOk);
    return value;
  }
  FmiStatus step(double span) {
    const FmiStatus status = call("fmi2DoStep", time, span, 1);
    time += span;
    return status;
  }

  void* instance = nullptr;
  double time = 0;
  std::vector<std::string> log;  ///< Each with the instance's name and the category in front

 private:
  struct Callbacks {
    void (*logger)(void*, const char*, FmiStatus, const char*, const char*, ...);
    std::array<void*, 3> unused;
    void* environment;
  };

  // NOLINTNEXTLINE(cert-dcl50-cpp): the standard's logger is like printf
  static void note(void* self, const char* name, FmiStatus /*status*/, const char* category,
                   const char* format, ...) {
    std::array<char, 1000> text{};
    va_list arguments;
    va_start(arguments, format);
    static_cast<void>(std::vsnprintf(text.data(), text.size(), format, arguments));
    va_end(arguments);
    static_cast<Unit*>(self)->log.push_back(std::string(name) + ' ' + category + ' ' + text.data());
  }

  const Fmu& fmu_;
};

}  // namespace orrery::testing
