// The errors are part of the public interface.
#pragma once

#include "include/hyperclr/errors.h"
