#include <dlfcn.h>
#include <fmt/core.h>
#include <klu.h>

#include <algorithm>
#include <new>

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

/// Takes J with one tangent for each colour of columns (Curtis, Powell and Reid), and factors with KLU.
class SparseMatrix : public NewtonMatrix {
 public:
  SparseMatrix(OdeSystem& system, passes::Sparsity sparsity)
      : system_(system),
        pattern_(std::move(sparsity)),
        size_(static_cast<int>(system.size())),
        klu_(system.model().where),
        jacobian_(pattern_.rows.size()),
        entries_(pattern_.rows.size()),
        direction_(size_ + 1),
        derivative_(size_) {
    klu_.defaults(&options_);
    symbolic_ = klu_.analyse(size_, pattern_.column_starts.data(), pattern_.rows.data(), &options_);
    if (symbolic_ == nullptr) throw std::bad_alloc();
  }
  SparseMatrix(const SparseMatrix&) = delete;
  SparseMatrix& operator=(const SparseMatrix&) = delete;
  ~SparseMatrix() override {
    klu_.free_numeric(&numeric_, &options_);
    klu_.free_symbolic(&symbolic_, &options_);
  }

  void linearise(double t, const double* y, double* f) override {
    const auto differentiate_along = [&](const std::vector<int>& columns) {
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
  }

  [[nodiscard]] double* time_derivative() override { return derivative_.data(); }

  bool factor(double gamma) override {
    for (int column = 0; column < size_; ++column) {
      for_each_entry(column, [&](int entry, int row) {
        entries_[entry] = (row == column ? 1 : 0) - gamma * jacobian_[entry];
      });
    }
    klu_.free_numeric(&numeric_, &options_);
    numeric_ = klu_.factor(pattern_.column_starts.data(), pattern_.rows.data(), entries_.data(), symbolic_,
                           &options_);
    if (options_.status < KLU_OK) throw std::bad_alloc();
    return numeric_ != nullptr;
  }

  void solve(double* x) override { klu_.solve(symbolic_, numeric_, size_, 1, x, &options_); }

  [[nodiscard]] bool is_exact() const override { return pattern_.is_complete(); }

  [[nodiscard]] double cost_in_products() const override {
    // Nanoseconds as measured on grids: 0.5 for a flop of the factorisation, which serves about eight steps,
    // 2 for an entry of L or U in the solves, and 0.5 for an entry of J in a product.
    const double nanoseconds = 0.5 * symbolic_->est_flops / 8 + 2 * (symbolic_->lnz + symbolic_->unz);
    return nanoseconds / (0.5 * static_cast<double>(pattern_.rows.size()));
  }

 private:
  template <class Visit>
  void for_each_entry(int column, Visit visit) const {
    for (int entry = pattern_.column_starts[column]; entry < pattern_.column_starts[column + 1]; ++entry)
      visit(entry, pattern_.rows[entry]);
  }

  OdeSystem& system_;
  passes::Sparsity pattern_;
  int size_;
  Klu klu_;
  klu_common options_{};
  klu_symbolic* symbolic_ = nullptr;
  klu_numeric* numeric_ = nullptr;
  std::vector<double> jacobian_;
  std::vector<double> entries_;
  std::vector<double> direction_;
  std::vector<double> derivative_;
};

}  // namespace

std::unique_ptr<NewtonMatrix> make_sparse_matrix(OdeSystem& system, passes::Sparsity sparsity) {
  return std::make_unique<SparseMatrix>(system, std::move(sparsity));
}

}  // namespace orrery::implicit
