#pragma once

#include "finance.hpp"
#include "games.hpp"
#include "monte_carlo.hpp"
#include "physics.hpp"
#include "queues.hpp"
#include "reinforcement.hpp"
#include "signals.hpp"
#include "statistics.hpp"

namespace suite {

inline std::vector<problem> textbook_problems() {
  std::vector<problem> all;
  for (const auto group :
       {statistics_problems, reinforcement_problems, signals_problems, queues_problems,
        finance_problems, games_problems, monte_carlo_problems, physics_problems}) {
    for (problem& p : group()) all.push_back(std::move(p));
  }
  return all;
}

}  // namespace suite
