// The unit of compile time: about the least that a program which solves a linear system costs.
#include <Eigen/Dense>

#include <cstdio>

int main(int n, char** /*arguments*/) {
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(n, n);
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(n);
  const Eigen::VectorXd x = a.lu().solve(b);
  std::printf("%g\n", x[0]);
}
