// All of HyperCLR's public interface. docs/embedding.md is its guide.
#pragma once

#include "errors.h"
#include "forget.h"
#include "log.h"
#include "messages.h"
#include "model.h"
#include "train.h"
