/* On Android, LiteRT's headers take these from the NDK. */
#pragma once
#include <stdint.h>

#define GLenum uint32_t
#define GLuint uint32_t
#define GLint int32_t
