/* Up to 2.1.3, LiteRT's headers take these from the OpenCL SDK. */
#pragma once
#include <CL/cl_platform.h>

typedef struct _cl_mem *cl_mem;
typedef struct _cl_event *cl_event;

#define CL_SUCCESS 0
#define CL_COMPLETE 0
