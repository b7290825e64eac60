#include "shelf.h"

#include <stdlib.h>
#include <string.h>

struct ShelfBookT { char title[16]; short pages[4]; size_t count; ShelfGenre genre; };
struct ShelfCaseT { char name[16]; int count; struct ShelfBookT books[3]; };
static int living;

int ShelfLiving(void) { return living; }
ShelfStatus ShelfCreateCase(const char *name, ShelfCase *made) {
    strncpy((*made = calloc(1, sizeof **made))->name, name, 15);
    return living++, SHELF_OK;
}
ShelfStatus ShelfCreateCaseOfNothing(ShelfCase *made) { return *made = 0, SHELF_OK; }
void ShelfDestroyCase(ShelfCase c) { living--, free(c); }
const char *ShelfGetCaseName(ShelfCase c) { return c->name; }
ShelfStatus ShelfAddCaseBook(ShelfCase c, const char *title, const short *pages, size_t count) {
    if (c->count == 2 || count > 4) return SHELF_FULL;
    ShelfBook book = &c->books[c->count++];
    strncpy(book->title, title, 15);
    memcpy(book->pages, pages, (book->count = count) * sizeof *pages);
    return SHELF_OK;
}
ShelfStatus ShelfGetNumCaseBooks(ShelfCase c, int *count) { return *count = c->count, SHELF_OK; }
ShelfStatus ShelfGetCaseBook(ShelfCase c, int index, ShelfBook *book) {
    return index < 0 || index >= c->count ? SHELF_NO_SUCH : (*book = &c->books[index], SHELF_OK);
}
ShelfBook ShelfFindCaseBook(ShelfCase c, const char *title) {
    for (ShelfBook each = c->books; *each->title; each++)
        if (!strcmp(each->title, title)) return each;
    return 0;
}
ShelfStatus ShelfVisitCase(ShelfCase c, ShelfStatus (*visit)(ShelfBook, const short *, size_t)) {
    ShelfStatus status = SHELF_OK;
    for (ShelfBook each = c->books; *each->title && !status; each++) {
        short lent[4];
        status = visit(each, memcpy(lent, each->pages, sizeof lent), each->count);
    }
    return status;
}
ShelfStatus ShelfReadCase(ShelfCase c, const ShelfReader *reader) {
    return reader->Finish ? SHELF_FULL : reader->Visit(c->books, c->books->title);
}

ShelfStatus ShelfGetBookGenre(ShelfBook b, ShelfGenre *genre) {
    return b->genre ? (*genre = b->genre, SHELF_OK) : SHELF_NO_SUCH;
}
void ShelfSetBookGenre(ShelfBook b, const ShelfGenre *genre) { b->genre = *genre; }
void ShelfGetBookPages(ShelfBook b, const short **pages, size_t *count) {
    *pages = (*count = b->count) ? b->pages : 0;
}
void ShelfGetBookSize(ShelfBook b, ShelfSize *size) { *size = (ShelfSize){b->count, 20}; }
void ShelfGetBookEnds(ShelfBook b, short *first, short *last) {
    if (b->count) *first = b->pages[0], *last = b->pages[b->count - 1];
}
void ShelfGetBookCorners(ShelfBook b, int corners[2]) { corners[0] = 7, corners[1] = 8; }
void ShelfGetBookTitle(ShelfBook b, char **title) { *title = strdup(b->title); }
void ShelfCopyBookTitle(ShelfBook b, char *buffer, size_t *size) {
    memcpy(buffer, b->title, *size = strnlen(b->title, *size));
}
ShelfStatus ShelfNextBook(ShelfBook *b) { return *b = *(*b)[1].title ? *b + 1 : 0, SHELF_OK; }

ShelfMarks *ShelfMarksCreate(int count) {
    ShelfMarks *marks = count < 0 ? 0 : calloc(count + 1, sizeof(float));
    return marks ? marks->count = count, marks : 0;
}
void ShelfMarksFree(ShelfMarks *marks) { free(marks); }
float ShelfMarksSum(const ShelfMarks *marks) {
    float sum = 0;
    for (int i = 0; i < marks->count; i++) sum += marks->values[i];
    return sum;
}

int ShelfDot(const int *left, const int *right, int count) {
    return count ? *left * *right + ShelfDot(left + 1, right + 1, count - 1) : 0;
}
int ShelfCountPages(const ShelfBook *books, int count) {
    return count ? (*books)->count + ShelfCountPages(books + 1, count - 1) : 0;
}
void ShelfDouble(int *number) { *number *= 2; }
void ShelfGuess(double *unknown) {}
