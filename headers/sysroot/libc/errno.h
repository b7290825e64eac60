#pragma once
/* Only what ISO C requires, with the values that all our targets share. EILSEQ differs. */
#define EDOM 33
#define ERANGE 34
extern int errno;
