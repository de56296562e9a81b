// The words that options take, for a command line to check and to list.
#pragma once

#include "include/hyperclr/log.h"

namespace hyperclr {

std::vector<std::string> format_words();
std::vector<std::string> ties_words();
std::vector<std::string> date_order_words();

// Takes "user=NAME,item=...", and throws a UsageError.
void set_columns(LogOptions& options, const std::string& text);

// Whether any option differs from a plain reading of a log, but for the encoding, which lists
// share.
bool changes_reading(const LogOptions& options);

// Every model, and the settings of this one. An unknown name stands for the default model.
std::string describe_models_and_settings(std::string_view model);

}  // namespace hyperclr
