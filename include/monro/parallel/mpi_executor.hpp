#pragma once

// Optional: no other header includes this one. Compile with mpicxx, or link MPI::MPI_CXX.

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/parallel/message.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace monro {

/// What every rank throws when one has failed. `what()` is "rank R: " and the cause.
class rank_failure : public std::runtime_error {
 public:
  rank_failure(int rank, const std::string& cause)
      : std::runtime_error(detail::message("rank ", rank, ": ", cause)), rank_(rank) {}

  /// The lowest rank that failed.
  [[nodiscard]] int rank() const { return rank_; }

 private:
  int rank_;
};

namespace detail {

inline void check_mpi(int code) {
  if (code != MPI_SUCCESS) throw std::runtime_error(message("MPI returned the error ", code));
}

inline int granted_thread_level() {
  int granted = 0;
  check_mpi(MPI_Query_thread(&granted));
  return granted;
}

/// Throws unless the level that MPI granted lets this thread call it.
inline void require_calling_thread() {
  int is_main = 0;
  check_mpi(MPI_Is_thread_main(&is_main));
  require(
      is_main != 0 || granted_thread_level() >= MPI_THREAD_SERIALIZED,
      "MPI did not grant MPI_THREAD_SERIALIZED, so only the thread that started it may call it");
}

/// The one collective operation, by which every rank sends bytes to all. Results, failures and the
/// end of the work all use it, so a rank that has left the others' path still meets them.
class rank_exchange {
 public:
  /// Labels besides a count of tasks.
  static constexpr std::int64_t failed = -1;
  static constexpr std::int64_t finished = -2;
  static constexpr std::int64_t leaving = -3;

  explicit rank_exchange(MPI_Comm ranks) : ranks_(ranks) {
    int started = 0;
    check_mpi(MPI_Initialized(&started));
    require(started != 0, "MPI is not running: make an mpi_session first");
    require(ranks != MPI_COMM_NULL, "this rank is not in the communicator");
    check_mpi(MPI_Comm_rank(ranks, &rank_));
    check_mpi(MPI_Comm_size(ranks, &size_));
    headers_.resize(size_);
    sizes_.resize(size_);
    starts_.resize(size_);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Sends what `fill(bytes)` writes, or else the cause of what it throws. Unless all the ranks
  /// succeed and give the same label, all throw the same `rank_failure`, now and in later calls.
  template <class Fill>
  void operator()(std::int64_t label, Fill fill) {
    require_calling_thread();
    if (failure_) throw rank_failure(*failure_);
    std::vector<char> sent = std::move(sent_);  // `fill` may itself make exchanges
    sent.clear();
    const auto send_instead = [&](const std::string& cause) {
      label = failed;
      sent.assign(cause.begin(), cause.end());
    };
    try {
      fill(sent);
    } catch (const std::exception& error) {
      send_instead(error.what());
    } catch (...) {
      send_instead("an exception that is not a std::exception");
    }
    if (failure_) throw rank_failure(*failure_);
    gather(label, sent);
    sent_ = std::move(sent);
    check_labels();
  }

  /// What a rank sent in the last exchange.
  [[nodiscard]] std::span<const char> from(int rank) const {
    return std::span(received_).subspan(starts_[rank], sizes_[rank]);
  }

 private:
  struct header {
    std::int64_t label;
    std::int64_t size;
  };

  [[noreturn]] void fail(int rank, const std::string& cause) {
    throw rank_failure(failure_.emplace(rank, cause));
  }

  void gather(std::int64_t label, const std::vector<char>& sent) {
    const header own{label, static_cast<std::int64_t>(sent.size())};
    check_mpi(MPI_Allgather(&own, 2, MPI_INT64_T, headers_.data(), 2, MPI_INT64_T, ranks_));
    std::int64_t total = 0;
    for (int r = 0; r < size_; ++r) {
      starts_[r] = static_cast<int>(total);
      total += headers_[r].size;
      if (total > std::numeric_limits<int>::max()) fail(r, "the messages come to over 2 GiB");
      sizes_[r] = static_cast<int>(headers_[r].size);
    }
    received_.resize(total);
    if (total == 0) return;
    check_mpi(MPI_Allgatherv(sent.data(), sizes_[rank_], MPI_BYTE, received_.data(), sizes_.data(),
                             starts_.data(), MPI_BYTE, ranks_));
  }

  void check_labels() {
    for (int r = 0; r < size_; ++r) {
      if (headers_[r].label == failed) fail(r, {from(r).begin(), from(r).end()});
    }
    const auto doing = [this](int r) {
      if (headers_[r].label == leaving) return std::string("ended its session");
      return headers_[r].label == finished ? "finished"
                                           : message("came with ", headers_[r].label, " tasks");
    };
    for (int r = 1; r < size_; ++r) {
      if (headers_[r].label == headers_[0].label) continue;
      fail(r, message("it ", doing(r), " when rank 0 ", doing(0),
                      "; all ranks must make the same calls"));
    }
  }

  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 1;
  std::optional<rank_failure> failure_;
  std::vector<header> headers_;
  std::vector<int> sizes_;
  std::vector<int> starts_;
  std::vector<char> sent_;
  std::vector<char> received_;
};

}  // namespace detail

/// Keeps MPI running while it lives, for calls from the thread that made it. A program that starts
/// MPI by itself needs none, and should ask for `MPI_THREAD_FUNNELED`.
class mpi_session {
 public:
  mpi_session() {
    int provided = 0;
    detail::check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
  }
  mpi_session(const mpi_session&) = delete;
  mpi_session& operator=(const mpi_session&) = delete;
  /// `MPI_Finalize` waits for all the ranks, so an exception skips it: this process can then report
  /// the cause and exit, upon which the launcher ends the others.
  ~mpi_session() {
    if (std::uncaught_exceptions() > 0) return;
    while (!all_are_leaving()) {
    }
    MPI_Finalize();
  }

 private:
  // Ranks that still wait for this one in an exchange get a `rank_failure` from it.
  static bool all_are_leaving() {
    try {
      detail::rank_exchange{MPI_COMM_WORLD}(detail::rank_exchange::leaving, [](auto&) {});
      return true;
    } catch (const rank_failure&) {
      return false;
    }
  }
};

/// A `SpreadingExecutor` over MPI ranks, each of which runs its share on `local`. All ranks must be
/// the same build and make the same calls with the same arguments; each then gets the bits that one
/// process would. After a `rank_failure`, the executor and its copies only throw it again.
template <Executor Local = thread_executor>
class mpi_executor {
 public:
  static constexpr bool spans_processes = true;

  /// If MPI granted only `MPI_THREAD_SINGLE`, a `thread_executor` keeps to the calling thread.
  explicit mpi_executor(Local local = Local{}, MPI_Comm ranks = MPI_COMM_WORLD)
      : local_(std::move(local)), exchange_(std::make_shared<detail::rank_exchange>(ranks)) {
    if constexpr (std::same_as<Local, thread_executor>) {
      if (detail::granted_thread_level() == MPI_THREAD_SINGLE) local_ = thread_executor(1);
    }
  }

  [[nodiscard]] int rank() const { return exchange_->rank(); }
  [[nodiscard]] int ranks() const { return exchange_->size(); }
  [[nodiscard]] const Local& local() const { return local_; }

  /// Runs all the tasks in this process, since their results may be anywhere in its memory.
  template <std::invocable<std::size_t> Task>
  void operator()(std::size_t count, Task&& task) const {
    local_(count, std::forward<Task>(task));
  }

  /// Collective. Of R ranks, rank r has the tasks from r · count / R up to those of the next.
  template <std::invocable<std::size_t, std::size_t> Work, class Results>
  void spread(std::size_t count, Work&& work, Results&& results) const {
    const auto first_of = [&](int r) { return r * count / ranks(); };
    const auto archive_tasks = [&](auto archive, int r) {
      for (std::size_t i = first_of(r); i < first_of(r + 1); ++i) results(archive, i);
    };
    (*exchange_)(static_cast<std::int64_t>(count), [&](std::vector<char>& bytes) {
      work(first_of(rank()), first_of(rank() + 1));
      archive_tasks(detail::message_writer{bytes}, rank());
    });
    for (int r = 0; r < ranks(); ++r) {
      if (r != rank()) archive_tasks(detail::message_reader{exchange_->from(r)}, r);
    }
  }

  /// Collective. Runs `body`, and if it throws on any rank, as a hook or a write to a file may,
  /// throws `rank_failure` on all. Outside it, only a failure in a task reaches the other ranks.
  template <std::invocable Body>
  void together(Body&& body) const {
    (*exchange_)(detail::rank_exchange::finished, [&](std::vector<char>& /*bytes*/) { body(); });
  }

 private:
  Local local_;
  std::shared_ptr<detail::rank_exchange> exchange_;
};

}  // namespace monro
