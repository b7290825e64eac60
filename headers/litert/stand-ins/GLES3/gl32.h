#pragma once
#include <GLES3/gl31.h>
