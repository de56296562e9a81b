// Answers as CSV and as JSON. A score is the shortest text that reads back as the same float.
#pragma once

#include "model/recommender.h"

namespace hyperclr {

const char* name_of(Source source);

// In quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

std::string csv_header(const Recommender& recommender);

// A row for each item. Without a user, the first cell is empty.
std::string answer_csv(const Recommender& recommender, const Answer& answer,
                       const std::string* user = nullptr);

// One object on one line.
std::string answer_json(const Recommender& recommender, const Answer& answer,
                        const std::string* user = nullptr);

}  // namespace hyperclr
