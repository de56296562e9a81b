// Between the public options and the library's own. A wrong value throws a UsageError.
#pragma once

#include "include/hyperclr/train.h"
#include "model/run/request.h"
#include "model/run/setting_options.h"
#include "model/train/trainer.h"

namespace hyperclr {

// Lays what the caller has set over what a run remembers.
ReadOptions over_remembered(const LogOptions& given, ReadOptions remembered = {});

IdTypes id_types_of(const ReadOptions& remembered);

SettingOptions setting_options(const TrainOptions& options);

// Changes only what the options name. The first leaves the settings and the refit alone.
void amend_inputs(Request& request, const TrainOptions& options);
void amend(Request& request, const TrainOptions& options);

void check(const Hardware& hardware);

Observer observer_of(const Monitor& monitor);

}  // namespace hyperclr
