// The words that options take, for a command line to check and to list.
#pragma once

#include "include/hyperclr/log.h"

namespace hyperclr {

std::vector<std::string> format_words();
std::vector<std::string> ties_words();
std::vector<std::string> date_order_words();

// These take "user=NAME,item=..." and "COLUMN=VALUE,VALUE", and throw a UsageError.
void set_columns(LogOptions& options, const std::string& text);
void add_condition(LogOptions& options, const std::string& text);

// Whether any option differs from a plain reading of a log.
bool changes_reading(const LogOptions& options);

// Every model, and the settings of this one. An unknown name stands for the default model.
std::string describe_models_and_settings(std::string_view model);

}  // namespace hyperclr
