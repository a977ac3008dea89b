// Usage: features_driver TASK PROGRAM N OUTPUT CPU
// Does a task through the C++ interface, and prints its result. driver.py is the same in Python.

#include <iostream>
#include <orrery/session.hpp>
#include <string>
#include <vector>

namespace {

double step(orrery::Session& session, int steps) {
  session.start();
  for (int i = 0; i < steps; ++i) {
    session.set("force", 1 - 0.5 * session.get("x"));
    session.step(0.05);
  }
  return session.get("x");
}

double call(orrery::Session& session, int runs) {
  double total = 0;
  for (int i = 1; i <= runs; ++i) {
    session.set_parameter("k", 1 + 9.0 * i / runs);
    session.run();
    total += session.get("x");
  }
  return total / runs;
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::string& task = arguments.at(0);
  const int n = std::stoi(arguments.at(2));
  const std::string& output = arguments.at(3);
  auto session = orrery::Session::load(arguments.at(1), {.cpu = arguments.at(4),
                                                         .figures = task == "plot" || task == "report",
                                                         .histories = task == "record",
                                                         .csv = task == "csv" ? output : ""});
  if (task == "step" || task == "call") {
    std::cout << (task == "step" ? step(session, n) : call(session, n)) << '\n';
    return 0;
  }
  session.set_parameter("n", n);
  session.run();
  session.close_files();
  if (task == "plot") session.save_plot(output);
  if (task == "report") session.save_report(output);
  if (task == "record") {
    std::cout << session.histories().at(0)["x"].at(n - 1) << '\n';
  } else {
    std::cout << session.output();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
