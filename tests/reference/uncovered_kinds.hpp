#pragma once

#include <set>
#include <string>

namespace reference {

/// Kinds that are passed over for want of a checker. Any other kind without one fails the test.
inline const std::set<std::string> uncovered_kinds = {"bias_counterexample", "chain_average",
                                                      "euler_bound",         "markov_sa_bound",
                                                      "noise_constants",     "rm_bound"};

}  // namespace reference
