#define DEEPEST 4
