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
    const mpi_executor ranks(thread_executor(2));
    CHECK(ranks.local().threads() == 1);
    CHECK_NOTHROW(ranks.together([] {}));
    std::string refusal;
    std::thread([&] { refusal = test::refusal([&] { ranks.together([] {}); }); }).join();
    CHECK_THAT(refusal, test::contains("only the thread that started it"));
  } else {
    CHECK(mpi_executor(thread_executor(2)).local().threads() == thread_executor(2).threads());
  }
  MPI_Finalize();
}
