#pragma once
#if !defined(__aarch64__) && !defined(__arm__)
#error "this header is for Arm targets"
#endif
#include <stdint.h>
