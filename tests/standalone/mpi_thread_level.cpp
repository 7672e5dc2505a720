#include <monro/parallel/mpi_executor.hpp>
#include <support/catch.hpp>

#include <string>
#include <thread>

// Hidden, since it starts MPI by itself.
TEST_CASE("thread_level", "[.]") {
  using namespace monro;
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SINGLE, &granted);
  if (granted == MPI_THREAD_SINGLE) {
#if defined(_OPENMP)
    CHECK_REFUSED("2 threads need MPI_THREAD_FUNNELED", mpi_executor(thread_executor(2)));
#endif
    const mpi_executor ranks(thread_executor(1));
    CHECK_NOTHROW(ranks.together([] {}));
    std::string refusal;
    std::thread([&] { refusal = test::refusal([&] { ranks.together([] {}); }); }).join();
    CHECK_THAT(refusal, test::contains("only the thread that started it"));
  } else {
    CHECK_NOTHROW(mpi_executor(thread_executor(2)));
  }
  MPI_Finalize();
}
