/* On Android, LiteRT's headers take these from the NDK, where each is a void *. Here they are the
   pointers that the other targets have, which are passed alike, so that Python sees one API. */
#pragma once

#define EGLContext struct LiteRtEglContextStruct *
#define EGLDisplay struct LiteRtEglDisplayStruct *
