/* See egl.h. */
#pragma once

#define EGLSyncKHR struct LiteRtEglSyncKhrStruct *
