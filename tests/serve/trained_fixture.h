// Trains small runs, and calls the programs as a user does.
#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/model/program_fixture.h"

namespace hyperclr::serve_tests {

using Json = nlohmann::json;
using Ids = std::vector<std::string>;
using model_tests::split;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

inline Ids items_of(const Json& answer) {
  Ids items;
  for (const Json& entry : answer.at("items")) items.push_back(entry.at("item"));
  return items;
}

class TrainedFixture : public model_tests::ProgramFixture {
 protected:
  // Of 15 events, c has 4, d has 3, and b and e have 2 each.
  void train_letters(const std::string& arguments = "--out run") {
    write("ann a b c d e\nbob b c d e f\ncat c d g h\ndan c\n");
    ASSERT_EQ(train_briefly(arguments), 0) << err;
  }

  // Has times, and histories longer than the model reads.
  void train_demo() {
    ASSERT_EQ(synth("--users 400 --items 150 --events 4000"), 0) << err;
    ASSERT_EQ(train("demo.csv --out run --epochs 2 --set dim=16 --set max_len=8 "
                    "--split last --set filter_seen=true --no-refit"),
              0)
        << err;
  }

  Json answer(const std::string& arguments) {
    EXPECT_EQ(recommend("run --json " + arguments), 0) << err;
    return Json::parse(out);
  }
};

}  // namespace hyperclr::serve_tests
