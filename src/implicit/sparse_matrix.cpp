#include <dlfcn.h>
#include <fmt/core.h>
#include <klu.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <new>
#include <thread>

#include "implicit/multigrid.hpp"
#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {
namespace {

/// KLU's functions, from its shared library. That stays loaded.
class Klu {
  void* library_;

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  static void* load(syntax::Location where) {
    const std::string name = fmt::format("libklu.so.{}", KLU_MAIN_VERSION);
    if (void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
    throw syntax::Error(where, fmt::format("this model needs the sparse solver {}, which is missing", name),
                        "install SuiteSparse, or choose an explicit rule");
  }

 public:
  explicit Klu(syntax::Location where) : library_(load(where)) {}

  decltype(klu_defaults)* defaults = find<decltype(klu_defaults)>("klu_defaults");
  decltype(klu_analyze)* analyse = find<decltype(klu_analyze)>("klu_analyze");
  decltype(klu_factor)* factor = find<decltype(klu_factor)>("klu_factor");
  decltype(klu_solve)* solve = find<decltype(klu_solve)>("klu_solve");
  decltype(klu_free_symbolic)* free_symbolic = find<decltype(klu_free_symbolic)>("klu_free_symbolic");
  decltype(klu_free_numeric)* free_numeric = find<decltype(klu_free_numeric)>("klu_free_numeric");
};

/// A matrix and its factors by KLU. It refers to nothing else, so a thread may go on with it alone.
class Factors {
 public:
  Factors(const passes::Sparsity& pattern, int size, syntax::Location where)
      : klu_(where),
        size_(size),
        column_starts_(pattern.column_starts),
        rows_(pattern.rows),
        entries_(rows_.size()) {
    klu_.defaults(&options_);
    options_.tol = 1e-30;  // Pivots stay on the diagonal, whatever the units of the states
    symbolic_ = klu_.analyse(size_, column_starts_.data(), rows_.data(), &options_);
    if (symbolic_ == nullptr) throw std::bad_alloc();
  }
  Factors(const Factors&) = delete;
  Factors& operator=(const Factors&) = delete;
  ~Factors() {
    klu_.free_numeric(&numeric_, &options_);
    klu_.free_symbolic(&symbolic_, &options_);
  }

  [[nodiscard]] const klu_symbolic& analysis() const { return *symbolic_; }
  [[nodiscard]] double& entry(int index) { return entries_[index]; }

  /// False if the matrix is singular.
  bool factor() {
    klu_.free_numeric(&numeric_, &options_);
    numeric_ = klu_.factor(column_starts_.data(), rows_.data(), entries_.data(), symbolic_, &options_);
    if (options_.status < KLU_OK) throw std::bad_alloc();
    return numeric_ != nullptr;
  }

  void solve(double* x) { klu_.solve(symbolic_, numeric_, size_, 1, x, &options_); }

 private:
  Klu klu_;
  int size_;
  std::vector<int> column_starts_;
  std::vector<int> rows_;
  std::vector<double> entries_;
  klu_common options_{};
  klu_symbolic* symbolic_ = nullptr;
  klu_numeric* numeric_ = nullptr;
};

/// Takes J with one tangent for each colour of columns (Curtis, Powell and Reid), and factors with KLU.
class SparseMatrix : public NewtonMatrix {
 public:
  SparseMatrix(OdeSystem& system, passes::Sparsity sparsity)
      : system_(system),
        pattern_(std::move(sparsity)),
        size_(static_cast<int>(system.size())),
        factors_(std::make_shared<Factors>(pattern_, size_, system.model().where)),
        jacobian_(pattern_.rows.size()),
        direction_(size_ + 1),
        derivative_(size_) {}

  void linearise(double t, const double* y, double* f) override {
    const auto differentiate_along = [&](const std::vector<int>& columns) {
      system_.watchdog().poll();
      for (const int column : columns) direction_[column] = 1;
      system_.tangents(t, y, f, direction_, derivative_.data());
      for (const int column : columns) direction_[column] = 0;
    };
    for (const std::vector<int>& columns : pattern_.colours) {
      differentiate_along(columns);
      for (const int column : columns) {
        for_each_entry(column, [&](int entry, int row) {
          jacobian_[entry] = pattern_.is_dense_row[row] != 0 ? 0 : derivative_[row];
        });
      }
    }
    differentiate_along({size_});
    multigrid_.reset();
  }

  [[nodiscard]] double* time_derivative() override { return derivative_.data(); }

  bool factor(double gamma) override {
    if (factoring_.valid()) await_factors();
    for (int column = 0; column < size_; ++column) {
      for_each_entry(column, [&](int entry, int row) {
        factors_->entry(entry) = (row == column ? 1 : 0) - gamma * jacobian_[entry];
      });
    }
    constexpr double kMostBriefFlops = 1e8;
    if (factors_->analysis().est_flops <= kMostBriefFlops) return factors_->factor();
    // KLU cannot be interrupted, so it gets a thread that an abandoned step leaves behind.
    std::packaged_task<bool()> task([factors = factors_] { return factors->factor(); });
    factoring_ = task.get_future();
    std::thread(std::move(task)).detach();
    return await_factors();
  }

  void solve(double* x) override { factors_->solve(x); }

  void prepare_cycle(double gamma) override {
    if (!multigrid_) {
      std::vector<int> fields;
      for (const model::State& state : system_.model().states)
        fields.insert(fields.end(), length_of(state), state.rate);
      multigrid_ = std::make_unique<Multigrid>(pattern_, jacobian_, std::move(fields));
    }
    multigrid_->set_gamma(gamma);
  }

  void cycle(const double* right_side, double* solution) override { multigrid_->cycle(right_side, solution); }

  [[nodiscard]] bool is_exact() const override { return pattern_.is_complete(); }

  [[nodiscard]] double cost_in_products() const override {
    // Nanoseconds as measured on grids: 0.5 for a flop of the factorisation, which serves about eight steps,
    // 2 for an entry of L or U in the solves, and 0.5 for an entry of J in a product.
    const klu_symbolic& analysis = factors_->analysis();
    const double nanoseconds = 0.5 * analysis.est_flops / 8 + 2 * (analysis.lnz + analysis.unz);
    return nanoseconds / (0.5 * static_cast<double>(pattern_.rows.size()));
  }

 private:
  bool await_factors() {
    while (factoring_.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready)
      system_.watchdog().poll();
    return factoring_.get();
  }

  template <class Visit>
  void for_each_entry(int column, Visit visit) const {
    for (int entry = pattern_.column_starts[column]; entry < pattern_.column_starts[column + 1]; ++entry)
      visit(entry, pattern_.rows[entry]);
  }

  OdeSystem& system_;
  passes::Sparsity pattern_;
  int size_;
  std::shared_ptr<Factors> factors_;
  std::future<bool> factoring_;
  std::unique_ptr<Multigrid> multigrid_;
  std::vector<double> jacobian_;
  std::vector<double> direction_;
  std::vector<double> derivative_;
};

}  // namespace

std::unique_ptr<NewtonMatrix> make_sparse_matrix(OdeSystem& system, passes::Sparsity sparsity) {
  return std::make_unique<SparseMatrix>(system, std::move(sparsity));
}

}  // namespace orrery::implicit
