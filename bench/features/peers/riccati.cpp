#include <Eigen/LU>

extern "C" double run(int updates) {
  using Matrix = Eigen::Matrix4d;
  const Matrix a{{1, 0.1, 0, 0}, {-0.2, 0.95, 0.1, 0}, {0, 0, 1, 0.1}, {0.1, 0, -0.3, 0.9}};
  const Matrix q = 0.01 * Matrix::Identity(), r = 0.5 * Matrix::Identity();
  Matrix p = Matrix::Identity();
  for (int i = 0; i < updates; ++i) {
    p = a * p * a.transpose() + q;
    const Matrix gain = p * (p + r).inverse();
    p = p - gain * p;
  }
  return p.sum();
}
