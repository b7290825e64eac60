#pragma once
#include <stddef.h>
typedef __PTRDIFF_TYPE__ ssize_t;
