#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace monro {

struct trace_options {
  std::uint64_t every = 1;  ///< Records the steps whose number is a multiple of this.
  /// If not 0, the most records to hold: when full, the trace keeps every second one and doubles
  /// its spacing. Its memory is then bounded, and taken before the first step.
  std::size_t capacity = 0;
};

/// An observer that records the path of a run, for any type of θ.
class trace {
 public:
  static constexpr bool ignores_drift = true;

  struct record {
    std::uint64_t n;
    std::uint64_t k;
    std::uint64_t moves;
    double gain;

    template <class Archive>
    void serialize(Archive& archive) {
      archive(n, k, moves, gain);
    }
  };

  explicit trace(trace_options options = {}) : options_(options), every_(options.every) {
    detail::require(options.every > 0, "a trace must record every 1 or more steps, not 0");
    detail::require(options.capacity != 1, "a trace's capacity must be 0 or at least 2, not 1");
  }

  template <Parameter Theta>
  void start(const Theta& theta) {
    every_ = options_.every;
    records_.clear();
    values_.clear();
    records_.reserve(options_.capacity);
    values_.reserve(options_.capacity * dimension(theta));
  }

  template <Parameter Theta>
  void observe(const step<Theta>& taken) {
    if (taken.n % every_ != 0) return;
    if (options_.capacity > 0 && size() == options_.capacity) {
      thin();
      if (taken.n % every_ != 0) return;
    }
    records_.push_back({taken.n, taken.k, taken.moves, taken.gain});
    for (const double value : coefficients(taken.theta)) values_.push_back(value);
  }

  [[nodiscard]] std::size_t size() const { return records_.size(); }
  [[nodiscard]] const record& operator[](std::size_t i) const { return records_.at(i); }

  /// The components of θ in record i.
  [[nodiscard]] std::span<const double> theta(std::size_t i) const {
    detail::require(i < size(), "the trace has ", size(), " records, so none is number ", i);
    const std::size_t width = values_.size() / size();
    return std::span(values_).subspan(i * width, width);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    if constexpr (requires { archive.named("", every_); }) {
      archive_columns(archive);
    } else {
      archive(every_, records_, values_);
    }
    detail::require_sound(every_ > 0, "the spacing of a trace");
    detail::require_sound(size() == 0 ? values_.empty() : values_.size() % size() == 0,
                          "the size of a trace");
  }

 private:
  // A field for each column, and not four for each record.
  template <class Archive>
  void archive_columns(Archive& archive) {
    const auto column = [&]<class T>(const char* name, T record::*member) {
      std::vector<T> values;
      for (const record& each : records_) values.push_back(each.*member);
      archive.named(name, values);
      records_.resize(values.size());
      for (std::size_t i = 0; i < size(); ++i) records_[i].*member = values[i];
    };
    column("n", &record::n);
    column("k", &record::k);
    column("moves", &record::moves);
    column("gain", &record::gain);
    archive.named("every theta", every_, values_);
  }

  void thin() {
    every_ *= 2;
    const std::size_t width = values_.size() / size();
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      if (records_[i].n % every_ != 0) continue;
      if (kept < i) std::ranges::copy(theta(i), &values_[kept * width]);
      records_[kept++] = records_[i];
    }
    records_.resize(kept);
    values_.resize(kept * width);
  }

  trace_options options_;
  std::uint64_t every_;
  std::vector<record> records_;
  std::vector<double> values_;
};

}  // namespace monro
