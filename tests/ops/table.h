// The table that tests every op on every device. Each file of cases/ gives the rows for its ops.
#pragma once

#include <type_traits>

#include "tests/ops/trial.h"

namespace hyperclr::op_tests {

struct Case {
  std::string name;
  std::function<void(Trial&)> run;

  Case(const char* title, void (*body)(Trial&)) : name(title), run(body) {}

  template <class Shape>
  Case(const char* title, void (*body)(Trial&, const Shape&), std::type_identity_t<Shape> shape)
      : name(title), run([body, shape = std::move(shape)](Trial& trial) { body(trial, shape); }) {}
};

using Cases = std::vector<Case>;

Cases adam_cases();
Cases attention_cases();
Cases augment_cases();
Cases batch_cases();
Cases elementwise_cases();
Cases graph_attention_cases();
Cases hypergraph_cases();
Cases loss_cases();
Cases norm_cases();
Cases period_cases();
Cases product_cases();
Cases ranking_cases();
Cases process_cases();
Cases readout_cases();
Cases recent_cases();
Cases recurrent_cases();
Cases sampled_cases();
Cases sampled_loss_cases();
Cases segment_cases();
Cases sparse_cases();

inline Cases all_cases() {
  Cases all;
  for (const auto family :
       {adam_cases,        attention_cases,       augment_cases,    batch_cases,
        elementwise_cases, graph_attention_cases, hypergraph_cases, loss_cases,
        norm_cases,        period_cases,          product_cases,    ranking_cases,
        process_cases,     readout_cases,         recent_cases,     recurrent_cases,
        sampled_cases,     sampled_loss_cases,    segment_cases,    sparse_cases}) {
    for (Case& row : family()) all.push_back(std::move(row));
  }
  return all;
}

}  // namespace hyperclr::op_tests
