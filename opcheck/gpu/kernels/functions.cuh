// The functions of one tensor, numbered as in elementwise.py.
#pragma once
#include "platform.cuh"

enum Function : i64 { EXP, EXPM1, LOGIT };
