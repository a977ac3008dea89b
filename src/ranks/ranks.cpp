#include "ranks/ranks.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace orrery::ranks {
namespace {

class OneProcess : public Communicator {
 public:
  [[nodiscard]] std::size_t rank() const override { return 0; }
  [[nodiscard]] std::size_t size() const override { return 1; }
  [[nodiscard]] std::size_t neighbours() const override { return 1; }
  [[nodiscard]] std::size_t local_rank() const override { return 0; }
  void start_exchange(std::span<std::byte> /*parts*/) override {}
  bool has_exchanged() override { return true; }
  void broadcast(std::span<std::byte> /*bytes*/, std::size_t /*sender*/) override {}
};

/// An error whose report another rank has written.
syntax::Error relayed(const std::string& report) {
  syntax::Error error({}, report);
  static_cast<std::runtime_error&>(error) = std::runtime_error(report);
  return error;
}

}  // namespace

Ranks::Ranks() : Ranks(std::make_unique<OneProcess>()) {}

Ranks::Ranks(std::unique_ptr<Communicator> communicator)
    : communicator_(std::move(communicator)), answers_(size()) {}

/// A long wait must leave the core to whoever is being waited for.
void Ranks::await_exchange() {
  constexpr int kEagerTries = 2000;
  for (int tries = 0; !communicator_->has_exchanged(); tries = std::min(tries + 1, kEagerTries)) {
    if (tries == kEagerTries) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void Ranks::start_roll_call(Answer answer) {
  if (common_failure_) throw relayed(*common_failure_);
  answers_[rank()] = answer;
  communicator_->start_exchange(std::as_writable_bytes(std::span(answers_)));
  is_calling_ = true;
}

void Ranks::end_roll_call() {
  await_exchange();
  is_calling_ = false;
  const auto failed = std::ranges::find_if(answers_, &Answer::has_failed);
  if (failed == answers_.end()) return;
  send(common_failure_.emplace(own_failure_.value_or("")),
       static_cast<std::size_t>(failed - answers_.begin()));
  throw relayed(*common_failure_);
}

void Ranks::meet(std::size_t first_failure) {
  if (is_calling_) end_roll_call();
  do {
    start_roll_call({.has_failed = own_failure_.has_value(), .first_failure = first_failure});
    end_roll_call();
  } while (std::ranges::any_of(answers_, &Answer::is_busy));
}

std::size_t Ranks::gossip(std::size_t first_failure) {
  if (is_calling_) {
    if (!communicator_->has_exchanged()) return first_failure;
    end_roll_call();
    for (const Answer& answer : answers_) first_failure = std::min(first_failure, answer.first_failure);
  }
  start_roll_call({.is_busy = true, .first_failure = first_failure});
  return first_failure;
}

void Ranks::exchange_bytes(std::span<std::byte> parts) {
  meet();
  communicator_->start_exchange(parts);
  await_exchange();
}

void Ranks::send(std::string& text, std::size_t sender) {
  std::size_t length = text.size();
  communicator_->broadcast(std::as_writable_bytes(std::span(&length, 1)), sender);
  text.resize(length);
  communicator_->broadcast(std::as_writable_bytes(std::span(text)), sender);
}

void Ranks::broadcast(std::span<double> values, std::size_t sender) {
  meet();
  communicator_->broadcast(std::as_writable_bytes(values), sender);
}

double Ranks::from(std::size_t sender, double value) {
  broadcast({&value, 1}, sender);
  return value;
}

std::optional<std::string> Ranks::from(std::size_t sender, std::optional<std::string> text) {
  if (from(sender, text ? 1.0 : 0.0) == 0) return std::nullopt;
  std::string sent = std::move(text).value_or("");
  send(sent, sender);
  return sent;
}

void Ranks::throw_first(const std::optional<syntax::Error>& error, std::size_t order) {
  const std::vector<std::size_t> orders = gather(error ? order : kNoFailure);
  const auto first = std::ranges::min_element(orders);
  if (*first == kNoFailure) return;
  const auto sender = static_cast<std::size_t>(first - orders.begin());
  std::string report = error ? error->what() : "";
  send(report, sender);
  throw error && sender == rank() ? *error : relayed(report);
}

std::optional<std::string> Ranks::conclude(std::optional<std::string> failure) {
  own_failure_ = std::move(failure);
  try {
    meet();
    return std::nullopt;
  } catch (const syntax::Error&) {
    return common_failure_;
  }
}

}  // namespace orrery::ranks
